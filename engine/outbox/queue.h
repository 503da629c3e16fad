/* The outbox as the rest of the engine sees it. Its notes are:
 *
 *   outbox identity               text that is drawn at random
 *   outbox end                    a varint
 *   outbox sent <destination>     a varint
 *   outbox route <destination>    while messages outlive their table: sized texts, for its database, name, brokers
 *                                 and topic, and then the name and value of each property
 *   outbox owner <destination>    while messages outlive their table's name: its database and name now, sized */
#pragma once

#include "engine/catalog/change.h"
#include "engine/outbox/outbox.h"

extern const char outbox_definition[];

static inline bool object_is_outbox(const Object *object) { return object->definition.id == OUTBOX_ID; }
static inline const Object *catalog_outbox(const Catalog *catalog) { return catalog_by_id(catalog, OUTBOX_ID); }

/* Whether rows of a Kafka table can be made into messages at all. */
MUST_USE bool messages_check_table(const Object *table, const Engine *engine, Error *err);
/* Makes whole rows of a Kafka table into rows of the outbox, which have no numbers yet. */
MUST_USE bool messages_encode(const Object *table, const Engine *engine, const Batch *rows, Batch **out, Error *err);
/* The same rows with the next numbers. */
Batch *outbox_number(Change *change, const Batch *messages);

/* Fails with TOO_MANY_BYTES while the outbox is at its bound. Sending never waits for that, so it always ends. */
MUST_USE bool outbox_admit(Engine *engine, Error *err);
/* Before the draft's catalog becomes `after`: remembers where the messages of tables that go are bound. */
MUST_USE bool outbox_keep_routes(Change *change, const Catalog *after, Error *err);
/* After a rebuild that only renamed tables: their waiting messages go on obeying their switches. */
void outbox_follow_renames(Change *change, const Catalog *before);
void outbox_renew_identity(Snapshot *draft);

/* ---- Shared by the files of this folder ---- */

const char *destination_name(const Source *table, Arena *arena);
Str destination_of_part(const Object *outbox, const TablePart *part); /* The part is stored. */
void outbox_forget_route(Snapshot *draft, Str destination);
bool outbox_find_route(const Snapshot *snapshot, const char *destination, Arena *arena, Source *out);
bool outbox_is_stopped(const Snapshot *snapshot, const Destination *destination, Arena *arena);
