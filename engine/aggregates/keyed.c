/* Aggregation by key within a group: the -Map combinator, and sumMap, minMap and maxMap, which also take an array of
 * keys with arrays of values. Each key has one state for each column of values.
 *
 * Stored as a ValueSet of the keys, then each key's states. */
#include "engine/aggregates/combinator.h"
#include "engine/aggregates/packed.h"
#include "engine/aggregates/value_set.h"
#include "engine/columns/sort.h"

typedef struct Part {
    const Aggregate *aggregate;
    size_t offset; /* Of its state within a key's cell. */
} Part;

typedef struct Plan {
    const Type *key;
    VEC(Part) parts;
    size_t cell_bytes;
    bool drops_zeros;
} Plan;

typedef struct Keyed {
    ValueSet keys;
    char *cells;
    size_t capacity;
} Keyed;

/* A cell begins with its place in the working array of `add`, plus 1. That is 0 at all other times. */
typedef uint64_t CellMark;

static char *cell_at(const Plan *plan, const Keyed *keyed, size_t index) {
    return keyed->cells + index * plan->cell_bytes;
}

static void reserve_cells(const Plan *plan, Keyed *keyed, Arena *arena) {
    if (keyed->keys.count <= keyed->capacity) return;
    size_t old_bytes = keyed->capacity * plan->cell_bytes;
    keyed->capacity = keyed->keys.capacity;
    keyed->cells = arena_resize(arena, keyed->cells, old_bytes, keyed->capacity * plan->cell_bytes);
    memset(keyed->cells + old_bytes, 0, keyed->capacity * plan->cell_bytes - old_bytes);
}

static size_t find_cell(const Plan *plan, Keyed *keyed, Arena *arena, Str key) {
    size_t index = value_set_add(&keyed->keys, arena, key);
    reserve_cells(plan, keyed, arena);
    return index;
}

typedef struct Borrowed {
    Keyed *owner;
    size_t index;
} Borrowed;

/* The cells that a batch touches move into one array, so that each inner aggregate runs once, and then move back. */
static bool add_entries(const Plan *plan, States into, const uint32_t *groups, const Column *lists,
                        Column *const *entries, Error *err) {
    size_t count = lists->offsets[lists->rows];
    AUTO(packed_rows) PackedRows keys = packed_rows(&plan->key, entries, 1, count);
    AUTO(memory) uint32_t *places = NEW_ARRAY(uint32_t, count);
    AUTO(vec) VEC(Borrowed) borrowed = {0};
    AUTO(buffer) Buffer cells = {0};
    for (size_t row = 0; row < lists->rows; row++) {
        Keyed *keyed = state_of_row(into, groups, row);
        for (size_t i = lists->offsets[row]; i < lists->offsets[row + 1]; i++) {
            size_t index = find_cell(plan, keyed, into.arena, packed_range(&keys, i, i + 1));
            CellMark *mark = (CellMark *)cell_at(plan, keyed, index);
            if (!*mark) {
                buffer_append(&cells, mark, plan->cell_bytes);
                VEC_PUSH(&borrowed, (Borrowed){keyed, index});
                *mark = borrowed.count;
            }
            places[i] = (uint32_t)*mark - 1;
        }
    }
    bool ok = true;
    for (size_t i = 0; ok && count && i < plan->parts.count; i++) {
        const Part *part = &plan->parts.items[i];
        ok = aggregate_add(part->aggregate, (States){cells.data + part->offset, plan->cell_bytes, into.arena}, places,
                           entries + 1 + i, count, err);
    }
    for (size_t i = 0; i < borrowed.count; i++)
        memcpy(cell_at(plan, borrowed.items[i].owner, borrowed.items[i].index), cells.data + i * plan->cell_bytes,
               plan->cell_bytes);
    return ok;
}

static bool keyed_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                      Error *err) {
    const Plan *plan = aggregate->data;
    if (args[0]->type->kind == TYPE_MAP)
        return add_entries(plan, into, groups, args[0], args[0]->children[0]->children, err);
    Column *const *arrays = args[0]->type->kind == TYPE_TUPLE ? args[0]->children : args;
    TRY(expect_equal_lengths(aggregate, arrays, 1 + plan->parts.count, ERR_BAD_ARGUMENTS, err));
    Column *entries[AGGREGATE_ARGUMENTS_MAX];
    for (size_t i = 0; i <= plan->parts.count; i++) entries[i] = arrays[i]->children[0];
    return add_entries(plan, into, groups, arrays[0], entries, err);
}

static bool keyed_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                        Error *err) {
    const Plan *plan = aggregate->data;
    AUTO(vec) VEC(uint32_t) places = {0};
    for (size_t row = 0; row < rows; row++) {
        Keyed *keyed = state_of_row(into, groups, row);
        const Keyed *other = const_state_at(from, row);
        if (!other->keys.count) continue;
        places.count = 0;
        for (size_t i = 0; i < other->keys.count; i++)
            VEC_PUSH(&places, (uint32_t)find_cell(plan, keyed, into.arena, value_set_at(&other->keys, i)));
        VEC_EACH (part, &plan->parts) {
            States own = {keyed->cells + part->offset, plan->cell_bytes, into.arena};
            TRY(part->aggregate->ops->merge(part->aggregate, own, places.items,
                                            (ConstStates){other->cells + part->offset, plan->cell_bytes}, places.count,
                                            err));
        }
    }
    return true;
}

static bool has_only_zeros(const Arguments *entries, size_t row) {
    for (size_t i = 1; i < entries->count; i++)
        if (column_float(entries->columns[i], row) != 0) return false;
    return true;
}

/* `entries` is scratch: a column for the keys and one for each part. */
static bool finish_one(const Plan *plan, const Keyed *keyed, Arguments *entries, Column *out, Error *err) {
    size_t count = keyed->keys.count, kept = 0;
    for (size_t i = 0; i < entries->count; i++) column_truncate(entries->columns[i], 0);
    packed_read_all(plan->key, value_set_bytes(&keyed->keys), count, entries->columns[0]);
    for (size_t i = 0; count && i < plan->parts.count; i++) {
        const Part *part = &plan->parts.items[i];
        ConstStates states = {keyed->cells + part->offset, plan->cell_bytes};
        TRY(part->aggregate->ops->finish(part->aggregate, states, count, entries->columns[1 + i], err));
    }
    AUTO(selection) Selection order = sort_rows(&(SortKey){entries->columns[0]}, 1, count);
    for (size_t i = 0; i < count; i++)
        if (!plan->drops_zeros || !has_only_zeros(entries, order.rows[i])) order.rows[kept++] = order.rows[i];
    bool is_map = out->type->kind == TYPE_MAP;
    for (size_t i = 0; i < entries->count; i++) {
        column_append_rows(is_map ? out->children[0]->children[i] : out->children[i]->children[0], entries->columns[i],
                           order.rows, kept);
        if (!is_map) column_end_nested(out->children[i]);
    }
    for (size_t i = 0; is_map && i < kept; i++) column_end_nested(out->children[0]);
    column_end_nested(out);
    return true;
}

static bool keyed_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    const Plan *plan = aggregate->data;
    AUTO(arguments) Arguments entries = {{column_new(plan->key)}, 1};
    VEC_EACH (part, &plan->parts) entries.columns[entries.count++] = column_new(part->aggregate->result);
    for (size_t row = 0; row < rows; row++) TRY(finish_one(plan, const_state_at(states, row), &entries, out, err));
    return true;
}

static void keyed_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    const Plan *plan = aggregate->data;
    const Keyed *keyed = state;
    value_set_save(&keyed->keys, out);
    for (size_t i = 0; i < keyed->keys.count; i++)
        VEC_EACH (part, &plan->parts)
            part->aggregate->ops->save(part->aggregate, cell_at(plan, keyed, i) + part->offset, out);
}

static bool keyed_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    const Plan *plan = aggregate->data;
    Keyed *keyed = state;
    value_set_load(&keyed->keys, arena, &plan->key, 1, in);
    reserve_cells(plan, keyed, arena);
    TRY(state_check(aggregate, in, true, err));
    for (size_t i = 0; i < keyed->keys.count; i++)
        VEC_EACH (part, &plan->parts)
            TRY(part->aggregate->ops->load(part->aggregate, cell_at(plan, keyed, i) + part->offset, arena, in, err));
    return true;
}

static const AggregateOps keyed_ops = {false, keyed_add, keyed_merge, keyed_finish, keyed_save, keyed_load};

/* ---- Binding ---- */

static Plan *begin_plan(Arena *arena, Aggregate *aggregate, const Type *key) {
    Plan *plan = ARENA_NEW(arena, Plan);
    *plan = (Plan){.key = key, .cell_bytes = sizeof(CellMark)};
    aggregate->data = plan;
    aggregate->state_bytes = sizeof(Keyed);
    return plan;
}

/* Binds the request's function to one column of values. */
static bool add_part(Request request, const Type *const *values, Plan *plan, const Aggregate **out, Error *err) {
    request.arguments = values;
    request.argument_count = 1;
    request.constants = NULL;
    TRY(request_bind(&request, out, err));
    ARENA_PUSH(request.arena, &plan->parts, (Part){*out, plan->cell_bytes});
    plan->cell_bytes += (*out)->state_bytes;
    return true;
}

bool bind_map(const Request *request, Aggregate **out, Error *err) {
    if (request->argument_count != 1 || request->arguments[0]->kind != TYPE_MAP)
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%.*sMap takes one map", STR_ARG(request->name));
    const Type *const *entry = request->arguments[0]->children[0]->children;
    Aggregate *aggregate = *out = ARENA_NEW(request->arena, Aggregate);
    *aggregate = (Aggregate){&keyed_ops, NULL, request->parameters, request->parameter_count, request->arguments, 1};
    const Aggregate *inner;
    TRY(add_part(*request, &entry[1], begin_plan(request->arena, aggregate, entry[0]), &inner, err));
    aggregate->name = inner->name;
    aggregate->result = type_map(entry[0], inner->result);
    aggregate->state_key = arena_printf(request->arena, "map(%s, %s)", entry[0]->name, inner->state_key);
    return true;
}

static bool bind_arrays(Request request, Aggregate *aggregate, const Type *const *arrays, size_t count, Error *err) {
    bool are_arrays = count >= 2 && count <= AGGREGATE_ARGUMENTS_MAX, is_sum = str_equal(request.name, STR("sum"));
    for (size_t i = 0; i < count; i++) are_arrays &= arrays[i]->kind == TYPE_ARRAY;
    if (!are_arrays)
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s takes a map, or an array of keys and arrays of values",
                    aggregate->name);
    Plan *plan = begin_plan(request.arena, aggregate, arrays[0]->children[0]);
    plan->drops_zeros = is_sum;
    const Type *results[AGGREGATE_ARGUMENTS_MAX] = {arrays[0]};
    for (size_t i = 1; i < count; i++) {
        /* In this form ClickHouse keeps the type of a Decimal, and no result is NULL. */
        if (is_sum) request.name = arrays[i]->children[0]->kind == TYPE_DECIMAL ? STR("sumWithOverflow") : STR("sum");
        const Aggregate *inner;
        TRY(add_part(request, arrays[i]->children, plan, &inner, err));
        results[i] = type_array(inner->result->plain);
    }
    aggregate->result = type_tuple(results, NULL, count);
    return true;
}

static bool bind_keyed(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    TRY(aggregate_expect_values(aggregate, err));
    Str name = str_from(aggregate->name);
    Request request = {binding->arena, str_slice(name, 0, name.size - strlen("Map")), .arguments = aggregate->arguments,
                       .argument_count = aggregate->argument_count};
    const Type *first = aggregate->arguments[0];
    if (first->kind == TYPE_TUPLE && aggregate->argument_count == 1)
        return bind_arrays(request, aggregate, first->children, first->child_count, err);
    if (first->kind != TYPE_MAP)
        return bind_arrays(request, aggregate, aggregate->arguments, aggregate->argument_count, err);
    Aggregate *of_map;
    TRY(bind_map(&request, &of_map, err));
    *aggregate = *of_map;
    aggregate->name = binding->def->name;
    return true;
}

#define KEYED(function)                                                                              \
    .name = function, .args_min = 1, .args_max = AGGREGATE_ARGUMENTS_MAX, .flags = AGGREGATE_SIMPLE, \
    .bind = bind_keyed, .ops = &keyed_ops

const AggregateDef keyed_aggregates[] = {
    {KEYED("sumMap"), .aliases = {"sumMappedArrays"},
     .doc = "The sum for each key, of maps or of arrays of keys and values. Arrays leave out a key whose sums are 0.",
     .example = {"sumMap([number % 2], [number])", "([0,1],[6,4])"}},
    {KEYED("minMap"), .aliases = {"minMappedArrays"}, .doc = "The least value for each key.",
     .example = {"minMap(map(number % 2, number))", "{0:0,1:1}"}},
    {KEYED("maxMap"), .aliases = {"maxMappedArrays"}, .doc = "The greatest value for each key.",
     .example = {"maxMap(map(number % 2, number))", "{0:4,1:3}"}},
    {0},
};
