/* A materialized view, planned. It is part of a catalog, and read-only. */
#pragma once

#include "engine/catalog/catalog.h"
#include "engine/query/query.h"

struct View {
    const Query *query;
    const Object *source;  /* Whose new rows it is fed; NULL for a refreshable view. */
    const Object *target;  /* The view's own object, if it has an ENGINE. */
    const size_t *columns; /* For each column of the query, the declared column of the target that gets it. */
};

MUST_USE bool view_plan(const Object *object, const Engine *engine, const View **out, Error *err);
/* The table whose rows would feed a view, found without planning it. May be NULL. */
const Object *view_find_source(const Object *object);
