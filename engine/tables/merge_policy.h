/* Which parts to merge next. */
#pragma once

#include "engine/tables/rewrite.h"

/* A table's stored parts, by partition and then by arrival. */
typedef VEC(const TablePart *) PartRefs;
PartRefs parts_by_partition(const Table *table, const TableData *data);
size_t partition_end(const Table *table, const PartRefs *parts, size_t begin);

typedef struct MergeChoice {
    Rewrite rewrite; /* No inputs if nothing is worth doing. */
    const char *disk;
    size_t most_parts; /* In any one partition. */
} MergeChoice;
void merge_choice_release(MergeChoice *choice);
MergeChoice choose_merge(const Table *table, const TableData *data, int64_t now_ns);

bool is_same_disk(const char *a, const char *b);
/* The disk that TTL ... TO DISK wants a part on, or else the one that it is on. */
const char *disk_for_part(const Table *table, const TablePart *part, int64_t now_ns);
