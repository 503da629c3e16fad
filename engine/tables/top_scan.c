#include "engine/tables/top_scan.h"

#include "engine/query/top_rows.h"

/* A row's place is its granule's number in the list, above its number in the part. It is the last key. */
enum { PLACE_ROW_BITS = 32 };
/* The chosen rows are found, read and sorted again. That pays only if they are a small part of all. */
enum { ROWS_PER_CHOSEN_ROW_MIN = 16 };

typedef struct Search {
    const Table *table;
    const Exec *exec;
    const ScanTop *top;
    const Conditions *conditions;
    const GranuleList *granules;
    size_t bound;     /* The summary column with each granule's best value of the first key, or NOT_FOUND. */
    Selection visits; /* Numbers of granules. */
    TopRows *found;   /* For each worker. */
} Search;

/* A summary ranks NULL and NaN above everything, as a sort does only when it rises and puts them last. */
static size_t find_bound(const Table *table, const ScanTop *top) {
    const Expr *key = top->keys.items[0];
    const OrderKey *order = &top->order.items[0];
    bool may_be_odd = key->type->nullable || key->type->child_count || type_is_float(key->type);
    if (may_be_odd && (order->descending || order->nulls_first)) return NOT_FOUND;
    VEC_EACH (summarised, &table->summarised)
        if (summarised->bounds != NOT_FOUND && expr_equal(summarised->expr, key))
            return summarised->bounds + order->descending;
    return NOT_FOUND;
}

/* NULL if it is not known. */
static const Column *bounds_of(const Search *search, const TablePart *part) {
    return search->bound == NOT_FOUND ? NULL : table_part_summary(search->table, part, search->bound);
}

/* Granules without a bound go first: they must be read in any case. */
static Selection order_visits(const Search *search) {
    AUTO(column) Column *bounds = column_new(search->top->keys.items[0]->type);
    AUTO(column) Column *has_bound = column_new(type_of(TYPE_UINT8));
    VEC_EACH (ref, search->granules) {
        const Column *known = bounds_of(search, ref->part);
        column_append_integer(has_bound, known != NULL);
        if (known)
            column_append_row(bounds, known, ref->index);
        else
            column_append_defaults(bounds, 1);
    }
    return sort_rows((SortKey[]){{has_bound}, {bounds, search->top->order.items[0].descending}}, 2, bounds->rows);
}

static Column *places_of(const Granule *granule, uint64_t number) {
    Column *places = column_new_fixed(type_of(TYPE_UINT64), granule->picked.count);
    const Granule own = *granule; /* The compiler must see that the stores leave it alone. */
    uint64_t *restrict values = places->data;
    for (size_t row = 0; row < own.picked.count; row++)
        values[row] = number << PLACE_ROW_BITS | granule_part_row(&own, row);
    return places;
}

static bool visit(void *context, size_t task, size_t worker, Error *err) {
    const Search *search = context;
    const ExprList *keys = &search->top->keys;
    TopRows *found = &search->found[worker];
    const GranuleRef *ref = &search->granules->items[search->visits.rows[task]];
    const Column *bounds = bounds_of(search, ref->part);
    if (bounds && top_rows_rules_out(found, bounds, ref->index)) return true;
    TRY(exec_check(search->exec, err));
    AUTO(granule) Granule granule = granule_open(search->table, search->exec, ref->part, ref->index);
    VEC_EACH (condition, search->conditions) TRY(granule_filter(&granule, *condition, err));
    if (!granule.picked.count) return true;
    AUTO(batch) Batch *rows = batch_new(keys->count + 1, granule.picked.count);
    for (size_t i = 0; i < keys->count; i++)
        TRY(granule_load_inputs(&granule, keys->items[i], err) &&
            expr_eval(keys->items[i], search->exec, granule.rows, &rows->columns[i], err));
    rows->columns[keys->count] = places_of(&granule, search->visits.rows[task]);
    top_rows_add(found, rows);
    if (!found->cutoff && found->rows >= found->limit) top_rows_settle(found);
    return true;
}

static void keep_places(Arena *arena, const Column *places, GranuleList *granules) {
    AUTO(selection) Selection order = sort_rows(&(SortKey){places}, 1, places->rows);
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, order.count);
    for (size_t i = 0; i < order.count; i++) {
        uint64_t place = (uint64_t)column_integer(places, order.rows[i]);
        Selection *chosen = &granules->items[place >> PLACE_ROW_BITS].chosen;
        rows[i] = (uint32_t)place;
        if (!chosen->count++) chosen->rows = rows + i;
    }
}

static bool is_worthwhile(const Search *search) {
    uint64_t limit = search->top->limit, rows = 0;
    VEC_EACH (ref, search->granules)
        rows += ref->part->part->granule_starts[ref->index + 1] - ref->part->part->granule_starts[ref->index];
    if (!limit || search->granules->count < 2 || limit > rows / ROWS_PER_CHOSEN_ROW_MIN) return false;
    return limit <= TOP_ROWS_MAX && (search->bound != NOT_FOUND || limit < search->granules->count);
}

bool top_scan_narrow(Arena *arena, const Table *table, const Exec *exec, const ScanTop *top,
                     const Conditions *conditions, GranuleList *granules, Error *err) {
    Search search = {table, exec, top, conditions, granules, find_bound(table, top)};
    if (!is_worthwhile(&search)) return true;
    Order order = {0};
    VEC_EACH (key, &top->order) ARENA_PUSH(arena, &order, *key);
    ARENA_PUSH(arena, &order, (OrderKey){top->keys.count});
    AUTO(selection) Selection visits = search.visits = order_visits(&search);
    size_t workers = workers_count(exec->workers), kept = 0;
    search.found = ARENA_ARRAY(arena, TopRows, workers);
    for (size_t i = 0; i < workers; i++) search.found[i] = (TopRows){&order, top->limit};
    bool ok = workers_run(exec->workers, visits.count, visit, &search, err);

    AUTO(top_rows) TopRows all = {&order, top->limit};
    for (size_t i = 0; i < workers; i++) {
        VEC_EACH (batch, &search.found[i].batches) top_rows_add(&all, *batch);
        top_rows_release(&search.found[i]);
    }
    top_rows_settle(&all);
    if (all.rows) keep_places(arena, all.batches.items[0]->columns[top->keys.count], granules);
    VEC_EACH (ref, granules)
        if (ref->chosen.count) granules->items[kept++] = *ref;
    granules->count = kept;
    return ok;
}
