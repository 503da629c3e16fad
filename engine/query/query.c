#include "engine/query/memo.h"
#include "engine/query/operator.h"
#include "engine/query/scope.h"

static const bool *fed_columns(Arena *arena, const Planner *planner) {
    bool *columns = ARENA_ARRAY(arena, bool, planner->fed.items[0]->schema.count);
    VEC_EACH (fed, &planner->fed)
        for (size_t i = 0; i < (*fed)->schema.count; i++) columns[i] |= (*fed)->needed[i];
    return columns;
}

static bool plan_root(const Planning *planning, const AstQuery *ast, bool feeding, const Query **out, Error *err) {
    Arena *arena = planning->arena;
    Planner planner = {.root = ast, .feeding = feeding};
    /* A SETTINGS clause after a set operation belongs to its last SELECT. */
    while (planner.root->operands.count) planner.root = planner.root->operands.items[planner.root->operands.count - 1];
    Scope scope = {&planner, *planning};
    scope.planning.settings = arena_copy(arena, planning->settings, sizeof(Settings));
    Plan *root;
    TRY(plan_query(&scope, ast, &root, err));
    if (feeding && !planner.fed.count)
        return FAIL_AT(err, ast->position, ERR_INCORRECT_QUERY, "a materialized view must select from a table");
    root = plan_limit_setting(&(Planning){arena, .settings = planner.root_settings}, root);
    plan_prune(arena, root);
    Query query = {root, planner.root_settings, feeding ? planner.fed.items[0]->scan.relation : NULL,
                   feeding ? fed_columns(arena, &planner) : NULL, feeding ? memo_new(arena) : NULL};
    *out = arena_copy(arena, &query, sizeof query);
    return true;
}

bool query_plan(const Planning *planning, const AstQuery *ast, const Query **out, Error *err) {
    return plan_root(planning, ast, false, out, err);
}

bool query_plan_fed(const Planning *planning, const AstQuery *ast, const Query **out, Error *err) {
    return plan_root(planning, ast, true, out, err);
}

const Schema *query_schema(const Query *query) { return &query->root->schema; }
const Settings *query_settings(const Query *query) { return query->settings; }
const Relation *query_fed_relation(const Query *query) { return query->fed_relation; }
const bool *query_fed_columns(const Query *query) { return query->fed_columns; }

/* The host's workers, seen as fewer. */
typedef struct FewerWorkers {
    Workers workers;
    Workers *all;
} FewerWorkers;

static void enlist_fewer(Workers *workers, size_t helpers, void (*body)(void *context), void *context) {
    Workers *all = ((FewerWorkers *)workers)->all;
    all->enlist(all, helpers, body, context);
}

bool query_run_fed(const Query *query, const Exec *exec, const Batch *fed, BatchSink sink, Error *err) {
    RunState run = {fed, MUTEX_INIT, .memo = query->memo};
    FewerWorkers fewer = {{query->settings->max_threads, enlist_fewer}, exec->workers};
    Exec own = *exec;
    own.run = &run;
    if (fewer.workers.count && fewer.workers.count < workers_count(exec->workers)) own.workers = &fewer.workers;
    bool ok = plan_drain(query->root, &own, sink, err);
    run_state_clear(&run);
    return ok;
}

bool query_run(const Query *query, const Exec *exec, BatchSink sink, Error *err) {
    ASSERT(!query->fed_relation);
    return query_run_fed(query, exec, NULL, sink, err);
}
