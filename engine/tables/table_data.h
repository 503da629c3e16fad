/* A table's rows at one moment: parts in order of arrival, each with the rows of it that have died since.
 *
 * A part is stored (sorted, of one partition, with a summary) or fresh: a batch as it arrived, which the next commit
 * seals into stored ones. All of this is frozen once a snapshot is published, and copied to be changed. */
#pragma once

#include "engine/tables/store.h"
#include "engine/tables/table.h"

typedef struct KeyIndex KeyIndex;

/* Rows that were replaced, deleted or expired. */
typedef struct DeadRows {
    RefCount refs;
    uint64_t count;
    int64_t since_ns; /* When the first of them died. */
    uint64_t bits[];
} DeadRows;
static inline size_t dead_rows_words(size_t rows) { return (rows + 63) / 64; }
static inline bool dead_rows_has(const DeadRows *dead, size_t row) { return dead->bits[row / 64] >> row % 64 & 1; }

typedef struct TablePart {
    Part *part;
    DeadRows *dead;              /* NULL if there are none. */
    uint64_t arrival;            /* Orders the parts. A merge keeps that of its first input. */
    int64_t created_ns;          /* Or when it was opened. */
    int64_t ttl_applied_seconds; /* Rows that were due by then have been dealt with. */
    /* While a replacing table has its key index: the number of each row's key, and the index's name for this part. */
    Column *key_ids;
    uint32_t slot;
} TablePart;

typedef VEC(TablePart) PartList;
TablePart table_part_copy(const TablePart *part);
void table_part_release(TablePart *part);
void part_list_release(PartList *list);
static inline bool table_part_is_fresh(const TablePart *part) { return !part->part->id; }
static inline uint64_t table_part_live_rows(const TablePart *part) {
    return part->part->rows - (part->dead ? part->dead->count : 0);
}
void table_part_own_dead_rows(TablePart *part, int64_t now_ns); /* Gives it a copy that it may change. */
/* Marks a live row of a part in an unshared TableData as dead. */
static inline void table_part_kill(TablePart *part, size_t row, int64_t now_ns) {
    if (UNLIKELY(!part->dead || part->dead->refs > 1)) table_part_own_dead_rows(part, now_ns);
    part->dead->bits[row / 64] |= 1ULL << row % 64;
    part->dead->count++;
}
/* Whether a stored part has just the columns and the summary that the table would write now. */
bool table_part_is_up_to_date(const Table *table, const TablePart *part);
size_t part_find_field(const Schema *schema, const char *name, size_t likely_place);
/* The partition of a stored part, as row 0 of a column; NULL if the table has none. */
const Column *table_part_partition(const Table *table, const TablePart *part);
/* A column of table->summary, or NULL if the part is fresh or older than that column. */
const Column *table_part_summary(const Table *table, const TablePart *part, size_t column);
/* Orders stored parts by partition. */
int table_part_compare_partitions(const Table *table, const TablePart *a, const TablePart *b);

/* Both take rows from table_complete_rows. */
Batch *table_stored_columns(const Table *table, const Batch *rows);
Part *fresh_part_new(const Table *table, const Batch *rows);

/* What a continuous view, or the like, keeps in memory to work out its next change. Like a key index it belongs to the
 * writer, changes in place, and is spoiled by a change that is abandoned. */
typedef struct FollowerState FollowerState;
struct FollowerState {
    RefCount refs;
    bool spoiled;
    uint64_t plan_hash; /* Of the definitions that it was built under. */
    void (*destroy)(FollowerState *state);
    /* Frees most of a spoiled state, which snapshots may hold for long, to make room for the next. May be NULL. */
    void (*empty)(FollowerState *state);
};
void follower_state_release(FollowerState **state);

/* Rows that a follower keeps in a form of its own, in place of parts. They are frozen, and never stored. */
typedef struct DerivedRows DerivedRows;
struct DerivedRows {
    RefCount refs;
    uint64_t count;
    void (*destroy)(DerivedRows *rows);
};
void derived_rows_release(DerivedRows **rows);

typedef struct TableData {
    RefCount refs;
    PartList parts;
    DerivedRows *derived;          /* May be NULL. */
    _Atomic(uint64_t) edition;     /* See Relation.edition. It is given when the data is published. */
    KeyIndex *key_index;           /* The writer's own, and not frozen. May be NULL. */
    FollowerState *follower_state; /* Likewise. */
} TableData;

TableData *table_data_new(void);
TableData *table_data_copy(const TableData *data);
TableData *table_data_retain(const TableData *data);
void table_data_release(TableData **data);
TablePart *table_data_find(const TableData *data, const Part *part); /* Or NULL. */
void table_data_append(TableData *data, TablePart part);             /* Takes over the part, as the latest. */

typedef struct TableSize {
    uint64_t rows; /* Live ones; in a table that folds rows, before they are folded. */
    uint64_t stored_parts, stored_bytes, fresh_bytes;
} TableSize;
TableSize table_data_size(const TableData *data);
