/* The operators, types and values of rules and filters. */
#include "engine/segments/rule_parser.h"

#include <math.h>
#include <stdlib.h>

typedef enum Operands { TAKES_NOTHING, TAKES_ONE, TAKES_PAIR, TAKES_SET, TAKES_WINDOW } Operands;

typedef struct Operator {
    const char *name;
    Comparison op;
    Operands operands;
} Operator;

static const Operator operators[] = {
    {"eq", OP_IN, TAKES_ONE},
    {"in", OP_IN, TAKES_SET},
    {"gt", OP_GT, TAKES_ONE},
    {"gte", OP_GTE, TAKES_ONE},
    {"lt", OP_LT, TAKES_ONE},
    {"lte", OP_LTE, TAKES_ONE},
    {"between", OP_BETWEEN, TAKES_PAIR},
    {"exists", OP_EXISTS, TAKES_NOTHING},
    {"in_window", OP_IN_WINDOW, TAKES_WINDOW},
    {"contains", OP_CONTAINS, TAKES_ONE},
    {"starts_with", OP_STARTS_WITH, TAKES_ONE},
    {"ends_with", OP_ENDS_WITH, TAKES_ONE},
    {"regex", OP_REGEX, TAKES_ONE},
    {"has_any", OP_HAS_ANY, TAKES_SET},
    {"has_all", OP_HAS_ALL, TAKES_SET},
};

typedef enum ValueType { AS_NUMBER, AS_BOOLEAN, AS_DATETIME, AS_STRING, AS_ANYTHING } ValueType;
static const char *const type_names[] = {"number", "boolean", "datetime", "string", NULL};
static const Reading rule_readings[] = {READ_NUMBER, READ_BOOLEAN, READ_TIME, READ_STRING, READ_JSON};
static const Reading filter_readings[] = {READ_FILTER_NUMBER, READ_FILTER_BOOLEAN, READ_FILTER_TIME,
                                          READ_FILTER_STRING};

static const Operator *find_operator(Str name, bool *negated) {
    const Str prefix = STR("not_");
    if (str_equal(name, STR("neq"))) name = STR("not_eq");
    *negated = str_starts_with(name, prefix);
    if (*negated) name = str_slice(name, prefix.size, name.size);
    for (const Operator *known = operators; known < operators + COUNT_OF(operators); known++)
        if (str_equal(name, str_from(known->name))) return known;
    return NULL;
}

static bool refuse_operator(RuleParser *parser, Str name, Error *err) {
    Suggestion suggestion = {.wanted = name.data};
    for (size_t i = 0; i < COUNT_OF(operators); i++) suggestion_offer(&suggestion, operators[i].name);
    return REFUSE(parser, "op", err, "unknown operator %s", excerpt(name).text) || WITH_SUGGESTION(err, &suggestion);
}

static ValueType type_of_json(Str json) {
    JsonKind kind = json_kind(json);
    return kind == JSON_NUMBER ? AS_NUMBER : kind == JSON_BOOL ? AS_BOOLEAN : AS_STRING;
}

static ValueType infer_type(const Rule *rule, const Operator *op, Str value) {
    bool is_numeric = rule->kind == RULE_EVENT && rule->aggregation < AGG_FIRST;
    JsonItems items = json_items(value.size ? value : STR("[]"));
    if (op->operands == TAKES_WINDOW) return AS_DATETIME;
    if (op->operands == TAKES_ONE) return type_of_json(value);
    if (op->operands != TAKES_NOTHING && json_next(&items)) return type_of_json(items.value);
    return is_numeric ? AS_NUMBER : op->operands == TAKES_NOTHING ? AS_ANYTHING : AS_STRING;
}

static bool check_type(RuleParser *parser, const Rule *rule, const Operator *op, ValueType type, Error *err) {
    bool takes_text = op->op >= OP_CONTAINS && op->op <= OP_REGEX, orders = op->op >= OP_GT && op->op <= OP_BETWEEN;
    if ((takes_text && type != AS_STRING) || (orders && type == AS_BOOLEAN) ||
        (op->op == OP_IN_WINDOW && type != AS_DATETIME))
        return REFUSE(parser, "value", err, "%s does not apply to a %s", op->name, type_names[type]);
    if (rule->kind != RULE_EVENT || rule->aggregation >= AGG_FIRST) return true;
    if (op->op >= OP_HAS_ANY) return REFUSE(parser, "op", err, "%s needs an array, which this is not", op->name);
    bool takes_times = rule->aggregation >= AGG_MIN;
    return type == AS_NUMBER || (takes_times && type == AS_DATETIME) ||
           REFUSE(parser, "value", err, "this aggregate gives a number%s, not a %s",
                  takes_times ? ", or with \"type\":\"datetime\" a time" : "", type_names[type]);
}

static int compare_texts(const void *a, const void *b) { return value_compare(a, b, true); }
static int compare_numbers(const void *a, const void *b) { return value_compare(a, b, false); }

static size_t make_set(Value *values, size_t count, bool as_text) {
    qsort(values, count, sizeof *values, as_text ? compare_texts : compare_numbers);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || value_compare(&values[kept - 1], &values[i], as_text)) values[kept++] = values[i];
    return kept;
}

typedef struct Typing {
    ValueType type;
    bool is_declared; /* Values then convert to it. */
} Typing;

static bool parse_operand(RuleParser *parser, Str json, Typing typing, Reading reading, Value *out, Error *err) {
    value_read(json, reading, parser->options.zone, &parser->scratch, out);
    if (!out->is_present || json_is_container(json) || (!typing.is_declared && type_of_json(json) != typing.type))
        return REFUSE(parser, "value", err, "%s is not a %s", excerpt(json).text, type_names[typing.type]);
    if (reading_gives_text(reading)) out->text.data = arena_text(parser->options.arena, out->text);
    return true;
}

static bool parse_operands(RuleParser *parser, Str json, const Operator *op, Typing typing, Condition *out,
                           Error *err) {
    bool is_list = op->operands != TAKES_ONE;
    size_t count = is_list ? json_length(json) : 1;
    if (is_list && (json_kind(json) != JSON_ARRAY || (op->operands == TAKES_PAIR && count != 2)))
        return REFUSE(parser, "value", err, "%s takes %s, not %s", op->name,
                      op->operands == TAKES_PAIR ? "[low, high]" : "an array", excerpt(json).text);
    TRY(memory_admit(count, sizeof(Value), err));
    Value *values = ARENA_ARRAY(parser->options.arena, Value, count + 1);
    JsonItems items = json_items(json);
    for (size_t i = 0; i < count; i++)
        TRY(parse_operand(parser, is_list && json_next(&items) ? items.value : json, typing, out->reading, &values[i],
                          err));
    out->operands = values;
    out->operand_count = op->operands == TAKES_SET ? make_set(values, count, reading_gives_text(out->reading)) : count;
    return true;
}

static void release_matcher(void *matcher) { matcher_release(matcher); }

static bool compile_pattern(RuleParser *parser, bool ignores_case, Condition *condition, Error *err) {
    Arena *arena = parser->options.arena;
    Str *pattern = (Str *)&condition->operands[0].text;
    parser->scratch.size = 0;
    buffer_append_text(&parser->scratch, ignores_case ? "(?i)" : "");
    buffer_append_str(&parser->scratch, *pattern);
    *pattern = (Str){arena_text(arena, buffer_str(&parser->scratch)), parser->scratch.size};
    condition->matcher = ARENA_NEW(arena, Matcher);
    TRY(regexp_compile(arena, *pattern, true, &condition->matcher->regexp, err) ||
        REFUSE(parser, "value", err, "%s", err->message));
    arena_defer(arena, release_matcher, condition->matcher);
    return true;
}

bool parse_condition(RuleParser *parser, Rule *rule, Error *err) {
    static const char default_value[1 + PADDING_BYTES] = "1";
    Condition *out = &rule->condition;
    Str node = rule->json, name = rule->kind == RULE_EVENT ? STR("gte") : (Str){0};
    TRY(rule_text(parser, node, "op", &name, err));
    if (!name.data) return REFUSE(parser, "op", err, "the property needs an operator");
    const Operator *op = find_operator(name, &out->negated);
    if (!op) return refuse_operator(parser, name, err);
    Str value = rule_member(parser, node, "value");
    if (!value.size && rule->kind == RULE_EVENT && op->operands == TAKES_ONE) value = str_from(default_value);
    if (!value.size != (op->operands == TAKES_NOTHING))
        return REFUSE(parser, "value", err, "%s takes %s value", op->name, value.size ? "no" : "a");

    size_t declared = SIZE_MAX;
    bool ignores_case = false;
    out->if_missing = out->negated;
    TRY(rule_choice(parser, node, "type", type_names, &declared, err) &&
        rule_flag(parser, node, "ignore_case", &ignores_case, err) &&
        rule_flag(parser, node, "if_missing", &out->if_missing, err));
    Typing typing = {declared == SIZE_MAX ? infer_type(rule, op, value) : (ValueType)declared, declared != SIZE_MAX};
    TRY(check_type(parser, rule, op, typing.type, err));
    out->op = op->op;
    out->zone = parser->options.zone;
    out->reading = rule_readings[typing.type];
    if (ignores_case && typing.type == AS_STRING && op->op != OP_REGEX) out->reading = READ_FOLDED_STRING;

    if (op->operands == TAKES_WINDOW) return rule_window(parser, node, "value", &out->window, err);
    if (op->operands != TAKES_NOTHING) TRY(parse_operands(parser, value, op, typing, out, err));
    if (op->op >= OP_HAS_ANY) {
        out->element_reading = out->reading;
        out->reading = READ_JSON;
    }
    return op->op != OP_REGEX || compile_pattern(parser, ignores_case, out, err);
}

bool parse_filter(RuleParser *parser, const Filter *filter, Condition *out, Error *err) {
    size_t type = 0;
    while (type_names[type] && !str_equal(filter->type, str_from(type_names[type]))) type++;
    if (!type_names[type])
        return REFUSE(parser, "data_type", err, "unknown type %s", excerpt(filter->type).text) ||
               WITH_HINT(err, "there are string, number, boolean and datetime");
    Value *operand = ARENA_NEW(parser->options.arena, Value);
    *out = (Condition){filter->path, filter_readings[type], .operands = operand, .zone = parser->options.zone};
    const Operator *op = find_operator(filter->op, &out->negated);
    if (!op || op->operands != TAKES_ONE || op->op > OP_STARTS_WITH || str_starts_with(filter->op, STR("not_")))
        return REFUSE(parser, "operator", err, "unknown operator %s", excerpt(filter->op).text) ||
               WITH_HINT(err, "filters have eq, neq, gt, gte, lt, lte, contains and starts_with; a rule has more");
    if (type == AS_STRING)
        operand->text = filter->value;
    else if (!number_read(filter->value, out->reading, out->zone, &operand->number))
        return REFUSE(parser, "value", err, "%s is not a %s", excerpt(filter->value).text, type_names[type]);
    /* An operator of another type holds for nothing, as does a comparison with NaN: both are `in` an empty set. */
    bool applies =
        op->op == OP_IN || (op->op >= OP_CONTAINS ? type == AS_STRING : type != AS_STRING && type != AS_BOOLEAN);
    if (!applies || isnan(operand->number)) return true;
    out->op = op->op;
    out->operand_count = 1;
    return true;
}
