/* A transaction. There is one at a time: it holds the writer's lock and edits a draft of the latest snapshot, which
 * nobody else sees. Releasing it without a commit leaves no trace. After any failure, only release is allowed.
 *
 * Objects passed to these functions come from the draft's catalog. */
#pragma once

#include "engine/catalog/snapshot.h"

typedef struct Change Change;

/* For a statement. Waits for the change and the commit that are running. */
Change *change_begin(Engine *engine, Progress *progress);
/* Makes the change durable, and only then visible. */
MUST_USE bool change_commit(Change *change, Error *err);
void change_release(Change **change);

const Catalog *change_catalog(const Change *change); /* Each catalog that this gives lives as long as the change. */
const Exec *change_exec(const Change *change);       /* Runs queries on the draft. */

/* ---- Definitions. Edits gather until change_rebuild. ---- */

typedef struct DefineOptions {
    uint64_t id;              /* Redefines or renames that object, which keeps its rows. 0 makes a new one. */
    const char *file;         /* Its pipeline file, or NULL. */
    const Settings *settings; /* The session's. NULL keeps those of the object, or gives the server's. */
} DefineOptions;

/* Returns the id. `create` has the database in every name, a type for every column, Nested flattened, and the columns
 * of a view with its own ENGINE. It is borrowed until change_rebuild, whose errors carry its positions. */
uint64_t change_define(Change *change, const AstCreate *create, DefineOptions options);
void change_drop(Change *change, uint64_t id);
void change_set_detached(Change *change, uint64_t id, bool detached);
/* Call before change_define, which otherwise matches stored columns by name. A NULL `to` forgets the stored values. */
void change_rename_column(Change *change, uint64_t id, const char *from, const char *to);
/* Plans all the definitions, and converts the stored values of columns whose type changed. It refuses a name that is
 * taken or whose database is missing, a loop of views, a change to a table's engine or keys, and whatever would break
 * another object, except that a view's tables may go. `culprit`, if not NULL, gets the id of the object at fault. */
MUST_USE bool change_rebuild(Change *change, uint64_t *culprit, Error *err);

/* ---- Rows. Expressions are over the table's declared columns; none of this reaches ordinary views. ---- */

/* A NULL `where` truncates. */
MUST_USE bool change_delete(Change *change, const Object *table, const Expr *where, Error *err);
/* values[i] is declared column i's new value, of its type, or NULL. Refuses to change a key or a version. */
MUST_USE bool change_update(Change *change, const Object *table, const Expr *const *values, const Expr *where,
                            Error *err);
/* `value` has one row, which is cast to the type of the partition key. */
MUST_USE bool change_drop_partition(Change *change, const Object *table, const Column *value, Error *err);
/* Applies TTL, and leaves one part per partition, with no dead rows and with every index built. */
MUST_USE bool change_optimize(Change *change, const Object *table, Error *err);
MUST_USE bool change_apply_ttl(Change *change, const Object *table, Error *err);
/* POPULATE: runs a materialized view over the rows that its source holds. */
MUST_USE bool change_populate(Change *change, const Object *view, Error *err);
