/* Everything that CREATE has made, planned and read-only. DDL builds a whole new catalog from the definitions. */
#pragma once

#include "engine/source.h"
#include "engine/tables/table.h"

#include <glib.h>

typedef struct Dictionary Dictionary;
typedef struct Follower Follower;
typedef struct View View;

/* What is stored of an object. */
typedef struct Definition {
    uint64_t id;      /* Never reused. Rows belong to it, whatever the name. */
    const char *text; /* The CREATE statement, with the database in every name. */
    const char *file; /* The pipeline file that defines it, or NULL. */
    bool detached;
    const char *zone; /* The session_timezone that it was created under, or NULL for the server's. */
    bool join_use_nulls;
    StoredNames stored_names;
} Definition;

typedef struct Object Object;
struct Object {
    Definition definition;
    const AstCreate *create;
    const char *database, *name; /* A database or a function has only a name. */
    size_t index;                /* In the catalog, and in a snapshot's data. */
    Planning planning;

    /* All NULL while it is detached. */
    const Table *table;       /* Also of a materialized view with its own ENGINE. */
    const View *view;         /* Of a materialized view. */
    const Follower *follower; /* Of a Segments table; or of a continuous view, which has a table and no `view`. */
    const Dictionary *dictionary;
    Source *source; /* Of a Kafka table. */
    Relation relation;

    /* A materialized view outlives the tables that it names. Until they are back it has this and no `view`, and rows
     * for its source are refused. */
    const Error *problem;
    VEC(const Object *) readers;   /* The views that this table's new rows go through. */
    VEC(const Object *) followers; /* Those that get every change to its rows. */
    bool *followed;                /* The columns that they read, or NULL. */
    bool follows_displaced;        /* Whether any of them needs the rows that upserts replace. */
    uint64_t flow_hash;            /* Of every definition that those rows meet. */
    size_t flow_depth;             /* The most tables that they pass on one way from here. */
    bool feeds_kafka;              /* Whether they can lead to messages, through views or followers. */
};

struct Catalog {
    RefCount refs;
    Arena *arena;
    VEC(Object *) objects; /* By rising id. The databases `default` and `system` are among them. */
    GHashTable *by_name;
};

enum { DEFAULT_DATABASE_ID = 1, SYSTEM_DATABASE_ID, DEAD_LETTERS_ID, OUTBOX_ID, FIRST_USER_ID = 100 };

Catalog *catalog_retain(const Catalog *catalog);
void catalog_release(Catalog **catalog);

/* Each gives NULL if there is none. Detached objects are found too. */
const Object *catalog_by_id(const Catalog *catalog, uint64_t id);
const Object *catalog_database(const Catalog *catalog, const char *name);
const Object *catalog_function(const Catalog *catalog, const char *name);
const Object *catalog_object(const Catalog *catalog, const char *database, const char *name);
MUST_USE bool catalog_require_database(const Catalog *catalog, const char *name, Error *err);
/* An attached table, view or dictionary, or UNKNOWN_DATABASE or UNKNOWN_TABLE with a suggestion. */
MUST_USE bool catalog_require(const Catalog *catalog, const char *database, const char *name, const Object **out,
                              Error *err);
/* The object that holds the rows of this one: itself, or the target of a view with TO. Fails if that is no table. */
MUST_USE bool object_storage(const Object *object, const Object **out, Error *err);

static inline bool object_has_rows(const Object *object) {
    return object->follower || (object->table && table_keeps_rows(object->table));
}
/* Refuses an object whose rows follow from other tables. */
MUST_USE bool object_check_writable(const Object *object, Error *err);
MUST_USE bool object_check_insertable(const Object *object, Error *err); /* Refuses the outbox too. */

/* The tables of the database `system` that are made on demand, from engine/statements. NULL past the last. */
const Relation *system_relation_at(size_t index);
