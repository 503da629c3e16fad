/* What SYSTEM STOP and START have said about Kafka tables. It is kept in notes, so it outlasts a restart, and it goes
 * by a table's name, so it outlasts a change to the table. */
#pragma once

#include "engine/catalog/snapshot.h"

typedef enum Switch { SWITCH_CONSUMING, SWITCH_PRODUCING } Switch;

bool switch_is_off(const Snapshot *snapshot, Switch which, const Source *table);
/* A NULL `table` stands for all, those made later included. */
void switch_set(Snapshot *draft, Switch which, const Source *table, bool is_off);
/* Stops all producing, and forgets that any was ever started. */
void switch_stand_by(Snapshot *draft);
bool switch_was_started(const Snapshot *snapshot);
/* A table that was renamed since `before` takes its switches along. A new name that was itself stopped stays so. */
void switches_follow_renames(Snapshot *draft, const Catalog *before);
