/* Who is in which segment. The writer edits one of these, and puts a frozen copy into each snapshot; a copy costs a few
 * reference counts.
 *
 *     (tenant, entity id) --entities--> number --handles--> a list in `lists`: the numbers of the entity's segments
 *
 * A list is never changed: a new one is appended, and the live ones move to a new block when this one is full. */
#pragma once

#include "engine/segments/names.h"
#include "engine/segments/sparse.h"
#include "engine/tables/table_data.h"

typedef enum ChangeKind { CHANGE_ENTER, CHANGE_EXIT, CHANGE_KINDS } ChangeKind;
typedef enum SegmentState { SEGMENT_UNDEFINED, SEGMENT_READY, SEGMENT_INVALID, SEGMENT_STATES } SegmentState;

typedef struct Members {
    DerivedRows base;
    Names tenants;
    Names entities, segments; /* Each name is a tenant's number and then an id. */
    Sparse handles;
    Block *lists;
    size_t list_items, live_items;
    /* Chains of each tenant's entities, latest first. A link is a number plus one. */
    Sparse last_entity, previous_entity;
    Sparse moves;  /* For each segment, a count for each ChangeKind. */
    Sparse states; /* For each segment, its SegmentState plus SEGMENT_STATES for each build of it that is running. */
    uint64_t unknown_events;
    int64_t next_timer_ns;
} Members;

Members *members_freeze(const Members *members);
void members_clear(Members *members);
const Members *members_of(const TableData *data); /* Never NULL. */

/* ---- Ids. Integers of any type take 8 bytes, so that the three tables need not agree on a width. ---- */

typedef struct IdRoom {
    char bytes[sizeof(uint64_t)];
} IdRoom;
static inline Str id_of_row(const Column *column, size_t row, IdRoom *room) {
    column = column_resolve(column, &row);
    if (column->type->layout == LAYOUT_STRING) return column_string(column, row);
    if (column->type->kind == TYPE_UUID) return (Str){column_slot(column, row), column->type->width};
    int64_t value = column_integer(column, row);
    return (Str){memcpy(room->bytes, &value, sizeof value), sizeof value};
}
void id_append(Column *column, Str id);
void id_print(Buffer *out, const Type *type, Str id); /* As toString gives it. */
bool id_types_match(const Type *a, const Type *b);    /* Both integers, both strings or both UUIDs. */
/* They match, and equal bytes mean equal ids: -1 has those of the greatest UInt64. */
bool ids_are_comparable(const Type *a, const Type *b);
bool id_fits(const Type *type, Str id); /* Whether a column of a type that matches the id's can hold it. */

/* Appends the name of an entity or a segment. */
static inline void name_append(Buffer *out, uint32_t tenant, Str id) {
    buffer_append(out, &tenant, sizeof tenant);
    buffer_append_str(out, id);
}
static inline uint32_t name_tenant(Str name) {
    uint32_t tenant;
    memcpy(&tenant, name.data, sizeof tenant);
    return tenant;
}
static inline Str name_id(Str name) { return str_slice(name, sizeof(uint32_t), name.size); }
uint32_t names_find_in_tenant(const Names *names, uint32_t tenant, Str id);

/* ---- Entities and segments ---- */

typedef struct Membership {
    const uint32_t *segments;
    uint32_t count;
    bool is_live; /* It has a row in the table of entities. */
} Membership;

enum { HANDLE_COUNT_BITS = 24 }; /* A handle is the list's start, over its count, over is_live. */
static inline Membership members_get(const Members *members, uint32_t entity) {
    uint64_t handle = sparse_get(&members->handles, entity);
    uint32_t count = (uint32_t)(handle >> 1) % (1U << HANDLE_COUNT_BITS);
    const uint32_t *list = count ? (uint32_t *)members->lists->bytes + (handle >> (HANDLE_COUNT_BITS + 1)) : NULL;
    return (Membership){list, count, handle & 1};
}
/* Makes every Membership from members_get stale. The caller counts the moves. */
void members_set(Members *members, uint32_t entity, Membership membership);
uint32_t members_add_entity(Members *members, Str name, uint64_t hash);

/* These give NO_NAME at the end of the chain. */
static inline uint32_t members_last_entity(const Members *members, uint32_t tenant) {
    return (uint32_t)sparse_get(&members->last_entity, tenant) - 1;
}
static inline uint32_t members_previous_entity(const Members *members, uint32_t entity) {
    return (uint32_t)sparse_get(&members->previous_entity, entity) - 1;
}

static inline size_t move_index(uint32_t segment, ChangeKind kind) { return (size_t)segment * CHANGE_KINDS + kind; }
static inline uint64_t members_moves(const Members *members, uint32_t segment, ChangeKind kind) {
    return sparse_get(&members->moves, move_index(segment, kind));
}
static inline uint64_t members_size(const Members *members, uint32_t segment) {
    return members_moves(members, segment, CHANGE_ENTER) - members_moves(members, segment, CHANGE_EXIT);
}
