/* New rows on their way in. Staging runs everything that a row can make fail (casts, defaults, keys, views) and only
 * collects the results, so that they reach all of their tables or none. It takes no lock. One thread at a time. */
#pragma once

#include "engine/catalog/change.h"
#include "engine/query/query.h"

typedef struct Staging Staging;

Staging *staging_new(const Exec *exec, const TimeZone *zone); /* Borrows the exec; the zone serves casts. */
void staging_release(Staging **staging);

/* Adds rows to a table of the exec's catalog, and through its views to theirs. `given` and `absent` are as for
 * table_complete_rows. A failure adds nothing. */
MUST_USE bool staging_add(Staging *staging, const Object *table, const Batch *given, const Batch *absent, Error *err);
/* Runs rows of a Kafka table, with its virtual columns, through its views. A failure adds nothing. */
MUST_USE bool staging_add_to_readers(Staging *staging, const Object *source, const Batch *rows, Error *err);
/* Runs a query and adds its result to `table`: result column i goes to declared column columns[i], unless that is
 * NOT_FOUND. Spills as it goes. */
MUST_USE bool staging_add_query(Staging *staging, const Object *table, const Query *query, const size_t *columns,
                                uint64_t *rows_or_null, Error *err);

/* Moves everything that `from` holds to the end of `staging`: so pieces are staged side by side, and keep their order.
 */
void staging_take(Staging *staging, Staging *from);
/* Once enough has gathered, writes it to parts that nothing names yet, on the exec's workers. Call it now and then. */
MUST_USE bool staging_spill(Staging *staging, Error *err);

/* Whether the tables and views that the rows went through are defined in `catalog` as they were. */
bool staging_is_current(const Staging *staging, const Catalog *catalog);
/* Puts the rows into a change's draft. */
MUST_USE bool change_insert(Change *change, const Staging *staging, Error *err);
/* An INSERT: makes the rows durable and visible, or nothing. INSERTs that arrive together share one commit. */
MUST_USE bool engine_insert(Engine *engine, const Staging *staging, Error *err);
