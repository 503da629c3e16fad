/* Where each table, view and dictionary gets its rows, for drawing. */
#pragma once

#include "engine/engine.h"

typedef struct GraphNode {
    const char *database, *name, *engine;
    bool is_active;     /* Neither detached nor waiting for a table that it names. */
    VEC(size_t) inputs; /* Places in the graph. A view is an input of its target. */
} GraphNode;

typedef VEC(GraphNode) Graph;

Graph engine_graph(Engine *engine, Arena *arena); /* Leaves out the database `system`. Does not block. */
