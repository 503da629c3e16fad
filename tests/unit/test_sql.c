#include "engine/sql/format.h"
#include "engine/sql/parser.h"
#include "tests/unit/unit.h"

/* ---- Random SQL: in a template, @e is an expression, @q a query, @n a name and @t a table. ---- */

static const char *const names[] = {"a",       "b_1",    "`a b`", "\"select\"", "`not`",
                                    "`x\\`y`", "`from`", "key",   "`1`",        "`all`"};
static const char *const leaves[] = {"@n",
                                     "@n.@n",
                                     "0",
                                     "17",
                                     "-3",
                                     "1.5",
                                     "-0.0",
                                     "1e100",
                                     "inf",
                                     "NULL",
                                     "true",
                                     "'it''s\\n\\\\'",
                                     "x'00ff'",
                                     "0.12345678901234567890",
                                     "-9223372036854775808",
                                     "[]",
                                     "()",
                                     "count(*)"};
static const char *const expressions[] = {
    "@e + @e",
    "@e - @e",
    "@e * @e",
    "@e % @e",
    "@e DIV @e",
    "- @e",
    "(NOT @e)",
    "@e AND @e",
    "@e OR @e",
    "@e || @e",
    "@e <= @e",
    "@e != @e",
    "@e NOT LIKE @e",
    "@e IN (@e)",
    "@e NOT IN (@e, @e)",
    "@e IN (@q)",
    "(@e IS NULL)",
    "@e IS DISTINCT FROM @e",
    "(@e) BETWEEN (@e) AND (@e)",
    "(@e ? @e : @e)",
    "(@e)",
    "(@e AS @n)",
    "(@e,)",
    "(@e, @e)",
    "[@e, @e]",
    "(@e)[@e]",
    "(@e).2",
    "(@e).@n",
    "(@e)::Array(Nullable(Int8))",
    "CAST(@e AS Enum('a' = -1, 'b' = 2))",
    "CASE WHEN @e THEN @e END",
    "CASE (@e) WHEN @e THEN @e ELSE @e END",
    "f(@e, @e AS @n)",
    "@n(@e)",
    "plus(@e, @e)",
    "f(@e)(DISTINCT @e)",
    "f(@n -> @e, (@n, @n) -> @e)",
    "f(@e) FILTER (WHERE @e)",
    "f(@e) OVER @n",
    "EXISTS (@q)",
    "(@q)",
    "f() OVER (@n PARTITION BY @e ORDER BY @e DESC ROWS BETWEEN @e PRECEDING AND UNBOUNDED FOLLOWING)",
    "INTERVAL (@e) DAY",
    "EXTRACT(HOUR FROM @e)",
    "TRIM(LEADING @e FROM @e)",
    "dateDiff(day, @e, @e)",
    "dateAdd(week, @e, @e)",
    "SUBSTRING(@e FROM @e FOR @e)",
    "POSITION((@e) IN (@e))"};
static const char *const tables[] = {"@n", "@n.@n AS @n FINAL", "numbers(@e)", "(@q) @n", "@n SAMPLE 1/10 OFFSET 0.5"};
static const char *const queries[] = {
    "SELECT @e",
    "SELECT DISTINCT @e @n, @n.* EXCEPT (@n, @n) REPLACE (@e AS @n) FROM @t PREWHERE @e WHERE @e",
    "WITH @e AS @n, @n AS (@q) SELECT * FROM @t, @t LEFT ANY JOIN @t USING (@n) LEFT ARRAY JOIN @e AS @n",
    "SELECT @e FROM @t FULL JOIN @t ON @e GROUP BY @e, @e WITH ROLLUP WITH TOTALS HAVING @e",
    "SELECT @e FROM @t GROUP BY ALL WINDOW @n AS (RANGE CURRENT ROW) QUALIFY @e ORDER BY ALL DESC OFFSET @e",
    "SELECT @e ORDER BY @e NULLS FIRST, @e WITH FILL FROM @e TO @e STEP @e LIMIT @e, @e BY @e LIMIT @e SETTINGS a = -1",
    "(@q) UNION ALL (@q) UNION DISTINCT (@q) INTERSECT (@q)",
    "(@q) EXCEPT (@q)"};
static const char *const creates[] = {
    ("CREATE TABLE @n.@n (@n Tuple(a Int8, `b c` String) DEFAULT @e COMMENT 'c' CODEC(Delta, ZSTD(3)), @n ALIAS @e, "
     "INDEX @n @e TYPE set(5)) ENGINE = MergeTree ORDER BY @e PARTITION BY @e SAMPLE BY @e PRIMARY KEY @e "
     "TTL @e DELETE WHERE @e, @e TO DISK 'cold' SETTINGS a = 'b' COMMENT 'it\\'s'"),
    "CREATE OR REPLACE TABLE @n ENGINE = Memory COMMENT 'c' EMPTY AS @q",
    "CREATE TABLE IF NOT EXISTS @n AS @n.@n ENGINE = Kafka(@e, @e)",
    "CREATE VIEW @n (@n Int8 NULL) AS @q COMMENT 'c'",
    "CREATE MATERIALIZED VIEW @n REFRESH EVERY 90 MINUTE OFFSET 10 SECOND APPEND TO @n AS @q",
    "CREATE MATERIALIZED VIEW @n ENGINE = SummingMergeTree(@e) ORDER BY @e POPULATE COMMENT 'c' AS @q",
    ("CREATE DICTIONARY @n (@n UInt64 DEFAULT @e) PRIMARY KEY @e, @e SOURCE(FILE(path 'p' format CSV)) LAYOUT(FLAT) "
     "LIFETIME(5)"),
    "CREATE FUNCTION @n AS (@n, @n) -> @e"};

#define PICK(random, list) ((list)[random_below(random, COUNT_OF(list))])

static void expand(Buffer *out, const char *template, Random *random, unsigned depth) {
    for (const char *c = template; *c; c++) {
        if (*c != '@') {
            buffer_append_char(out, *c);
            continue;
        }
        bool deeper = depth && random_below(random, 4);
        const char *choice = PICK(random, names);
        if (*++c == 'e') choice = deeper ? PICK(random, expressions) : PICK(random, leaves);
        if (*c == 'q') choice = deeper ? PICK(random, queries) : queries[0];
        if (*c == 't') choice = PICK(random, tables);
        expand(out, choice, random, depth - (depth > 0));
    }
}

static AstCreate *parsed_create(Arena *arena, Buffer *text) {
    AstCreate *create;
    Error err;
    if (!parse_create(buffer_str(text), arena, &create, &err))
        ck_abort_msg("%s near %.200s", err.message, buffer_text(text) + MAX(err.position - 100, 0));
    return create;
}

static void assert_same_trees(const AstCreate *a, const AstCreate *b) {
    ck_assert(ast_query_equal(a->query, b->query));
    ck_assert(ast_expr_equal(a->lambda, b->lambda) && ast_expr_equal(a->engine, b->engine));
    ck_assert(ast_expr_equal(a->order_by, b->order_by) && ast_expr_equal(a->primary_key, b->primary_key));
    ck_assert(ast_expr_equal(a->partition_by, b->partition_by) && ast_expr_equal(a->sample_by, b->sample_by));
    ck_assert(a->columns.count == b->columns.count && a->ttl.count == b->ttl.count && a->empty == b->empty);
    for (size_t i = 0; i < a->columns.count; i++)
        ck_assert(ast_expr_equal(a->columns.items[i].default_value, b->columns.items[i].default_value));
    for (size_t i = 0; i < a->ttl.count; i++) ck_assert(ast_expr_equal(a->ttl.items[i].where, b->ttl.items[i].where));
    ck_assert_uint_eq(a->refresh.period.seconds, b->refresh.period.seconds);
}

START_TEST(formatted_text_parses_back_to_the_same_tree) {
    Random random = {_i};
    for (unsigned round = 0; round < 200; round++) {
        AUTO(arena) Arena *arena = arena_new();
        AUTO(buffer) Buffer written = {0};
        AUTO(buffer) Buffer once = {0};
        AUTO(buffer) Buffer twice = {0};
        expand(&written, PICK(&random, creates), &random, 3);
        FormatFlags flags = round % 2 ? FORMAT_MULTILINE : FORMAT_ONE_LINE;
        AstCreate *first = parsed_create(arena, &written);
        format_create(&once, first, flags);
        AstCreate *second = parsed_create(arena, &once);
        format_create(&twice, second, flags);
        ck_assert_str_eq(buffer_text(&once), buffer_text(&twice));
        assert_same_trees(first, second);
    }
}
END_TEST

START_TEST(damaged_text_is_refused_with_a_place) {
    Random random = {_i};
    for (unsigned round = 0; round < 500; round++) {
        AUTO(arena) Arena *arena = arena_new();
        AUTO(buffer) Buffer text = {0};
        expand(&text, PICK(&random, creates), &random, 2);
        text.data[random_below(&random, text.size)] = (char)random_next(&random);
        Script script = {{text.data, random_below(&random, text.size + 1)}};
        AstStatement *statement;
        Error err;
        if (!parse_statement(&script, arena, &statement, &err))
            ck_assert(err.position >= 0 && err.position <= (int64_t)script.text.size);
    }
}
END_TEST

static AstExpr *expression(Arena *arena, const char *text) {
    AstExpr *expr;
    Error err;
    ASSERT_OK(parse_expression(str_from(text), arena, &expr, &err));
    return expr;
}

/* The names are ClickHouse's, and show how it groups each operator. */
START_TEST(columns_are_named_as_in_clickhouse) {
    static const char *const cases[][2] = {
        {"1 + 2 * -x", "plus(1, multiply(2, negate(x)))"},
        {"NOT (1) + 1 IS NULL = 0", "not(equals(isNull(plus(1, 1)), 0))"},
        {"1 = 1 BETWEEN 0 AND 1", "and(greaterOrEquals(equals(1, 1), 0), lessOrEquals(equals(1, 1), 1))"},
        {"(1 AND 1) AND 1 AND 'a' || 1 + 2", "and(and(1, 1), 1, concat('a', plus(1, 2)))"},
        {"[1.0, 0x10, 1_000, -(1), .5]", "[1., 16, 1000, negate(1), 0.5]"},
        {"1.10::Decimal( 9,2 )", "CAST('1.10', 'Decimal(9, 2)')"},
        {"[1,2]::Array(Int8)", "CAST('[1,2]', 'Array(Int8)')"},
        {"count(*) filter (where x)", "countIf(x)"},
        {"arrayMap((x, y) -> x, t.1.2)", "arrayMap(lambda(tuple(x, y), x), tupleElement(tupleElement(t, 1), 2))"},
        {"(1 AS q) + `a b`", "plus(q, a b)"},
        {"interval '1 day 2 hours'", "(toIntervalDay(1), toIntervalHour(2))"},
        {"\ufeff\u2018a\u2019 /* /* */ */\u00a0|| $x$'$x$ -- c\r\n", "concat('a', '\\'')"},
        {"sum(x) OVER (ORDER BY x + 1 ROWS UNBOUNDED PRECEDING)",
         "sum(x) OVER (ORDER BY plus(x, 1) ASC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"},
    };
    AUTO(arena) Arena *arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(ast_column_name(arena, expression(arena, cases[i][0])), cases[i][1]);
}
END_TEST

static Error refusal(const char *text) {
    AUTO(arena) Arena *arena = arena_new();
    Script script = {str_from(text)};
    AstStatement *statement;
    Error err;
    ck_assert(!parse_statement(&script, arena, &statement, &err));
    return err;
}

static ErrorCode refusal_of_repeats(const char *before, const char *after, size_t count) {
    AUTO(buffer) Buffer text = {0};
    buffer_append_text(&text, "SELECT ");
    for (size_t i = 0; i < count; i++) buffer_append_text(&text, before);
    buffer_append_text(&text, "1");
    for (size_t i = 0; i < count; i++) buffer_append_text(&text, after);
    return refusal(buffer_text(&text)).code;
}

START_TEST(depth_and_size_are_limited) {
    static const char *const nestings[][2] = {{"(", ")"},   {"[", "]"},        {"NOT ", ""},
                                              {"", " + 1"}, {"", "[1]"},       {"x -> ", ""},
                                              {"f(", ")"},  {"(SELECT ", ")"}, {"* FROM (SELECT ", ")"}};
    for (size_t i = 0; i < COUNT_OF(nestings); i++)
        ck_assert_int_eq(refusal_of_repeats(nestings[i][0], nestings[i][1], 50000), ERR_TOO_DEEP_AST);
    ck_assert_int_eq(refusal_of_repeats("(", " BETWEEN 1 AND 2)", 60), ERR_TOO_BIG_AST);
    ck_assert_int_eq(refusal_of_repeats("", ",1", 300000), ERR_TOO_BIG_AST);
}
END_TEST

START_TEST(errors_suggest_a_mend) {
    ck_assert_str_eq(refusal("selct 1").hint, "did you mean 'SELECT'?");
    ck_assert_str_eq(refusal("SELECT a FORM t").hint, "did you mean 'FROM'?");
    ck_assert_str_eq(refusal("SELECT a FROM t ORDER a").hint, "did you mean 'ORDER BY'?");
    ck_assert_str_eq(refusal("DROP TABLE t ON CLUSTER c").message, "ON CLUSTER is not supported");
    ck_assert(
        strstr(refusal("CREATE TABLE t (a Int8) ENGINE = ReplicatedSummingMergeTree").hint, "= SummingMergeTree"));
    ck_assert_int_eq(refusal("SELECT 1, 'a").position, 10);
}
END_TEST

static void list_table(void *names_seen, AstTableName *table) { buffer_printf(names_seen, "%s ", table->name); }

START_TEST(the_visitor_tells_tables_from_with_queries) {
    AUTO(arena) Arena *arena = arena_new();
    AUTO(buffer) Buffer seen = {0};
    const char *text = "(WITH a AS (SELECT 1 FROM a), b AS (SELECT 1 FROM a) "
                       "SELECT (SELECT 1 FROM c) FROM b JOIN db.b ON 1 UNION ALL SELECT 1 FROM a, d)";
    ast_visit_expr(expression(arena, text), &(AstVisitor){.table = list_table, .context = &seen});
    ck_assert_str_eq(buffer_text(&seen), "a b c d ");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, formatted_text_parses_back_to_the_same_tree, 0, 10);
    tcase_add_loop_test(tests, damaged_text_is_refused_with_a_place, 0, 10);
    tcase_add_test(tests, columns_are_named_as_in_clickhouse);
    tcase_add_test(tests, depth_and_size_are_limited);
    tcase_add_test(tests, errors_suggest_a_mend);
    tcase_add_test(tests, the_visitor_tells_tables_from_with_queries);
}
