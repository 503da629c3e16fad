/* From a CREATE as it was written to the definition that the catalog stores, and back to what users are shown. */
#pragma once

#include "engine/statements/run.h"

/* Puts the current database into every name that has none. */
void definition_qualify(const Planning *planning, AstCreate *create);
/* Whether definition_complete must look at other objects to find the columns. */
bool definition_infers_columns(const AstCreate *create);
/* Gives a qualified CREATE its columns, their types and its engine, in the form that change_define wants. What is to be
 * done only once (IF NOT EXISTS, OR REPLACE, POPULATE, a table's AS) is taken out. */
MUST_USE bool definition_complete(const Planning *planning, AstCreate *create, Error *err);
/* The columns' part of that: flattens Nested, and spells out every type. */
MUST_USE bool definition_complete_columns(const Planning *planning, AstColumns *columns, Error *err);

/* Refuses the '[HIDDEN]' of a definition that was copied from SHOW CREATE. */
MUST_USE bool definition_check_secrets(const AstSettings *settings, Error *err);

/* What a new object starts with. Take it before definition_complete. */
typedef struct Filling {
    const AstQuery *query; /* CREATE TABLE ... AS SELECT. */
    bool populate;
} Filling;
Filling definition_filling(const AstCreate *create);
MUST_USE bool definition_fill(const Planning *planning, Change *change, uint64_t id, Filling filling, Error *err);

/* A tree of the object's definition that may be edited. It has no positions. */
AstCreate *definition_copy(Arena *arena, const Object *object);
/* The same with what ClickHouse adds when it shows one, such as a view's columns. */
AstCreate *definition_shown(Arena *arena, const Object *object);
AstCreate *definition_of_system_table(Arena *arena, const Relation *relation);

AstColumns columns_of_schema(Arena *arena, const Schema *schema);
size_t column_index(const AstColumns *columns, const char *name); /* An index, or NOT_FOUND. */

/* Fails if the object is built in, or belongs to a pipeline file. */
MUST_USE bool definition_check_editable(const Object *object, Error *err);

/* The dictionary that a call of dictGet or its kin names, or NULL. */
const char *call_dictionary_name(const AstExpr *expr);
AstExpr *call_set_name(const AstExpr *expr); /* The name in `x IN name`, or NULL. */

/* Visits what a definition may read. Every function that it calls is visited, and has no database. */
typedef void (*VisitInput)(void *context, AstObjectKind kind, const char *database, const char *name);
void definition_visit_inputs(const AstCreate *create, Arena *arena, VisitInput visit, void *context);
const char *definition_engine_name(const AstCreate *create); /* As in system.tables. */
