/* A filter becomes a tree of tests, each of which can rule granules out. `time >= X` is ruled out where the granule's
 * greatest time is less than X, and that comparison is run by the ordinary evaluator on the summary's columns. NULL and
 * NaN sort last and compare as false, so they never rule anything out. */
#include "engine/tables/prune.h"

#include "engine/columns/compare.h"
#include "engine/columns/sort.h"
#include "engine/functions/cast.h"
#include "engine/tables/bloom.h"
#include "engine/types/decimal.h"

typedef enum TestKind { TEST_ALL, TEST_ANY, TEST_BOUNDS, TEST_MEMBERS, TEST_BLOOM } TestKind;

/* The least and greatest of some values, as expressions over a batch of the two summary columns from `bounds` on. */
typedef struct Range {
    size_t bounds;
    const Expr *least, *greatest;
} Range;

/* A NULL test rules nothing out. */
typedef struct Test {
    TestKind kind;
    VEC(const struct Test *) children;
    Range range;
    const Expr *rules_out; /* Over the same batch as the range. */
    size_t bloom;
    const Column *members; /* Flat and sorted. */
} Test;

struct Pruner {
    const Planning *planning;
    const Table *table;
    const Exec *exec;
    const Test *test;
};

/* ---- From conditions to tests. What cannot be planned or evaluated is left for the rows themselves to report. ---- */

static Test *new_test(const Pruner *pruner, Test test) {
    return arena_copy(pruner->planning->arena, &test, sizeof test);
}

static const Test *combine(const Pruner *pruner, TestKind kind, const Test *a, const Test *b) {
    if (!a || !b) return kind == TEST_ANY ? NULL : a ? a : b;
    Test *test = a->kind == kind ? (Test *)a : new_test(pruner, (Test){kind});
    if (test != a) ARENA_PUSH(pruner->planning->arena, &test->children, a);
    ARENA_PUSH(pruner->planning->arena, &test->children, b);
    return test;
}

static const Summarised *find_summarised(const Table *table, const Expr *expr) {
    VEC_EACH (summarised, &table->summarised) {
        const Expr *known = summarised->expr;
        if (expr_equal(known, expr)) return summarised;
        if (known->kind == EXPR_INPUT && known->input >= table->declared_count &&
            expr_equal(table->columns.items[known->input].default_value, expr))
            return summarised;
    }
    return NULL;
}

static const Expr *evaluate_uniform(const Pruner *pruner, const Expr *expr) {
    if (expr->kind == EXPR_CONSTANT) return expr;
    if (!expr_is_uniform(expr)) return NULL;
    AUTO(batch) Batch *one_row = batch_new(pruner->table->columns.count, 1);
    AUTO(column) Column *value = NULL;
    Error ignored;
    if (!expr_eval(expr, pruner->exec, one_row, &value, &ignored)) return NULL;
    return expr_constant(pruner->planning->arena, value, 0);
}

/* Binds a function in the time zone of another call. */
static const Expr *call_like(const Pruner *pruner, const Call *model, const char *function, const Expr *const *args,
                             size_t count) {
    Settings settings = *pruner->planning->settings;
    settings.zone = model->zone;
    Planning planning = *pruner->planning;
    planning.settings = arena_copy(planning.arena, &settings, sizeof settings);
    const Expr *call;
    Error ignored;
    return expr_call(&planning, function, args, count, &call, &ignored) ? call : NULL;
}

static bool find_range(const Pruner *pruner, const Expr *expr, Range *out) {
    Arena *arena = pruner->planning->arena;
    const Summarised *summarised = find_summarised(pruner->table, expr);
    if (summarised && summarised->bounds != NOT_FOUND) {
        *out = (Range){summarised->bounds, expr_input(arena, 0, expr->type), expr_input(arena, 1, expr->type)};
        return true;
    }
    TRY(expr->kind == EXPR_CALL && expr->call->def->flags & FUNCTION_MONOTONIC && type_is_time(expr->args[0]->type));
    TRY(find_range(pruner, expr->args[0], out));
    const Expr **args = ARENA_ARRAY(arena, const Expr *, expr->arg_count);
    for (size_t i = 1; i < expr->arg_count; i++) TRY(args[i] = evaluate_uniform(pruner, expr->args[i]));
    args[0] = out->least;
    TRY(out->least = call_like(pruner, expr->call, expr->call->def->name, args, expr->arg_count));
    args = arena_copy(arena, (const void *)args, expr->arg_count * sizeof *args);
    args[0] = out->greatest;
    return (out->greatest = call_like(pruner, expr->call, expr->call->def->name, args, expr->arg_count));
}

static const Test *bloom_test(const Pruner *pruner, const Expr *subject, const Column *members, const TimeZone *zone) {
    const Summarised *summarised = find_summarised(pruner->table, subject);
    if (!summarised || summarised->bloom == NOT_FOUND) return NULL;
    const Type *type = subject->type->kind == TYPE_ARRAY ? subject->type->children[0] : subject->type;
    /* Equal values must have equal bytes. Text equals a FixedString whatever its padding, and decimals round. */
    bool is_exact = members->type->plain == type->plain || (type_is_integer(type) && type_is_integer(members->type)) ||
                    (members->type->kind == TYPE_STRING && type->layout != LAYOUT_STRING && type->kind != TYPE_DECIMAL);
    AUTO(column) Column *cast = NULL;
    Error ignored;
    if (!is_exact || !cast_column(members, type, CAST_PLAIN, zone, &cast, &ignored)) return NULL;
    members = column_give_to_arena(column_flatten(cast), pruner->planning->arena);
    return new_test(pruner, (Test){TEST_BLOOM, .bloom = summarised->bloom, .members = members});
}

static const Test *bounds_test(const Pruner *pruner, const Call *model, Range range, const Expr *bound,
                               const char *function, const Expr *value) {
    const Expr *rules_out = call_like(pruner, model, function, (const Expr *[]){bound, value}, 2);
    return rules_out ? new_test(pruner, (Test){TEST_BOUNDS, .range = range, .rules_out = rules_out}) : NULL;
}

/* A comparison is the set of outcomes for which it is true. */
typedef enum Outcomes { BELOW = 1, EQUAL = 2, ABOVE = 4, ALL_OUTCOMES = 7 } Outcomes;

static Outcomes outcomes_of(const char *function) {
    static const char *const names[ALL_OUTCOMES] = {
        [BELOW] = "less",    [BELOW | EQUAL] = "lessOrEquals",    [EQUAL] = "equals",
        [ABOVE] = "greater", [ABOVE | EQUAL] = "greaterOrEquals", [BELOW | ABOVE] = "notEquals"};
    for (Outcomes outcomes = BELOW; outcomes < ALL_OUTCOMES; outcomes++)
        if (!strcmp(names[outcomes], function)) return outcomes;
    return 0;
}

static const Test *comparison_test(const Pruner *pruner, const Expr *expr, Outcomes outcomes, bool wanted) {
    const Expr *subject = expr->args[0], *value = evaluate_uniform(pruner, expr->args[1]);
    if (!value) {
        subject = expr->args[1];
        value = evaluate_uniform(pruner, expr->args[0]);
        outcomes = (outcomes & EQUAL) | (outcomes & BELOW ? ABOVE : 0) | (outcomes & ABOVE ? BELOW : 0);
    }
    /* NaN makes a comparison false with no outcome at all, and a NULL inside a tuple upsets its order. */
    if (!value || subject->type->child_count ||
        (!wanted && (type_is_float(subject->type) || type_is_float(value->type))))
        return NULL;
    if (!wanted) outcomes ^= ALL_OUTCOMES;
    const Call *call = expr->call;
    const Test *test = outcomes == EQUAL ? bloom_test(pruner, subject, value->constant, call->zone) : NULL;
    Range range;
    if (!find_range(pruner, subject, &range)) return test;
    if (outcomes == (BELOW | ABOVE))
        return combine(pruner, TEST_ANY, bounds_test(pruner, call, range, range.least, "equals", value),
                       bounds_test(pruner, call, range, range.greatest, "equals", value));
    if (!(outcomes & ABOVE))
        test = combine(
            pruner, TEST_ALL, test,
            bounds_test(pruner, call, range, range.least, outcomes & EQUAL ? "greater" : "greaterOrEquals", value));
    if (!(outcomes & BELOW))
        test = combine(
            pruner, TEST_ALL, test,
            bounds_test(pruner, call, range, range.greatest, outcomes & EQUAL ? "less" : "lessOrEquals", value));
    return test;
}

static const Test *membership_test(const Pruner *pruner, const Expr *expr) {
    const Expr *subject = expr->args[0];
    Range range;
    bool has_range = find_range(pruner, subject, &range) && range.least->type->plain == subject->type->plain;
    if (subject->type->child_count || (!has_range && !find_summarised(pruner->table, subject))) return NULL;
    AUTO(column) Column *members = NULL;
    Error ignored;
    if (!expr_in_members(expr, pruner->exec, &members, &ignored) || !members) return NULL;
    const Test *bloom = bloom_test(pruner, subject, members, pruner->table->zone);
    if (!has_range) return bloom;
    AUTO(selection) Selection order = sort_rows(&(SortKey){members}, 1, members->rows);
    Column *sorted = column_give_to_arena(column_new(members->type), pruner->planning->arena);
    column_append_rows(sorted, members, order.rows, order.count);
    return combine(pruner, TEST_ALL, new_test(pruner, (Test){TEST_MEMBERS, .range = range, .members = sorted}), bloom);
}

/* A test that rules out granules in which `expr` is nowhere true or, if not `wanted`, nowhere false. */
static const Test *plan_test(const Pruner *pruner, const Expr *expr, bool wanted) {
    if (expr->kind == EXPR_IN) return wanted ? membership_test(pruner, expr) : NULL;
    if (expr->kind != EXPR_CALL) return NULL;
    const char *function = expr->call->def->name;
    if (!strcmp(function, "not")) return plan_test(pruner, expr->args[0], !wanted);
    if (!strcmp(function, "and") || !strcmp(function, "or")) {
        TestKind kind = !strcmp(function, "and") == wanted ? TEST_ALL : TEST_ANY;
        const Test *test = plan_test(pruner, expr->args[0], wanted);
        for (size_t i = 1; i < expr->arg_count; i++)
            test = combine(pruner, kind, test, plan_test(pruner, expr->args[i], wanted));
        return test;
    }
    if (wanted && !strcmp(function, "has") && expr->args[0]->type->kind == TYPE_ARRAY) {
        const Expr *element = evaluate_uniform(pruner, expr->args[1]);
        return element ? bloom_test(pruner, expr->args[0], element->constant, expr->call->zone) : NULL;
    }
    return outcomes_of(function) ? comparison_test(pruner, expr, outcomes_of(function), wanted) : NULL;
}

const Pruner *pruner_new(const Planning *planning, const Table *table, const Conditions *conditions, const Exec *exec) {
    Pruner *pruner = ARENA_NEW(planning->arena, Pruner);
    *pruner = (Pruner){planning, table, exec};
    VEC_EACH (condition, conditions)
        pruner->test = combine(pruner, TEST_ALL, pruner->test, plan_test(pruner, *condition, true));
    return pruner;
}

/* ---- Running the tests. Each clears the flags of the granules that it rules out. ---- */

static int64_t seconds_at(const Column *times, size_t row) {
    const int64_t day_seconds = 86400;
    const Column *flat = column_resolve(times, &row);
    int64_t value = column_integer(flat, row);
    return type_is_date(flat->type) ? value * day_seconds : value / (int64_t)powers_of_ten[flat->type->scale];
}

/* Date and DateTime wrap around at their ends, so a function keeps the order only of times that are well within them.
 */
static bool is_in_order(const Pruner *pruner, const TablePart *part, Range range, size_t granule) {
    const int64_t start_of_1971 = 31536000, start_of_2105 = 4260211200;
    if (range.least->kind == EXPR_INPUT) return true;
    return seconds_at(table_part_summary(pruner->table, part, range.bounds), granule) >= start_of_1971 &&
           seconds_at(table_part_summary(pruner->table, part, range.bounds + 1), granule) < start_of_2105;
}

static Column *evaluate_on_bounds(const Pruner *pruner, const TablePart *part, Range range, const Expr *expr) {
    AUTO(batch) Batch *bounds = batch_new(2, part->part->granule_count);
    for (size_t i = 0; i < 2; i++) {
        const Column *column = table_part_summary(pruner->table, part, range.bounds + i);
        if (!column) return NULL;
        bounds->columns[i] = column_retype(column, pruner->table->summary.items[range.bounds].type);
    }
    Column *values;
    Error ignored;
    return expr_eval(expr, pruner->exec, bounds, &values, &ignored) ? values : NULL;
}

static void test_bounds(const Pruner *pruner, const Test *test, const TablePart *part, uint8_t *chosen) {
    AUTO(column) Column *verdicts = evaluate_on_bounds(pruner, part, test->range, test->rules_out);
    AUTO(selection) Selection ruled_out = verdicts ? selection_where(verdicts) : (Selection){0};
    for (size_t i = 0; i < ruled_out.count; i++)
        if (is_in_order(pruner, part, test->range, ruled_out.rows[i])) chosen[ruled_out.rows[i]] = 0;
}

static void test_members(const Pruner *pruner, const Test *test, const TablePart *part, uint8_t *chosen) {
    AUTO(column) Column *least = evaluate_on_bounds(pruner, part, test->range, test->range.least);
    AUTO(column) Column *greatest = evaluate_on_bounds(pruner, part, test->range, test->range.greatest);
    for (size_t granule = 0; least && greatest && granule < least->rows; granule++) {
        if (!chosen[granule] || !is_in_order(pruner, part, test->range, granule)) continue;
        size_t low = 0, high = test->members->rows;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (column_compare(test->members, middle, least, granule) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        chosen[granule] = low < test->members->rows && column_compare(test->members, low, greatest, granule) <= 0;
    }
}

static void test_bloom(const Pruner *pruner, const Test *test, const TablePart *part, uint8_t *chosen) {
    const Column *filters = table_part_summary(pruner->table, part, test->bloom);
    for (size_t granule = 0; filters && granule < filters->rows; granule++) {
        size_t row = granule, member = 0;
        const Column *flat = column_resolve(filters, &row);
        if (!chosen[granule]) continue;
        while (member < test->members->rows && !bloom_may_hold(column_string(flat, row), test->members, member))
            member++;
        chosen[granule] = member < test->members->rows;
    }
}

static void run_test(const Pruner *pruner, const Test *test, const TablePart *part, uint8_t *chosen) {
    size_t granules = part->part->granule_count;
    if (!memchr(chosen, 1, granules)) return;
    switch (test->kind) {
    case TEST_BOUNDS: test_bounds(pruner, test, part, chosen); break;
    case TEST_MEMBERS: test_members(pruner, test, part, chosen); break;
    case TEST_BLOOM: test_bloom(pruner, test, part, chosen); break;
    case TEST_ALL:
        VEC_EACH (child, &test->children) run_test(pruner, *child, part, chosen);
        break;
    case TEST_ANY: {
        AUTO(memory) uint8_t *by_any = NEW_ZEROED_ARRAY(uint8_t, granules);
        AUTO(memory) uint8_t *by_one = NEW_ARRAY(uint8_t, granules);
        VEC_EACH (child, &test->children) {
            run_test(pruner, *child, part, memcpy(by_one, chosen, granules));
            for (size_t i = 0; i < granules; i++) by_any[i] |= by_one[i];
        }
        memcpy(chosen, by_any, granules);
    }
    }
}

uint8_t *pruner_choose(const Pruner *pruner, const TablePart *part) {
    size_t granules = part->part->granule_count;
    uint8_t *chosen = memset(NEW_ARRAY(uint8_t, granules), table_part_live_rows(part) > 0, granules);
    if (pruner->test && !table_part_is_fresh(part)) run_test(pruner, pruner->test, part, chosen);
    return chosen;
}
