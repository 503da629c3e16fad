#include "engine/catalog/graph.h"

#include "engine/catalog/snapshot.h"
#include "engine/statements/definition.h"
#include "engine/views/follower.h"

typedef struct Drawing {
    Arena *arena;
    const Catalog *catalog;
    Graph graph;
    size_t *places; /* By Object.index. */
    const Object *current;
} Drawing;

static bool is_drawn(const Object *object) {
    return object && object->database && strcmp(object->database, "system") != 0;
}

static void add_edge(Drawing *drawing, const Object *from, const Object *to) {
    if (!is_drawn(from) || !is_drawn(to) || from == to) return;
    GraphNode *node = &drawing->graph.items[drawing->places[to->index]];
    VEC_EACH (input, &node->inputs)
        if (*input == drawing->places[from->index]) return;
    ARENA_PUSH(drawing->arena, &node->inputs, drawing->places[from->index]);
}

static void add_use(void *context, AstObjectKind kind, const char *database, const char *name) {
    Drawing *drawing = context;
    if (!database) return;
    const Object *used = catalog_object(drawing->catalog, database, name);
    add_edge(drawing, used, drawing->current);
}

static void add_edges(Drawing *drawing, const Object *object) {
    drawing->current = object;
    definition_visit_inputs(object->create, drawing->arena, add_use, drawing);
    const AstTableName *to = &object->create->to;
    if (to->name) add_edge(drawing, object, catalog_object(drawing->catalog, to->database, to->name));
    if (object->follower)
        VEC_EACH (followed, &object->follower->tables) add_edge(drawing, followed->table, object);
}

Graph engine_graph(Engine *engine, Arena *arena) {
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    const Catalog *catalog = snapshot->catalog;
    Drawing drawing = {arena, catalog, .places = ARENA_ARRAY(arena, size_t, catalog->objects.count)};
    VEC_EACH (each, &catalog->objects) {
        const Object *object = *each;
        if (!is_drawn(object)) continue;
        drawing.places[object->index] = drawing.graph.count;
        ARENA_PUSH(arena, &drawing.graph,
                   (GraphNode){arena_text(arena, str_from(object->database)), arena_text(arena, str_from(object->name)),
                               arena_text(arena, str_from(definition_engine_name(object->create))),
                               .is_active = !object->definition.detached && !object->problem});
    }
    VEC_EACH (object, &catalog->objects)
        if (is_drawn(*object)) add_edges(&drawing, *object);
    return drawing.graph;
}
