/* EXPLAIN: one line for each node, indented under the node that reads it. */
#include "engine/query/operator.h"
#include "engine/types/print.h"

#include <inttypes.h>

enum { INDENT = 2, LINE_BYTES_MAX = 1000 };

typedef struct Explaining {
    const Exec *exec;
    const TimeZone *zone;
    bool indexes;
    Buffer *out;
    size_t line_start;
} Explaining;

static const char *node_name(const Expr *expr) {
    switch (expr->kind) {
    case EXPR_CALL: return expr->call->def->name;
    case EXPR_AGGREGATE: return expr->aggregate->name;
    case EXPR_WINDOW: return expr->window->name;
    case EXPR_IN: return expr->negated ? "notIn" : "in";
    case EXPR_LAMBDA: return "lambda";
    case EXPR_FOLD: return "arrayFold";
    default: return "subquery";
    }
}

static void write_exprs(Explaining *e, const Expr *const *exprs, size_t count, const Schema *inputs);

static void write_expr(Explaining *e, const Expr *expr, const Schema *inputs) {
    if (expr->kind == EXPR_CONSTANT) {
        print_quoted_value(e->out, expr->constant, 0, e->zone);
    } else if (expr->kind == EXPR_PARAMETER) {
        buffer_printf(e->out, "x%zu", expr->input + 1);
    } else if (expr->kind != EXPR_INPUT) {
        buffer_printf(e->out, "%s(", node_name(expr));
        write_exprs(e, expr->args, expr->arg_count, inputs);
        buffer_append_text(e->out, expr->kind != EXPR_IN ? ")" : expr->set ? ", list)" : ", subquery)");
    } else if (*inputs->items[expr->input].name) {
        print_escaped(e->out, str_from(inputs->items[expr->input].name));
    } else {
        buffer_printf(e->out, "#%zu", expr->input + 1);
    }
}

static void write_exprs(Explaining *e, const Expr *const *exprs, size_t count, const Schema *inputs) {
    const char *separator = "";
    for (size_t i = 0; i < count; i++) {
        if (!exprs[i]) continue;
        buffer_append_text(e->out, separator);
        separator = ", ";
        if (e->out->size - e->line_start > LINE_BYTES_MAX) {
            buffer_append_text(e->out, "...");
            return;
        }
        write_expr(e, exprs[i], inputs);
    }
}

static void start_line(Explaining *e, size_t depth, const char *text) {
    e->line_start = e->out->size;
    buffer_printf(e->out, "%*s%s", (int)(depth * INDENT), "", text);
}

static void write_detail(Explaining *e, size_t depth, const char *label, const Expr *const *exprs, size_t count,
                         const Schema *inputs) {
    if (!count) return;
    start_line(e, depth, label);
    write_exprs(e, exprs, count, inputs);
    buffer_append_char(e->out, '\n');
}

static void write_title(Explaining *e, const Plan *plan, size_t depth) {
    static const char *const titles[] = {
        [PLAN_SCAN] = "Read",
        [PLAN_FED] = "ReadBatch",
        [PLAN_NUMBERS] = "Numbers",
        [PLAN_VALUES] = "Values",
        [PLAN_FILTER] = "Filter",
        [PLAN_PROJECT] = "Expression",
        [PLAN_ARRAY_JOIN] = "ArrayJoin",
        [PLAN_AGGREGATE] = "Aggregating",
        [PLAN_WINDOW] = "Window",
        [PLAN_SORT] = "Sorting",
        [PLAN_FILL] = "Filling",
        [PLAN_LIMIT] = "Limit",
        [PLAN_LIMIT_BY] = "LimitBy",
        [PLAN_UNION] = "Union",
        [PLAN_INTERSECT] = "Intersect",
        [PLAN_EXCEPT] = "Except",
        [PLAN_JOIN] = "Join",
    };
    static const char *const kinds[] = {"INNER", "LEFT", "RIGHT", "FULL"}, *const strictness[] = {"ALL", "ANY", "SEMI",
                                                                                                  "ANTI", "ASOF"};
    start_line(e, depth, titles[plan->kind]);
    const Relation *relation = plan->scan.relation;
    if (relation)
        buffer_printf(e->out, " %s.%s%s", relation->database, relation->name, plan->scan.request.final ? " FINAL" : "");
    if (plan->kind == PLAN_JOIN)
        buffer_printf(e->out, " %s %s", kinds[plan->join.kind], strictness[plan->join.strictness]);
    VEC_EACH (key, &plan->order) {
        buffer_append_text(e->out, key == plan->order.items ? " by " : ", ");
        write_expr(e, &(Expr){EXPR_INPUT, .input = key->column}, &plan->schema);
        if (key->descending) buffer_append_text(e->out, " DESC");
    }
    if (plan->limit.count != NO_LIMIT) buffer_printf(e->out, " (first %" PRIu64 ")", plan->limit.count);
    if (plan->limit.offset) buffer_printf(e->out, " (after %" PRIu64 ")", plan->limit.offset);
    buffer_append_char(e->out, '\n');
}

static bool write_scan(Explaining *e, const Plan *plan, size_t depth, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    ExprList columns = plan_columns(arena, plan);
    size_t count = 0;
    for (size_t i = 0; i < columns.count; i++)
        if (plan->needed[i]) columns.items[count++] = columns.items[i];
    write_detail(e, depth, "Columns: ", columns.items, count, &plan->schema);
    const Expr *filter = plan->scan.request.filter;
    write_detail(e, depth, "Condition: ", &filter, filter != NULL, &plan->schema);
    if (!e->indexes || plan->kind != PLAN_SCAN) return true;
    AUTO(scan) Scan *scan = NULL;
    TRY(plan_open(plan, e->exec, &scan, err));
    start_line(e, depth, "Parts: ");
    buffer_printf(e->out, "%zu/%zu\n", scan->chosen.parts, scan->chosen.parts_total);
    start_line(e, depth, "Granules: ");
    buffer_printf(e->out, "%zu/%zu\n", scan->chosen.granules, scan->chosen.granules_total);
    return true;
}

static bool write_plan(Explaining *e, const Plan *plan, size_t depth, Error *err) {
    write_title(e, plan, depth);
    if (!plan->inputs.count) return !plan->scan.relation || write_scan(e, plan, depth, err);
    const Schema *inputs = &plan_input(plan)->schema;
    const Join *join = &plan->join;
    const Expr *condition = plan->kind == PLAN_JOIN ? join->residual : plan->condition;
    bool has_keys = plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_LIMIT_BY;
    write_detail(e, depth, has_keys ? "Keys: " : "Columns: ", plan->exprs.items, plan->exprs.count, inputs);
    write_detail(e, depth, "Aggregates: ", plan->group.aggregates.items, plan->group.aggregates.count, inputs);
    write_detail(e, depth, "Left keys: ", join->left_keys.items, join->left_keys.count, inputs);
    write_detail(e, depth, "Right keys: ", join->right_keys.items, join->right_keys.count,
                 &plan->inputs.items[plan->inputs.count - 1]->schema);
    write_detail(e, depth, "Condition: ", &condition, condition != NULL, &plan->schema);
    VEC_EACH (input, &plan->inputs) TRY(write_plan(e, *input, depth + 1, err));
    return true;
}

bool query_explain(const Query *query, const Exec *exec, bool indexes, Buffer *out, Error *err) {
    AUTO(run_state) RunState *run = run_state_new();
    Exec own = *exec;
    own.run = run;
    return write_plan(&(Explaining){&own, query->settings->zone, indexes, out}, query->root, 0, err);
}
