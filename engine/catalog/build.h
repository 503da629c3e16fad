/* From definitions to a catalog. */
#pragma once

#include "engine/catalog/catalog.h"

typedef struct Blueprint {
    Definition definition;
    const AstCreate *written; /* As the user wrote it, if this change defines it; else NULL. */
} Blueprint;
typedef VEC(Blueprint) Blueprints; /* By rising id. */

typedef struct BuildOptions {
    const Engine *engine;
    const Catalog *before; /* Whose views may stay broken; NULL at start-up, when any may be. */
    /* Plans what the user wrote in place of the stored text. The catalog then borrows those trees, so this is only for
     * finding where in them an error lies. */
    bool from_written;
} BuildOptions;

MUST_USE bool catalog_build(const Blueprints *blueprints, BuildOptions options, Catalog **out, uint64_t *culprit,
                            Error *err);
/* Adds what every data directory has, and says whether any of that was missing. */
bool blueprints_add_built_in(Arena *arena, Blueprints *blueprints);

Catalog *catalog_new(void);
const Object *catalog_add(Catalog *catalog, Object *object); /* Returns the object that has its name, if any. */
void object_make_relation(Object *object);                   /* Of a table, a plain view or a dictionary. */
