/* Keeping a continuous view up to date. A step works out the rows of the groups that it touches before and after, and
 * writes and passes on only those that differ. */
#include "engine/views/continuous.h"

#include "engine/catalog/change_state.h"
#include "engine/columns/compare.h"
#include "engine/views/dead_letters.h"
#include "engine/views/retractable.h"

enum { EMPTY_GROUPS_TOLERATED = 1 << 16 };

typedef struct Group {
    uint64_t rows;
    uint64_t step; /* The last one that touched it. */
} Group;

typedef struct Groups {
    FollowerState state;
    Catalog *catalog; /* Keeps the plan that the aggregates borrow. */
    KeyTable *keys;
    VEC(Group) groups;
    size_t live_count;
    uint64_t step;
    VEC(Retractable *) aggregates;
} Groups;

typedef struct Step {
    Change *change;
    const Object *object;
    const Continuous *view;
    Groups *groups;
    VEC(uint32_t) touched;
} Step;

static void step_release(Step *step) { vec_release(&step->touched); }

static Step step_begin(Change *change, const Object *object, Groups *groups) {
    groups->step++;
    return (Step){change, object, (const Continuous *)object->follower, groups};
}

static void empty_groups(FollowerState *state) {
    Groups *groups = (Groups *)state;
    VEC_EACH (aggregate, &groups->aggregates) retractable_release(aggregate);
    vec_release(&groups->aggregates);
    vec_release(&groups->groups);
    key_table_release(&groups->keys);
    catalog_release(&groups->catalog);
}

static void destroy_groups(FollowerState *state) {
    empty_groups(state);
    memory_free(state);
}

/* ---- From the source's rows into the groups ---- */

static bool number_groups(Groups *groups, Column *const *keys, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *ids = column_new_fixed(type_of(TYPE_UINT32), rows);
    TRY(key_table_insert(groups->keys, keys, rows, ids->data, err));
    size_t count = key_table_count(groups->keys);
    while (groups->groups.count < count) VEC_PUSH(&groups->groups, (Group){0});
    VEC_EACH (aggregate, &groups->aggregates) retractable_grow(*aggregate, count);
    *out = TAKE(ids);
    return true;
}

typedef struct Feeding {
    const Step *step;
    BatchList *inputs; /* Batches of view->inputs, with one more column for the groups. */
} Feeding;

static bool take_inputs(void *context, const Batch *rows, Error *err) {
    const Feeding *feeding = context;
    const ExprList *exprs = &feeding->step->view->inputs;
    AUTO(batch) Batch *values = NULL;
    TRY(expr_eval_list(exprs->items, exprs->count, &feeding->step->change->exec, rows, &values, err));
    Batch *inputs = batch_new(exprs->count + 1, rows->rows);
    for (size_t i = 0; i < exprs->count; i++) inputs->columns[i] = column_retain(values->columns[i]);
    VEC_PUSH(feeding->inputs, inputs);
    return true;
}

static bool attempt_feed(void *context, const Batch *rows, size_t first_row, Error *err) {
    const Feeding *feeding = context;
    const Step *step = feeding->step;
    Exec exec = {step->change->engine, step->change->draft, .now_ns = step->change->exec.now_ns};
    size_t count_before = feeding->inputs->count;
    if (query_run_fed(&step->view->feed, &exec, rows, (BatchSink){take_inputs, context}, err)) return true;
    while (feeding->inputs->count > count_before) batch_release(&feeding->inputs->items[--feeding->inputs->count]);
    return WITH_CONTEXT(err, "view %s", excerpt(str_from(step->object->name)).text);
}

/* Works out the keys, arguments and groups of some of the source's rows. One on which the view fails is left out, just
 * as it will be when it goes. */
static bool feed(Step *step, const Batch *rows, bool sets_aside, BatchList *inputs, Error *err) {
    if (!rows || !rows->rows) return true;
    const Table *source = step->view->source->table;
    AUTO(batch) Batch *fed = batch_new(source->declared_count, rows->rows);
    for (size_t i = 0; i < fed->column_count; i++)
        if (step->view->follower.tables.items[0].columns[i]) fed->columns[i] = column_retain(rows->columns[i]);
    AUTO(selection) Selection present = {NULL, rows->rows};
    if (source->is_present && rows->columns[source->is_deleted])
        TRY(expr_select(source->is_present, &step->change->exec, rows, &present, err));
    AUTO(batch) Batch *present_rows = batch_select(fed, present);

    AUTO(arena) Arena *arena = arena_new();
    size_t first_new = inputs->count;
    Narrowing failures = {attempt_feed, &(Feeding){step, inputs}, arena};
    TRY(narrow_down(&failures, present_rows, err));
    for (size_t i = first_new; i < inputs->count; i++) {
        Batch *batch = inputs->items[i];
        TRY(number_groups(step->groups, batch->columns, batch->rows, &batch->columns[batch->column_count - 1], err));
    }
    return !sets_aside || change_set_aside(step->change, step->view->source, present_rows, &failures, err);
}

static void touch(Step *step, const Column *ids) {
    for (size_t row = 0; row < ids->rows; row++) {
        uint32_t id = ((const uint32_t *)ids->data)[row];
        Group *group = &step->groups->groups.items[id];
        if (group->step != step->groups->step) VEC_PUSH(&step->touched, id);
        group->step = step->groups->step;
    }
}

static bool change_groups(Step *step, const BatchList *inputs, int sign, Error *err) {
    Groups *groups = step->groups;
    const Plan *grouping = step->view->grouping;
    VEC_EACH (batch, inputs) {
        const Column *ids = (*batch)->columns[(*batch)->column_count - 1];
        for (size_t row = 0; row < ids->rows; row++) {
            Group *group = &groups->groups.items[((const uint32_t *)ids->data)[row]];
            groups->live_count += !group->rows;
            groups->live_count -= !(group->rows += (uint64_t)sign);
        }
        Column **args = (*batch)->columns + grouping->exprs.count;
        for (size_t i = 0; i < groups->aggregates.count; args += grouping->group.aggregates.items[i++]->arg_count)
            TRY(retractable_change(groups->aggregates.items[i], ids, args, sign, err));
    }
    return true;
}

/* ---- From the groups to the view's rows ---- */

/* The view's rows for a list of groups, some of which may have none. */
typedef struct Results {
    BatchList pieces;
    VEC(uint32_t) places; /* For each row, its group's place in the list. They rise. */
    Batch *rows;          /* With the slots of the view's table; NULL if there are none. */
} Results;

static void results_release(Results *results) {
    batch_list_release(&results->pieces);
    vec_release(&results->places);
    batch_release(&results->rows);
}

static Column *change_labels(const Step *step, Str label, size_t rows) {
    AUTO(column) Column *one = column_new(step->object->table->columns.items[step->view->change_column].type);
    column_append_string(one, label);
    return column_new_constant(one, 0, rows);
}

typedef struct Finishing {
    const Step *step;
    const uint32_t *places; /* For each row of the grouped batch. */
    Results *results;
} Finishing;

static bool run_finish(const Step *step, Batch **rows, Selection *kept, Error *err) {
    for (size_t i = step->view->finish.count; i--;) {
        const Plan *node = step->view->finish.items[i];
        AUTO(batch) Batch *in = TAKE(*rows);
        AUTO(selection) Selection passing = {0};
        if (node->kind == PLAN_PROJECT) {
            TRY(expr_eval_list(node->exprs.items, node->exprs.count, &step->change->exec, in, rows, err));
            continue;
        }
        TRY(expr_select(node->condition, &step->change->exec, in, &passing, err));
        *rows = batch_select(in, passing);
        for (kept->count = 0; kept->count < passing.count; kept->count++)
            kept->rows[kept->count] = kept->rows[passing.rows[kept->count]];
    }
    return true;
}

static bool attempt_finish(void *context, const Batch *grouped, size_t first_row, Error *err) {
    const Finishing *finishing = context;
    const Continuous *view = finishing->step->view;
    const Table *table = finishing->step->object->table;
    AUTO(selection) Selection kept = {NEW_ARRAY(uint32_t, grouped->rows), grouped->rows};
    for (uint32_t row = 0; row < grouped->rows; row++) kept.rows[row] = row;
    AUTO(batch) Batch *finished = batch_retain(grouped);
    TRY(run_finish(finishing->step, &finished, &kept, err));
    Batch *rows = batch_new(table->columns.count, kept.count);
    for (size_t i = 0; i < view->result_count; i++)
        rows->columns[i] = column_retype(finished->columns[i], table->columns.items[i].type);
    for (size_t key = 0; key < view->key_columns.count; key++) {
        Column **slot = &rows->columns[view->key_columns.items[key]];
        if (!*slot) *slot = column_gather(grouped->columns[key], kept.rows, kept.count);
    }
    rows->columns[view->change_column] = change_labels(finishing->step, STR("upsert"), kept.count);
    VEC_PUSH(&finishing->results->pieces, rows);
    for (size_t i = 0; i < kept.count; i++)
        VEC_PUSH(&finishing->results->places, finishing->places[first_row + kept.rows[i]]);
    return true;
}

static bool set_groups_aside(const Step *step, const Batch *grouped, Narrowing *failures, Error *err) {
    AUTO(batch) Batch *keys = batch_new(step->object->table->declared_count, grouped->rows);
    for (size_t key = 0; key < step->view->key_columns.count; key++)
        keys->columns[step->view->key_columns.items[key]] = column_retain(grouped->columns[key]);
    return change_set_aside(step->change, step->object, keys, failures, err);
}

/* A group on which the view's expressions fail has no row. */
static bool work_out(const Step *step, Selection ids, bool sets_aside, Results *results, Error *err) {
    const Plan *grouping = step->view->grouping;
    AUTO(selection) Selection live = {NEW_ARRAY(uint32_t, ids.count)};
    AUTO(memory) uint32_t *places = NEW_ARRAY(uint32_t, ids.count);
    for (uint32_t i = 0; i < ids.count; i++) {
        if (grouping->exprs.count && !step->groups->groups.items[ids.rows[i]].rows) continue;
        places[live.count] = i;
        live.rows[live.count++] = ids.rows[i];
    }
    AUTO(batch) Batch *grouped = batch_new(grouping->schema.count, live.count);
    for (size_t key = 0; key < grouping->exprs.count; key++)
        grouped->columns[key] = column_gather(key_table_keys(step->groups->keys)->columns[key], live.rows, live.count);
    for (size_t i = 0; i < step->groups->aggregates.count; i++)
        TRY(retractable_results(step->groups->aggregates.items[i], live, &grouped->columns[grouping->group.columns[i]],
                                err));
    AUTO(arena) Arena *arena = arena_new();
    Narrowing failures = {attempt_finish, &(Finishing){step, places, results}, arena};
    TRY(narrow_down(&failures, grouped, err));
    if (results->places.count) results->rows = batch_concat(results->pieces.items, results->pieces.count);
    return !sets_aside || set_groups_aside(step, grouped, &failures, err);
}

static bool is_same_row(const Continuous *view, const Batch *a, size_t a_row, const Batch *b, size_t b_row) {
    for (size_t i = view->result_count; i--;) TRY(!column_compare(a->columns[i], a_row, b->columns[i], b_row));
    return true;
}

static bool write_rows(const Step *step, const Batch *from, Selection chosen, bool deletes, Error *err) {
    if (!chosen.count) return true;
    const Table *table = step->object->table;
    AUTO(batch) Batch *selected = batch_select(from, chosen);
    AUTO(batch) Batch *rows = batch_new(table->columns.count, chosen.count);
    for (size_t i = 0; i < step->view->change_column; i++) rows->columns[i] = column_retain(selected->columns[i]);
    rows->columns[step->view->change_column] = change_labels(step, STR("upsert"), rows->rows);
    for (uint32_t row = 0; row < chosen.count; row++) chosen.rows[row] = row;
    TRY(change_append(step->change, step->object, rows, deletes ? chosen : (Selection){0}, err));
    if (!deletes) return change_pass_on(step->change, step->object, rows, err);
    AUTO(batch) Batch *deletions = batch_gather(rows, chosen.rows, chosen.count);
    column_release(&deletions->columns[step->view->change_column]);
    deletions->columns[step->view->change_column] = change_labels(step, STR("delete"), rows->rows);
    return change_pass_on(step->change, step->object, deletions, err);
}

static bool write_differences(const Step *step, Selection ids, const Results *before, bool sets_aside, Error *err) {
    AUTO(results) Results after = {0};
    TRY(work_out(step, ids, sets_aside, &after, err));
    AUTO(selection) Selection upserts = {NEW_ARRAY(uint32_t, ids.count)};
    AUTO(selection) Selection deletes = {NEW_ARRAY(uint32_t, ids.count)};
    for (uint32_t place = 0, old = 0, new = 0; place < ids.count; place++) {
        bool was = old < before->places.count && before->places.items[old] == place;
        bool is = new < after.places.count &&after.places.items[new] == place;
        if (is && !(was && is_same_row(step->view, before->rows, old, after.rows, new)))
            upserts.rows[upserts.count++] = new;
        if (was && !is) deletes.rows[deletes.count++] = old;
        old += was;
        new += is;
    }
    return write_rows(step, before->rows, deletes, true, err) && write_rows(step, after.rows, upserts, false, err);
}

/* ---- The follower ---- */

static bool apply(Change *change, const Object *object, FollowerState *state, const Object *table, const Delta *delta,
                  Error *err) {
    Groups *groups = (Groups *)state;
    AUTO(step) Step step = step_begin(change, object, groups);
    AUTO(batch_list) BatchList coming = {0};
    AUTO(batch_list) BatchList going = {0};
    TRY(feed(&step, delta->added, true, &coming, err));
    TRY(feed(&step, delta->displaced, false, &going, err) && feed(&step, delta->removed, false, &going, err));
    VEC_EACH (batch, &coming) touch(&step, (*batch)->columns[step.view->inputs.count]);
    VEC_EACH (batch, &going) touch(&step, (*batch)->columns[step.view->inputs.count]);
    Selection touched = {step.touched.items, step.touched.count};
    if (!touched.count) return true;
    AUTO(results) Results before = {0};
    TRY(work_out(&step, touched, false, &before, err));
    TRY(change_groups(&step, &coming, 1, err) && change_groups(&step, &going, -1, err));
    state->spoiled |= groups->groups.count > 2 * groups->live_count + EMPTY_GROUPS_TOLERATED;
    VEC_EACH (aggregate, &groups->aggregates) state->spoiled |= retractable_is_mostly_waste(*aggregate);
    return write_differences(&step, touched, &before, true, err);
}

static bool add_source_rows(void *context, const Batch *rows, Error *err) {
    AUTO(batch_list) BatchList inputs = {0};
    return feed(context, rows, false, &inputs, err) && change_groups(context, &inputs, 1, err);
}

static bool check_stored_rows(void *context, const Batch *rows, Error *err) {
    Step *step = context;
    AUTO(vec) VEC(Column *) keys = {0};
    VEC_EACH (column, &step->view->key_columns) VEC_PUSH(&keys, rows->columns[*column]);
    AUTO(column) Column *ids = NULL;
    TRY(number_groups(step->groups, keys.items, rows->rows, &ids, err));
    step->touched.count = 0;
    touch(step, ids);
    AUTO(results) Results stored = {.rows = batch_retain(rows)};
    for (uint32_t row = 0; row < rows->rows; row++) VEC_PUSH(&stored.places, row);
    return write_differences(step, (Selection){ids->data, ids->rows}, &stored, false, err);
}

static bool add_missing_rows(Step *step, Error *err) {
    const Groups *groups = step->groups;
    step->touched.count = 0;
    for (uint32_t id = 0; id < groups->groups.count; id++) {
        if (groups->groups.items[id].step != groups->step) VEC_PUSH(&step->touched, id);
        if (step->touched.count < 8 * BATCH_ROWS && id + 1 < groups->groups.count) continue;
        TRY(write_differences(step, (Selection){step->touched.items, step->touched.count}, &(Results){0}, false, err));
        step->touched.count = 0;
    }
    return true;
}

static bool build(Change *change, const Object *object, FollowerState **out, Error *err) {
    Groups *groups = NEW(Groups);
    *groups = (Groups){{.refs = 1, .destroy = destroy_groups, .empty = empty_groups},
                       catalog_retain(object->planning.catalog)};
    *out = &groups->state;
    AUTO(step) Step step = step_begin(change, object, groups);
    const Plan *grouping = step.view->grouping;
    AUTO(vec) VEC(const Type *) key_types = {0};
    VEC_EACH (key, &grouping->exprs) VEC_PUSH(&key_types, (*key)->type);
    groups->keys = key_table_new(key_types.items, key_types.count);
    VEC_EACH (call, &grouping->group.aggregates) {
        VEC_PUSH(&groups->aggregates, NULL);
        TRY(retractable_new(*call, &groups->aggregates.items[groups->aggregates.count - 1], err));
    }
    AUTO(column) Column *only_group = NULL; /* Without keys there is a row even for no input. */
    if (!key_types.count) TRY(number_groups(groups, NULL, 1, &only_group, err));

    const bool *fed_columns = step.view->follower.tables.items[0].columns;
    TRY(change_read_table(change, step.view->source, fed_columns, NULL, (BatchSink){add_source_rows, &step}, err));
    AUTO(memory) bool *all_columns = memset(table_inputs_of(object->table, NULL), true, object->table->declared_count);
    TRY(change_read_table(change, object, all_columns, NULL, (BatchSink){check_stored_rows, &step}, err));
    return add_missing_rows(&step, err);
}

const FollowerOps continuous_ops = {build, apply};
