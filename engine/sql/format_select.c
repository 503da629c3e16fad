/* SELECT as text, in ClickHouse's layout. */
#include "engine/sql/writer.h"

bool names_a_secret(Str setting) {
    const Str marks[] = {STR("password"), STR("secret")};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        for (size_t end = marks[i].size; end <= setting.size; end++)
            if (str_equal_ignoring_case(str_slice(setting, end - marks[i].size, end), marks[i])) return true;
    return false;
}

void write_setting_value(Writer *w, const AstSetting *setting) {
    if ((w->flags & FORMAT_HIDE_SECRETS) && names_a_secret(str_from(setting->name)))
        write_text(w, HIDDEN_SECRET);
    else
        format_literal(w->out, &setting->value);
}

void write_settings(Writer *w, const AstSettings *settings) {
    VEC_EACH (setting, settings) {
        if (setting != settings->items) write_text(w, ", ");
        format_name(w->out, setting->name);
        write_text(w, " = ");
        write_setting_value(w, setting);
    }
}

static void write_optional(Writer *w, const char *prefix, const AstExpr *expr) {
    if (!expr) return;
    write_text(w, prefix);
    write_operand(w, expr);
}

static void write_order(Writer *w, const AstOrder *order) {
    if (order->expr) write_expr(w, order->expr);
    write_text(w, order->expr ? "" : "ALL");
    write_text(w, order->descending ? " DESC" : " ASC");
    if (order->nulls_first) write_text(w, " NULLS FIRST");
    if (order->says_nulls_last) write_text(w, " NULLS LAST");
    if (order->with_fill) write_text(w, " WITH FILL");
    write_optional(w, " FROM ", order->fill_from);
    write_optional(w, " TO ", order->fill_to);
    write_optional(w, " STEP ", order->fill_step);
}

static void write_bound(Writer *w, const AstBound *bound) {
    static const char *const words[] = {[AST_BOUND_UNBOUNDED_PRECEDING] = "UNBOUNDED PRECEDING",
                                        [AST_BOUND_PRECEDING] = " PRECEDING",
                                        [AST_BOUND_CURRENT_ROW] = "CURRENT ROW",
                                        [AST_BOUND_FOLLOWING] = " FOLLOWING",
                                        [AST_BOUND_UNBOUNDED_FOLLOWING] = "UNBOUNDED FOLLOWING"};
    write_optional(w, "", bound->offset);
    write_text(w, words[bound->kind]);
}

void write_window(Writer *w, const AstWindow *window) {
    write_text(w, "(");
    size_t begin = w->out->size;
    if (window->base) format_name(w->out, window->base);
    if (window->partition_by.count) {
        write_text(w, w->out->size > begin ? " PARTITION BY " : "PARTITION BY ");
        write_exprs(w, &window->partition_by);
    }
    VEC_EACH (order, &window->order_by) {
        write_text(w, order != window->order_by.items ? ", " : w->out->size > begin ? " ORDER BY " : "ORDER BY ");
        write_order(w, order);
    }
    if (window->frame != AST_FRAME_DEFAULT) {
        buffer_printf(w->out, "%s%s BETWEEN ", w->out->size > begin ? " " : "",
                      window->frame == AST_FRAME_ROWS ? "ROWS" : "RANGE");
        write_bound(w, &window->start);
        write_text(w, " AND ");
        write_bound(w, &window->end);
    }
    write_text(w, ")");
}

void write_subquery(Writer *w, const AstQuery *query) {
    write_text(w, "(");
    w->indent++;
    write_break(w, "");
    write_query(w, query);
    w->indent--;
    write_break(w, "");
    write_text(w, ")");
}

/* A lone item stays on the line of its keyword, and several get a line each. Ends with end_item. */
static void begin_item(Writer *w, size_t item, size_t count) {
    if (item) write_text(w, ",");
    if (count > 1) {
        w->indent++;
        write_break(w, " ");
    } else {
        write_text(w, " ");
    }
}
static void end_item(Writer *w, size_t count) { w->indent -= count > 1; }

static void write_items(Writer *w, const AstExprList *list) {
    for (size_t i = 0; i < list->count; i++) {
        begin_item(w, i, list->count);
        write_expr(w, list->items[i]);
        end_item(w, list->count);
    }
}

static void begin_clause(Writer *w, const char *keyword) {
    write_break(w, " ");
    write_text(w, keyword);
}

static void write_condition(Writer *w, const char *keyword, const AstExpr *condition) {
    if (!condition) return;
    begin_clause(w, keyword);
    write_expr(w, condition);
}

static void write_table(Writer *w, const AstTable *table) {
    if (table->subquery) {
        write_break(w, " ");
        write_subquery(w, table->subquery);
    } else {
        write_text(w, " ");
        if (table->function) write_expr(w, table->function);
        if (table->table.name) format_table_name(w->out, &table->table);
    }
    if (table->alias) {
        write_text(w, " AS ");
        format_name(w->out, table->alias);
    }
    if (table->final) begin_clause(w, "FINAL");
    if (table->sample) begin_clause(w, "SAMPLE");
    write_optional(w, " ", table->sample);
    write_optional(w, " OFFSET ", table->sample_offset);
}

static void write_join(Writer *w, const AstJoin *join) {
    static const char *const strictnesses[] = {[AST_STRICT_ALL] = "",
                                               [AST_STRICT_ANY] = "ANY ",
                                               [AST_STRICT_SEMI] = "SEMI ",
                                               [AST_STRICT_ANTI] = "ANTI ",
                                               [AST_STRICT_ASOF] = "ASOF "};
    static const char *const kinds[] = {
        [AST_JOIN_INNER] = "INNER",          [AST_JOIN_LEFT] = "LEFT",   [AST_JOIN_RIGHT] = "RIGHT",
        [AST_JOIN_FULL] = "FULL OUTER",      [AST_JOIN_CROSS] = "CROSS", [AST_JOIN_ARRAY] = "ARRAY",
        [AST_JOIN_LEFT_ARRAY] = "LEFT ARRAY"};
    begin_clause(w, strictnesses[join->strictness]);
    buffer_printf(w->out, "%s JOIN", kinds[join->kind]);
    write_items(w, &join->arrays);
    if (join->table) write_table(w, join->table);
    write_optional(w, " ON ", join->on);
    if (!join->using.count) return;
    write_text(w, " USING (");
    write_exprs(w, &join->using);
    write_text(w, ")");
}

static void write_with(Writer *w, const AstQuery *query) {
    size_t count = query->with_queries.count + query->with.count;
    if (!count) return;
    write_text(w, "WITH");
    for (size_t i = 0; i < count; i++) {
        begin_item(w, i, count);
        if (i < query->with_queries.count) {
            format_name(w->out, query->with_queries.items[i].name);
            write_text(w, " AS ");
            write_subquery(w, query->with_queries.items[i].query);
        } else {
            write_expr(w, query->with.items[i - query->with_queries.count]);
        }
        end_item(w, count);
    }
    write_break(w, " ");
}

static void write_grouping_sets(Writer *w, const AstExprList *sets) {
    VEC_EACH (set, sets) {
        write_text(w, set == sets->items ? " GROUPING SETS ((" : "), (");
        write_exprs(w, &(*set)->args);
    }
    write_text(w, "))");
}

static void write_grouping(Writer *w, const AstQuery *query) {
    if (query->group_by_all || query->group_by.count)
        begin_clause(w, query->group_by_all ? "GROUP BY ALL" : "GROUP BY");
    (query->has_grouping_sets ? write_grouping_sets : write_items)(w, &query->group_by);
    w->indent++;
    if (query->with_rollup) begin_clause(w, "WITH ROLLUP");
    if (query->with_cube) begin_clause(w, "WITH CUBE");
    if (query->with_totals) begin_clause(w, "WITH TOTALS");
    w->indent--;
    write_condition(w, "HAVING ", query->having);
}

static void write_limit(Writer *w, const AstExpr *offset, const AstExpr *count) {
    if (count || offset) begin_clause(w, count ? "LIMIT" : "OFFSET");
    write_optional(w, " ", offset);
    write_optional(w, offset ? ", " : " ", count);
}

static void write_select(Writer *w, const AstQuery *query) {
    write_with(w, query);
    write_text(w, query->distinct ? "SELECT DISTINCT" : "SELECT");
    write_items(w, &query->columns);
    if (query->from) {
        begin_clause(w, "FROM");
        write_table(w, query->from);
    }
    VEC_EACH (join, &query->joins) write_join(w, join);
    write_condition(w, "PREWHERE ", query->prewhere);
    write_condition(w, "WHERE ", query->where);
    write_grouping(w, query);
    if (query->windows.count) begin_clause(w, "WINDOW ");
    VEC_EACH (named, &query->windows) {
        if (named != query->windows.items) write_text(w, ", ");
        format_name(w->out, named->name);
        write_text(w, " AS ");
        write_window(w, named->window);
    }
    write_condition(w, "QUALIFY ", query->qualify);
    if (query->order_by.count) begin_clause(w, "ORDER BY");
    for (size_t i = 0; i < query->order_by.count; i++) {
        begin_item(w, i, query->order_by.count);
        write_order(w, &query->order_by.items[i]);
        end_item(w, query->order_by.count);
    }
    write_limit(w, query->limit_by_offset, query->limit_by_count);
    if (query->limit_by.count) write_text(w, " BY");
    write_items(w, &query->limit_by);
    write_limit(w, query->offset, query->limit);
    if (query->settings.count) begin_clause(w, "SETTINGS ");
    write_settings(w, &query->settings);
}

void write_query(Writer *w, const AstQuery *query) {
    static const char *const operations[] = {[AST_UNION_ALL] = "UNION ALL",
                                             [AST_UNION_DISTINCT] = "UNION DISTINCT",
                                             [AST_INTERSECT] = "INTERSECT",
                                             [AST_EXCEPT] = "EXCEPT"};
    if (!query->operands.count) write_select(w, query);
    VEC_EACH (operand, &query->operands) {
        if (operand != query->operands.items) {
            begin_clause(w, operations[query->operation]);
            write_break(w, " ");
        }
        if ((*operand)->operands.count)
            write_subquery(w, *operand);
        else
            write_select(w, *operand);
    }
}

void format_query(Buffer *out, const AstQuery *query, FormatFlags flags) { write_query(&(Writer){out, flags}, query); }
