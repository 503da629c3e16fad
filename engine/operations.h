/* A data directory among others: shards, replicas and backups. docs/operations.md describes them. */
#pragma once

#include "engine/engine.h"

/* It reads the partitions whose number modulo `count` is `index`. */
typedef struct Shard {
    uint32_t index, count;
} Shard;
#define ONLY_SHARD ((Shard){0, 1})
static inline bool shard_has(Shard shard, int32_t partition) {
    return (uint32_t)partition % shard.count == shard.index;
}

/* Before a daemon consumes or produces. It refuses a directory that holds another shard's rows. One that is a backup,
 * or is a replica for the first time, becomes a producer of its own, which waits for SYSTEM START PRODUCING. */
MUST_USE bool engine_take_role(Engine *engine, Shard shard, bool is_replica, Error *err);

/* Commits, and makes a new directory with that commit. Other work goes on meanwhile. */
MUST_USE bool engine_back_up(Engine *engine, const char *path, Progress *progress, Error *err);
