#include "engine/views/follower.h"

#include "engine/catalog/change_state.h"
#include "engine/query/expr_internal.h"

static FollowerState *edit_state(Change *change, const Object *object) {
    FollowerState *state = snapshot_data(change->draft, object)->follower_state;
    VEC_EACH (known, &change->follower_states)
        if (*known == state) return state;
    ref_retain(&state->refs);
    ARENA_PUSH(change->arena, &change->follower_states, state);
    return state;
}

bool follower_rebuild(Change *change, const Object *object, Error *err) {
    /* Snapshots keep the old one alive. If both do not fit, failing empties it, and the next try has room. */
    if (snapshot_data(change->draft, object)->follower_state) edit_state(change, object);
    follower_state_release(&snapshot_edit_data(change->draft, object)->follower_state);
    AUTO(follower_state) FollowerState *state = NULL;
    TRY(object->follower->ops->build(change, object, &state, err) ||
        WITH_CONTEXT(err, "building %s", excerpt(str_from(object->name)).text));
    change->resyncing = NULL;
    state->plan_hash = object->follower->plan_hash;
    snapshot_edit_data(change->draft, object)->follower_state = TAKE(state);
    return true;
}

static bool prepare(Change *change, const Object *object, Error *err) {
    const FollowerState *state = snapshot_data(change->draft, object)->follower_state;
    return (state && !state->spoiled && state->plan_hash == object->follower->plan_hash) ||
           follower_rebuild(change, object, err);
}

bool followers_prepare(Change *change, const Object *table, Error *err) {
    VEC_EACH (object, &table->followers) TRY(prepare(change, *object, err));
    return true;
}

bool follower_edit_state(Change *change, const Object *object, FollowerState **out, Error *err) {
    TRY(prepare(change, object, err));
    *out = edit_state(change, object);
    return true;
}

bool followers_apply(Change *change, const Object *table, const Delta *delta, Error *err) {
    VEC_EACH (object, &table->followers)
        TRY((*object)->follower->ops->apply(change, *object, edit_state(change, *object), table, delta, err));
    return true;
}

bool followers_resync(Change *change, const Object *table, Error *err) {
    VEC_EACH (object, &table->followers) {
        change->resyncing = table;
        TRY(follower_rebuild(change, *object, err));
    }
    return true;
}

bool exec_read_table(const Exec *exec, const Object *table, ScanRequest request, BatchSink sink, Error *err) {
    request.settings = table->planning.settings;
    AUTO(scan) Scan *scan = NULL;
    TRY(table->relation.scan(&table->relation, &request, exec, &scan, err));
    for (size_t lane = 0; lane < scan->lane_count;) {
        AUTO(batch) Batch *rows = NULL;
        TRY(scan->next(scan, lane, &rows, err));
        if (rows) TRY(sink.take(sink.context, rows, err));
        lane += !rows;
    }
    return true;
}

bool change_read_table(Change *change, const Object *table, const bool *columns, const Expr *filter, BatchSink sink,
                       Error *err) {
    Exec exec = change->exec;
    exec.snapshot = change->draft;
    return exec_read_table(&exec, table, (ScanRequest){columns, filter}, sink, err);
}

static void release_set(void *set) { key_table_release((KeyTable **)&set); }

bool key_is_among(Arena *arena, const Table *table, size_t key, const Batch *rows, const Expr **out, Error *err) {
    const TableColumn *column = &table->columns.items[key];
    *out = NULL;
    if (column->type->nullable || column->type->child_count || type_is_float(column->type)) return true;
    KeyTable *set = set_new(column->type);
    arena_defer(arena, release_set, set);
    AUTO(batch) Batch *values = batch_new(1, rows->rows);
    values->columns[0] = column_retain(rows->columns[key]);
    TRY(set_add(set, values, err));
    const Expr *subject = key < table->declared_count ? expr_input(arena, key, column->type) : column->default_value;
    *out = expr_make(arena, (Expr){EXPR_IN, type_of(TYPE_UINT8), &subject, 1, .set = set});
    return true;
}

bool read_rows_near_keys(Change *change, const Object *object, const Batch *rows, Batch **out, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    Planning planning = object->planning;
    planning.arena = arena;
    ExprList conditions = {0};
    VEC_EACH (key, &object->table->order_by) {
        const Expr *condition;
        TRY(key_is_among(arena, object->table, *key, rows, &condition, err));
        if (condition) ARENA_PUSH(arena, &conditions, condition);
    }
    const Expr *filter;
    TRY(expr_conjunction(&planning, &conditions, &filter, err));
    AUTO(batch_list) BatchList found = {0};
    TRY(change_read_table(change, object, object->followed, filter, sink_into_list(&found), err));
    *out = found.count ? batch_concat(found.items, found.count) : NULL;
    return true;
}
