/* SELECT, with its windows and set operations. */
#include "engine/sql/grammar.h"

bool parser_at_query(const Parser *p) { return parser_at(p, "SELECT") || parser_at(p, "WITH"); }

/* The like of {'t': 'x = 1'}, which is kept as text. */
static bool parse_map_setting(Parser *p, Literal *value) {
    Token first = parser_after(p, p->token);
    if (!parser_at(p, "{") || (first.kind != TOKEN_STRING && !token_is(&first, STR("}")))) return false;
    size_t begin = p->token.begin;
    while (!p->failed && p->token.kind != TOKEN_END && !parser_at(p, "}")) parser_advance(p);
    parser_expect(p, "}");
    Str written = p->failed ? STR("") : str_slice(p->script->text, begin, p->previous.end);
    *value = (Literal){LITERAL_STRING, .text = {arena_text(p->arena, written), written.size}};
    return true;
}

void parser_settings(Parser *p, AstSettings *settings) {
    do {
        AstSetting setting = {.position = parser_position(p), .value = {LITERAL_BOOL, .unsigned_value = 1}};
        setting.name = parser_name(p, "a setting's name");
        if ((setting.is_default = parser_accept(p, "= DEFAULT"))) {
            setting.value = (Literal){LITERAL_STRING, .text = STR("DEFAULT")};
        } else if (parser_accept(p, "=") && !parse_map_setting(p, &setting.value)) {
            size_t begin = p->token.begin;
            bool is_parameter = parser_at(p, "{");
            AstExpr *value = parser_primary(p);
            if (is_parameter && value->kind == AST_CALL) value = value->args.items[0];
            if (value->kind == AST_LITERAL) {
                setting.value = value->literal;
            } else if (value->as_operator && !p->failed) { /* An array or a tuple, for a query parameter. */
                Str written = str_slice(p->script->text, begin, p->previous.end);
                setting.value = (Literal){LITERAL_STRING, .text = {arena_text(p->arena, written), written.size}};
            } else {
                parser_fail(p, (int64_t)begin, ERR_SYNTAX_ERROR, "a setting takes a number or a string in quotes");
            }
        }
        ARENA_PUSH(p->arena, settings, setting);
    } while (parser_accept(p, ","));
}

static AstOrder parse_direction(Parser *p, AstExpr *expr) {
    AstOrder order = {.expr = expr, .descending = parser_accept(p, "DESC") || parser_accept(p, "DESCENDING")};
    if (!order.descending && !parser_accept(p, "ASC")) parser_accept(p, "ASCENDING");
    order.nulls_first = parser_accept(p, "NULLS FIRST");
    order.says_nulls_last = !order.nulls_first && parser_accept(p, "NULLS LAST");
    parser_refuse(p, "COLLATE", "strings sort by their bytes; order by lower(x) to ignore case");
    return order;
}

static void parse_order_list(Parser *p, AstOrderList *list) {
    do {
        AstOrder order = parse_direction(p, parser_aliased_expr(p));
        if ((order.with_fill = parser_accept(p, "WITH FILL"))) {
            if (parser_accept(p, "FROM")) order.fill_from = parser_expr(p);
            if (parser_accept(p, "TO")) order.fill_to = parser_expr(p);
            if (parser_accept(p, "STEP")) order.fill_step = parser_expr(p);
            parser_refuse(p, "STALENESS", "bound the filling with TO");
        }
        ARENA_PUSH(p->arena, list, order);
    } while (parser_accept(p, ","));
    parser_refuse(p, "INTERPOLATE", "carry values forward with a window function in an outer query");
}

static AstBound parse_bound(Parser *p) {
    if (parser_accept(p, "UNBOUNDED PRECEDING")) return (AstBound){AST_BOUND_UNBOUNDED_PRECEDING};
    if (parser_accept(p, "UNBOUNDED FOLLOWING")) return (AstBound){AST_BOUND_UNBOUNDED_FOLLOWING};
    if (parser_accept(p, "CURRENT ROW")) return (AstBound){AST_BOUND_CURRENT_ROW};
    AstExpr *offset = parser_expr(p);
    if (parser_accept(p, "FOLLOWING")) return (AstBound){AST_BOUND_FOLLOWING, offset};
    parser_expect(p, "PRECEDING");
    return (AstBound){AST_BOUND_PRECEDING, offset};
}

AstWindow *parser_window(Parser *p) {
    AstWindow *window = ARENA_NEW(p->arena, AstWindow);
    parser_expect(p, "(");
    if (parser_at_name(p) && !token_is_any(&p->token, "PARTITION ORDER ROWS RANGE GROUPS"))
        window->base = parser_name(p, "a window's name");
    if (parser_accept(p, "PARTITION BY")) parser_expr_list(p, &window->partition_by);
    if (parser_accept(p, "ORDER BY")) parse_order_list(p, &window->order_by);
    parser_refuse(p, "GROUPS", "use a ROWS or a RANGE frame");
    window->frame = parser_accept(p, "ROWS")    ? AST_FRAME_ROWS
                    : parser_accept(p, "RANGE") ? AST_FRAME_RANGE
                                                : AST_FRAME_DEFAULT;
    if (window->frame != AST_FRAME_DEFAULT) {
        bool between = parser_accept(p, "BETWEEN");
        window->start = parse_bound(p);
        if (between) parser_expect(p, "AND");
        window->end = between ? parse_bound(p) : (AstBound){AST_BOUND_CURRENT_ROW};
    }
    parser_expect(p, ")");
    return window;
}

static AstQuery *parse_parenthesised_query(Parser *p) {
    parser_expect(p, "(");
    AstQuery *query = parser_query(p);
    parser_expect(p, ")");
    return query;
}

static bool at_named_query(const Parser *p) {
    Token as = parser_after(p, p->token), open = parser_after(p, as);
    if (token_is(&open, STR("MATERIALIZED"))) open = parser_after(p, open);
    return parser_at_name(p) && token_is(&as, STR("AS")) && token_is(&open, STR("("));
}

static void parse_with(Parser *p, AstQuery *query) {
    parser_refuse(p, "RECURSIVE", "write the steps out, or generate them with numbers()");
    do {
        if (!at_named_query(p)) {
            ARENA_PUSH(p->arena, &query->with, parser_aliased_expr(p));
            continue;
        }
        const char *name = parser_name(p, "a name");
        parser_expect(p, "AS");
        parser_refuse(p, "MATERIALIZED", "leave it out");
        ARENA_PUSH(p->arena, &query->with_queries, (AstNamedQuery){name, parse_parenthesised_query(p)});
    } while (parser_accept(p, ",") && !parser_at(p, "SELECT"));
}

/* A comma may trail the last column, but a column may also be named `from`. */
static bool at_from_clause(const Parser *p) {
    Token next = parser_after(p, p->token);
    return parser_at(p, "FROM") && !token_is_any(&next, "FROM AS IN IS") &&
           (next.kind != TOKEN_SYMBOL || token_is_any(&next, "( {")) && next.kind != TOKEN_END;
}

static void parse_columns(Parser *p, AstExprList *columns) {
    if (at_from_clause(p)) parser_expected(p, "an expression");
    do {
        AstExpr *column = parser_expr(p);
        const char *alias = parser_alias(p, true);
        if (alias) column->alias = alias;
        ARENA_PUSH(p->arena, columns, column);
    } while (parser_accept(p, ",") && !at_from_clause(p));
}

static AstTable *parse_table(Parser *p) {
    AstTable *table = ARENA_NEW(p->arena, AstTable);
    table->position = parser_position(p);
    Token next = parser_after(p, p->token);
    if (parser_at(p, "("))
        table->subquery = parse_parenthesised_query(p);
    else if (parser_at_name(p) && token_is(&next, STR("(")))
        table->function = parser_primary(p);
    else
        table->table = parser_table_name(p);
    if (table->function && table->function->kind != AST_CALL)
        parser_fail(p, table->position, ERR_SYNTAX_ERROR, "expected a table, a subquery or a table function");
    table->alias = parser_alias(p, true);
    table->final = parser_accept(p, "FINAL");
    if (parser_accept(p, "SAMPLE")) {
        table->sample = parser_operand(p, BINDS_SUM);
        if (parser_accept(p, "OFFSET")) table->sample_offset = parser_operand(p, BINDS_SUM);
    }
    return table;
}

static bool accept_strictness(Parser *p, AstJoin *join) {
    static const char *const words[] = {[AST_STRICT_ALL] = "ALL",
                                        [AST_STRICT_ANY] = "ANY",
                                        [AST_STRICT_SEMI] = "SEMI",
                                        [AST_STRICT_ANTI] = "ANTI",
                                        [AST_STRICT_ASOF] = "ASOF"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!parser_accept(p, words[i])) continue;
        join->strictness = (AstStrictness)i;
        return true;
    }
    return false;
}

static bool accept_join_kind(Parser *p, AstJoin *join) {
    static const char *const words[] = {[AST_JOIN_INNER] = "INNER",
                                        [AST_JOIN_LEFT] = "LEFT",
                                        [AST_JOIN_RIGHT] = "RIGHT",
                                        [AST_JOIN_FULL] = "FULL",
                                        [AST_JOIN_CROSS] = "CROSS"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!parser_accept(p, words[i])) continue;
        join->kind = (AstJoinKind)i;
        return true;
    }
    return false;
}

/* Reads the words up to and including JOIN, if a join starts here. */
static bool accept_join_words(Parser *p, AstJoin *join) {
    parser_refuse(p, "NATURAL", "name the columns with USING");
    parser_refuse(p, "PASTE", "join on row_number() OVER ()");
    size_t begin = p->token.begin;
    parser_accept(p, "GLOBAL");
    bool has_strictness = accept_strictness(p, join), has_kind = accept_join_kind(p, join);
    parser_accept(p, "OUTER");
    if (!has_strictness) accept_strictness(p, join);
    parser_accept(p, "OUTER");
    if (!has_kind && (join->strictness == AST_STRICT_SEMI || join->strictness == AST_STRICT_ANTI))
        join->kind = AST_JOIN_LEFT;
    if (p->token.begin == begin) return parser_accept(p, "JOIN");
    parser_expect(p, "JOIN");
    return true;
}

static void parse_join_condition(Parser *p, AstJoin *join) {
    if (parser_accept(p, "ON"))
        join->on = parser_aliased_expr(p);
    else if (parser_accept(p, "USING ("))
        parser_expr_list_to(p, &join->using, ")");
    else if (parser_accept(p, "USING"))
        parser_expr_list(p, &join->using);
    if (!join->on && !join->using.count) parser_expected(p, "the join's ON or USING");
}

static void parse_joins(Parser *p, AstQuery *query) {
    for (;;) {
        AstJoin join = {.position = parser_position(p)};
        bool left_array = parser_accept(p, "LEFT ARRAY JOIN");
        if (left_array || parser_accept(p, "ARRAY JOIN") || parser_accept(p, "INNER ARRAY JOIN")) {
            join.kind = left_array ? AST_JOIN_LEFT_ARRAY : AST_JOIN_ARRAY;
            parse_columns(p, &join.arrays);
        } else if (parser_accept(p, ",")) {
            join.kind = AST_JOIN_CROSS;
            join.table = parse_table(p);
        } else if (accept_join_words(p, &join)) {
            join.table = parse_table(p);
            if (join.kind != AST_JOIN_CROSS) parse_join_condition(p, &join);
        } else {
            return;
        }
        parser_add_level(p);
        ARENA_PUSH(p->arena, &query->joins, join);
    }
}

static void parse_grouping_sets(Parser *p, AstQuery *query) {
    query->has_grouping_sets = true;
    do {
        AstExpr *set = parser_call(p, parser_position(p), "tuple", NULL, 0);
        if (parser_accept(p, "("))
            parser_expr_list_to(p, &set->args, ")");
        else
            ARENA_PUSH(p->arena, &set->args, parser_aliased_expr(p));
        ARENA_PUSH(p->arena, &query->group_by, set);
    } while (parser_accept(p, ","));
    parser_expect(p, ")");
}

static void parse_group_by(Parser *p, AstQuery *query) {
    if (parser_accept(p, "GROUP BY GROUPING SETS (")) {
        parse_grouping_sets(p, query);
        return;
    }
    if (parser_accept(p, "GROUP BY")) {
        query->with_rollup = parser_accept(p, "ROLLUP (");
        query->with_cube = !query->with_rollup && parser_accept(p, "CUBE (");
        bool parenthesised = query->with_rollup || query->with_cube;
        query->group_by_all = !parenthesised && parser_accept(p, "ALL");
        if (!query->group_by_all) parser_expr_list(p, &query->group_by);
        if (parenthesised) parser_expect(p, ")");
    }
    query->with_rollup |= parser_accept(p, "WITH ROLLUP");
    query->with_cube |= parser_accept(p, "WITH CUBE");
    query->with_totals = parser_accept(p, "WITH TOTALS");
}

static void parse_named_windows(Parser *p, AstQuery *query) {
    do {
        const char *name = parser_name(p, "a window's name");
        parser_expect(p, "AS");
        ARENA_PUSH(p->arena, &query->windows, (AstNamedWindow){name, parser_window(p)});
    } while (parser_accept(p, ","));
}

static void parse_order_by(Parser *p, AstQuery *query) {
    if ((query->order_by_all = parser_accept(p, "ALL")))
        ARENA_PUSH(p->arena, &query->order_by, parse_direction(p, NULL));
    else
        parse_order_list(p, &query->order_by);
}

static void parse_limit_numbers(Parser *p, AstQuery *query) {
    query->limit = parser_expr(p);
    if (parser_accept(p, ",")) {
        query->offset = query->limit;
        query->limit = parser_expr(p);
    } else if (parser_accept(p, "OFFSET")) {
        query->offset = parser_expr(p);
    }
}

static void skip_rows_word(Parser *p) {
    if (!parser_accept(p, "ROWS")) parser_accept(p, "ROW");
}

static void parse_limits(Parser *p, AstQuery *query) {
    if (query->limit) parser_refuse(p, "LIMIT", "the query already has TOP");
    if (parser_accept(p, "LIMIT")) {
        parse_limit_numbers(p, query);
        if (!query->limit_by.count && parser_accept(p, "BY")) {
            query->limit_by_count = TAKE(query->limit);
            query->limit_by_offset = TAKE(query->offset);
            parser_expr_list(p, &query->limit_by);
            if (parser_accept(p, "LIMIT")) parse_limit_numbers(p, query);
        }
    }
    if (!query->offset && parser_accept(p, "OFFSET")) {
        query->offset = parser_expr(p);
        skip_rows_word(p);
    }
    if (!query->limit && (parser_accept(p, "FETCH FIRST") || parser_accept(p, "FETCH NEXT"))) {
        query->limit = parser_expr(p);
        skip_rows_word(p);
        if (!parser_at(p, "WITH TIES")) parser_expect(p, "ONLY");
    }
    parser_refuse(p, "WITH TIES", "filter on rank() OVER (ORDER BY ...) with QUALIFY");
}

static AstQuery *parse_select(Parser *p) {
    if (parser_at(p, "(")) return parse_parenthesised_query(p);
    unsigned outer = parser_enter(p);
    AstQuery *query = ARENA_NEW(p->arena, AstQuery);
    query->position = parser_position(p);
    if (parser_accept(p, "WITH")) parse_with(p, query);
    parser_expect(p, "SELECT");
    if (parser_accept(p, "DISTINCT ON (")) {
        parser_expr_list(p, &query->limit_by);
        parser_expect(p, ")");
        query->limit_by_count = ast_unsigned(p->arena, 1);
    } else if (!(query->distinct = parser_accept(p, "DISTINCT"))) {
        parser_accept(p, "ALL");
    }
    if (parser_after(p, p->token).kind == TOKEN_NUMBER && parser_accept(p, "TOP")) query->limit = parser_primary(p);
    parse_columns(p, &query->columns);
    if (parser_accept(p, "FROM")) query->from = parse_table(p);
    parse_joins(p, query);
    if (parser_accept(p, "PREWHERE")) query->prewhere = parser_aliased_expr(p);
    if (parser_accept(p, "WHERE")) query->where = parser_aliased_expr(p);
    parse_group_by(p, query);
    if (parser_accept(p, "HAVING")) query->having = parser_aliased_expr(p);
    if (parser_accept(p, "WINDOW")) parse_named_windows(p, query);
    if (parser_accept(p, "QUALIFY")) query->qualify = parser_aliased_expr(p);
    if (parser_accept(p, "ORDER BY")) parse_order_by(p, query);
    parse_limits(p, query);
    if (parser_accept(p, "SETTINGS")) parser_settings(p, &query->settings);
    parser_count_nodes(p, 1);
    parser_add_level(p);
    parser_leave(p, outer);
    return query;
}

/* `chain` is the operation that the caller has been building, which `left` may be. */
static AstQuery *combine(Parser *p, AstQuery *left, AstQuery *chain, AstSetOperation operation, AstQuery *right) {
    if (!chain || chain->operation != operation) {
        chain = ARENA_NEW(p->arena, AstQuery);
        *chain = (AstQuery){.position = left->position, .operation = operation};
        ARENA_PUSH(p->arena, &chain->operands, left);
        parser_add_level(p);
    }
    ARENA_PUSH(p->arena, &chain->operands, right);
    return chain;
}

/* With DISTINCT, the rows of *left lose their repeats first, which ends *chain. */
static bool accept_set_word(Parser *p, const char *word, AstQuery **left, AstQuery **chain) {
    if (!parser_accept(p, word)) return false;
    if (parser_accept(p, "ALL") || !parser_accept(p, "DISTINCT")) return true;
    AstQuery *first = *left;
    while (first->operands.count) first = first->operands.items[0];
    AstQuery *distinct = ARENA_NEW(p->arena, AstQuery);
    *distinct = (AstQuery){first->position, .with = first->with, .with_queries = first->with_queries, .distinct = true};
    first->with.count = first->with_queries.count = 0; /* Moved, since the other operands must still see them. */
    ARENA_PUSH(p->arena, &distinct->columns, parser_node(p, AST_ASTERISK, first->position));
    distinct->from = arena_copy(p->arena, &(AstTable){first->position, .subquery = *left}, sizeof(AstTable));
    parser_add_level(p);
    *left = distinct;
    *chain = NULL;
    return true;
}

/* INTERSECT binds more tightly than UNION and EXCEPT. */
static AstQuery *parse_intersections(Parser *p, AstQuery *left) {
    AstQuery *chain = NULL;
    while (accept_set_word(p, "INTERSECT", &left, &chain))
        left = chain = combine(p, left, chain, AST_INTERSECT, parse_select(p));
    return left;
}

AstQuery *parser_set_operations(Parser *p, AstQuery *first) {
    AstQuery *left = parse_intersections(p, first), *chain = NULL;
    for (;;) {
        AstSetOperation operation = AST_EXCEPT;
        if (parser_accept(p, "UNION")) {
            operation = parser_accept(p, "DISTINCT") ? AST_UNION_DISTINCT : AST_UNION_ALL;
            if (operation == AST_UNION_ALL && !parser_accept(p, "ALL"))
                parser_fail(p, parser_position(p), ERR_EXPECTED_ALL_OR_DISTINCT, "write UNION ALL or UNION DISTINCT");
        } else if (!accept_set_word(p, "EXCEPT", &left, &chain)) {
            return left;
        }
        left = chain = combine(p, left, chain, operation, parse_intersections(p, parse_select(p)));
    }
}

AstQuery *parser_query(Parser *p) {
    unsigned outer = parser_enter(p);
    AstQuery *query = parser_set_operations(p, parse_select(p));
    parser_leave(p, outer);
    return query;
}
