/* The nodes of a rule. */
#include "engine/functions/cast.h"
#include "engine/json/write.h"
#include "engine/segments/rule_parser.h"
#include "engine/types/print.h"

#include <glib.h>

enum { NODE_KEYS_MAX = 11 };

/* The first key tells the kind. */
static const char *const node_keys[RULE_KINDS][NODE_KEYS_MAX] = {
    [RULE_ALL] = {"all"},
    [RULE_ANY] = {"any", "min"},
    [RULE_NOT] = {"not"},
    [RULE_PROP] = {"prop", "op", "value", "type", "ignore_case", "if_missing"},
    [RULE_SEQUENCE] = {"sequence", "within", "window", "same"},
    [RULE_EVENT] = {"event", "where", "window", "agg", "of", "op", "value", "type", "ignore_case", "if_missing"},
    [RULE_SEGMENT] = {"segment"},
    [RULE_BUCKET] = {"bucket", "salt"},
};

void rule_fault(RuleParser *parser, const char *key, Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    enum { PATH_SHOWN_MAX = 200 };
    const char *path = buffer_text(&parser->path);
    size_t cut = parser->path.size > PATH_SHOWN_MAX ? parser->path.size - PATH_SHOWN_MAX : 0;
    error_set(err, ERR_BAD_ARGUMENTS, "%s%s%s%s: %s", cut ? "..." : "", path + cut, key ? "." : "", key ? key : "",
              cause);
}

Str rule_member(RuleParser *parser, Str node, const char *key) {
    Str value;
    return json_member(node, str_from(key), &parser->scratch, &value) ? value : STR("");
}

static Str keep_string(RuleParser *parser, Str json) {
    Str text = json_string(json, &parser->scratch);
    return (Str){arena_text(parser->options.arena, text), text.size};
}

bool rule_text(RuleParser *parser, Str node, const char *key, Str *out, Error *err) {
    Str value = rule_member(parser, node, key);
    if (!value.size) return true;
    if (json_kind(value) != JSON_STRING) return REFUSE(parser, key, err, "%s is not a string", excerpt(value).text);
    *out = keep_string(parser, value);
    return true;
}

bool rule_flag(RuleParser *parser, Str node, const char *key, bool *out, Error *err) {
    Str value = rule_member(parser, node, key);
    if (!value.size) return true;
    *out = value.data[0] == 't';
    return json_kind(value) == JSON_BOOL || REFUSE(parser, key, err, "%s is not true or false", excerpt(value).text);
}

static size_t find_word(Str word, const char *const *words) {
    for (size_t i = 0; words[i]; i++)
        if (str_equal(word, str_from(words[i]))) return i;
    return SIZE_MAX;
}

static bool offer_words(const char *const *words, Error *err) {
    g_autofree char *list = g_strjoinv(", ", (char **)words);
    return WITH_HINT(err, "here there can be %s", list);
}

bool rule_choice(RuleParser *parser, Str node, const char *key, const char *const *words, size_t *out, Error *err) {
    Str word = {0};
    TRY(rule_text(parser, node, key, &word, err));
    if (!word.data || (*out = find_word(word, words)) != SIZE_MAX) return true;
    return REFUSE(parser, key, err, "unknown %s %s", key, excerpt(word).text) || offer_words(words, err);
}

static bool check_keys(RuleParser *parser, Str node, const char *const *keys, Error *err) {
    if (json_kind(node) != JSON_OBJECT) return REFUSE(parser, NULL, err, "%s is not an object", excerpt(node).text);
    unsigned seen = 0;
    for (JsonItems items = json_items(node); json_next(&items);) {
        Str name = json_string(items.key, &parser->scratch);
        size_t key = find_word(name, keys);
        if (key == SIZE_MAX)
            return REFUSE(parser, NULL, err, "unknown key %s", excerpt(name).text) || offer_words(keys, err);
        if (seen >> key & 1) return REFUSE(parser, keys[key], err, "it is given twice");
        seen |= 1U << key;
    }
    return true;
}

/* A whole number of one unit, such as 30d. */
static bool read_duration(Str text, int64_t *out_ns) {
    static const char units[] = "smhdw";
    static const int64_t unit_seconds[] = {1, 60, 3600, 86400, 7 * 86400};
    const char *unit = text.size > 1 ? memchr(units, text.data[text.size - 1], strlen(units)) : NULL;
    TRY(unit);
    int64_t count = 0;
    for (size_t i = 0; i + 1 < text.size; i++) {
        TRY(json_is_digit(text.data[i]) && count < INT64_MAX / 100);
        count = count * 10 + (text.data[i] - '0');
    }
    return !__builtin_mul_overflow(count, unit_seconds[unit - units] * NS_PER_SECOND, out_ns);
}

bool rule_duration(RuleParser *parser, Str node, const char *key, int64_t *out_ns, Error *err) {
    Str text = {0};
    TRY(rule_text(parser, node, key, &text, err));
    if (!text.data || read_duration(text, out_ns)) return true;
    return REFUSE(parser, key, err, "%s is not a length of time", excerpt(text).text) ||
           WITH_HINT(err, "write a whole number and s, m, h, d or w, such as \"30d\", up to 292 years");
}

static bool parse_bound(RuleParser *parser, Str window, const char *key, Bound *out, Error *err) {
    Str json = rule_member(parser, window, key);
    if (!json.size) return true;
    Str text = json_kind(json) == JSON_STRING ? json_string(json, &parser->scratch) : json;
    bool has_sign = text.size && (text.data[0] == '-' || text.data[0] == '+');
    if (read_duration(str_slice(text, has_sign, text.size), &out->ns) && (has_sign || !out->ns)) {
        *out = (Bound){text.data[0] == '-' ? -out->ns : out->ns, .is_offset = true};
        return true;
    }
    Number time;
    if (!number_read(text, READ_TIME, parser->options.zone, &time))
        return REFUSE(parser, key, err, "%s is neither a time nor an offset such as \"-30d\"", excerpt(text).text);
    *out = (Bound){time >= NEVER ? NEVER : time <= INT64_MIN ? INT64_MIN : (int64_t)time};
    return true;
}

/* Each returns the size to cut the path back to. */
static size_t enter_member(RuleParser *parser, const char *key) {
    size_t size = parser->path.size;
    buffer_printf(&parser->path, ".%s", key);
    return size;
}
static size_t enter_item(RuleParser *parser, const char *key, size_t index) {
    size_t size = enter_member(parser, key);
    buffer_printf(&parser->path, "[%zu]", index);
    return size;
}

bool rule_window(RuleParser *parser, Str node, const char *key, Window *out, Error *err) {
    static const char *const ends[] = {"from", "to", NULL};
    Str json = rule_member(parser, node, key);
    *out = ALL_TIME;
    if (!json.size) return true;
    if (json_kind(json) != JSON_OBJECT) {
        int64_t length_ns = 0;
        TRY(rule_duration(parser, node, key, &length_ns, err));
        *out = (Window){{-length_ns, true}, {0, true}};
        return true;
    }
    size_t outer = enter_member(parser, key);
    TRY(check_keys(parser, json, ends, err) && parse_bound(parser, json, "from", &out->from, err) &&
        parse_bound(parser, json, "to", &out->to, err));
    parser->path.size = outer;
    return true;
}

static bool find_array(RuleParser *parser, Str node, const char *key, Str *out, Error *err) {
    *out = rule_member(parser, node, key);
    return !out->size || json_kind(*out) == JSON_ARRAY ||
           REFUSE(parser, key, err, "%s is not an array", excerpt(*out).text);
}

static bool parse_node(RuleParser *parser, Str json, const Rule **out, Error *err);

static bool parse_member(RuleParser *parser, Str node, const char *key, const Rule **out, Error *err) {
    Str json = rule_member(parser, node, key);
    size_t outer = enter_member(parser, key);
    TRY(!json.size || parse_node(parser, json, out, err));
    parser->path.size = outer;
    return true;
}

static bool parse_children(RuleParser *parser, Rule *rule, Error *err) {
    const char *key = node_keys[rule->kind][0];
    Str children, min = rule_member(parser, rule->json, "min");
    TRY(find_array(parser, rule->json, key, &children, err));
    for (JsonItems items = json_items(children); json_next(&items);) {
        size_t outer = enter_item(parser, key, rule->children.count);
        const Rule *child;
        TRY(parse_node(parser, items.value, &child, err));
        ARENA_PUSH(parser->options.arena, &rule->children, child);
        parser->path.size = outer;
    }
    Number count = 1;
    if (min.size &&
        (!number_read(min, READ_NUMBER, NULL, &count) || count < 0 || count > UINT32_MAX || count != (uint32_t)count))
        return REFUSE(parser, "min", err, "%s is not a count", excerpt(min).text);
    rule->min = (size_t)count;
    return true;
}

static bool parse_step(RuleParser *parser, Str json, Rule *rule, Error *err) {
    if (!parser->options.has_events)
        return REFUSE(parser, "event", err, "the Segments table has no table of events") ||
               WITH_HINT(err, "name one as the third argument of ENGINE = Segments");
    Step step = {0};
    TRY(rule_text(parser, json, "event", &step.event, err) && rule_flag(parser, json, "absent", &step.is_absent, err));
    if (!step.event.data) return REFUSE(parser, NULL, err, "a step needs an event");
    if (step.is_absent && !rule->steps.count) return REFUSE(parser, "absent", err, "the first step cannot be absent");
    parser->is_in_where = true;
    TRY(parse_member(parser, json, "where", &step.where, err));
    parser->is_in_where = false;
    ARENA_PUSH(parser->options.arena, &rule->steps, step);
    return true;
}

static bool parse_aggregate(RuleParser *parser, Rule *rule, Error *err) {
    static const char *const names[] = {"count", "uniq", "sum", "avg", "min", "max", "first", "last", NULL};
    size_t aggregation = AGG_COUNT;
    TRY(parse_step(parser, rule->json, rule, err) && rule_window(parser, rule->json, "window", &rule->window, err) &&
        rule_choice(parser, rule->json, "agg", names, &aggregation, err) &&
        rule_text(parser, rule->json, "of", &rule->condition.path, err));
    rule->aggregation = (Aggregation)aggregation;
    if (aggregation != AGG_COUNT && !rule->condition.path.data)
        return REFUSE(parser, "of", err, "%s needs the name of a property", names[aggregation]);
    return parse_condition(parser, rule, err);
}

static bool parse_sequence(RuleParser *parser, Rule *rule, Error *err) {
    static const char *const step_keys[] = {"event", "where", "absent", NULL};
    Str steps, same;
    TRY(find_array(parser, rule->json, "sequence", &steps, err) && find_array(parser, rule->json, "same", &same, err));
    if (json_length(steps) - 1 >= SEQUENCE_STEPS_MAX)
        return REFUSE(parser, "sequence", err, "it needs from 1 to %d steps", SEQUENCE_STEPS_MAX);
    for (JsonItems items = json_items(steps); json_next(&items);) {
        size_t outer = enter_item(parser, "sequence", rule->steps.count);
        TRY(check_keys(parser, items.value, step_keys, err) && parse_step(parser, items.value, rule, err));
        parser->path.size = outer;
    }
    for (JsonItems items = json_items(same.size ? same : STR("[]")); json_next(&items);) {
        if (json_kind(items.value) != JSON_STRING)
            return REFUSE(parser, "same", err, "%s is not the name of a property", excerpt(items.value).text);
        ARENA_PUSH(parser->options.arena, &rule->same, keep_string(parser, items.value));
    }
    rule->within_ns = NEVER;
    TRY(rule_duration(parser, rule->json, "within", &rule->within_ns, err));
    if (rule->within_ns == NEVER && rule->steps.items[rule->steps.count - 1].is_absent)
        return REFUSE(parser, "within", err, "a sequence that ends with an absent step must say how long to wait");
    return rule_window(parser, rule->json, "window", &rule->window, err);
}

/* An id has many spellings and one label. Text that is no id names no segment. */
static Str label_of(RuleParser *parser, Str spelling) {
    const RuleOptions *options = &parser->options;
    if (options->id_type->kind == TYPE_STRING) return spelling;
    AUTO(column) Column *text = column_new(type_of(TYPE_STRING));
    AUTO(column) Column *id = NULL;
    column_append_string(text, spelling);
    Error ignored;
    if (!cast_column(text, options->id_type, CAST_ACCURATE, options->zone, &id, &ignored)) return spelling;
    AUTO(buffer) Buffer label = {0};
    print_value(&label, id, 0, NULL);
    return (Str){arena_text(options->arena, buffer_str(&label)), label.size};
}

static bool parse_reference(RuleParser *parser, Rule *rule, Error *err) {
    rule->name = rule_member(parser, rule->json, "segment");
    if (json_kind(rule->name) != JSON_NUMBER) TRY(rule_text(parser, rule->json, "segment", &rule->name, err));
    rule->name = label_of(parser, rule->name);
    ARENA_PUSH(parser->options.arena, parser->references, rule->name);
    return true;
}

static bool parse_bucket(RuleParser *parser, Rule *rule, Error *err) {
    enum { PERCENT = 100 };
    Str range = rule_member(parser, rule->json, "bucket");
    double *ends[] = {&rule->low, &rule->high};
    bool is_range = json_kind(range) == JSON_ARRAY && json_length(range) == COUNT_OF(ends);
    JsonItems items = json_items(range);
    for (size_t i = 0; is_range && i < COUNT_OF(ends) && json_next(&items); i++) {
        Number end = 0;
        is_range = number_read(items.value, READ_NUMBER, NULL, &end) && end >= 0 && end <= PERCENT;
        *ends[i] = (double)end;
    }
    if (!is_range || rule->low > rule->high)
        return REFUSE(parser, "bucket", err, "%s is not [low, high] within 0 to 100", excerpt(range).text);
    rule->name = parser->label;
    return rule_text(parser, rule->json, "salt", &rule->name, err);
}

static bool parse_kind(RuleParser *parser, Rule *rule, Error *err) {
    const Rule *child = NULL;
    switch (rule->kind) {
    case RULE_NOT:
        TRY(parse_member(parser, rule->json, "not", &child, err));
        ARENA_PUSH(parser->options.arena, &rule->children, child);
        return true;
    case RULE_PROP:
        return rule_text(parser, rule->json, "prop", &rule->condition.path, err) && parse_condition(parser, rule, err);
    case RULE_EVENT: return parse_aggregate(parser, rule, err);
    case RULE_SEQUENCE: return parse_sequence(parser, rule, err);
    case RULE_SEGMENT: return parse_reference(parser, rule, err);
    case RULE_BUCKET: return parse_bucket(parser, rule, err);
    default: return parse_children(parser, rule, err);
    }
}

static bool parse_node(RuleParser *parser, Str json, const Rule **out, Error *err) {
    if (parser->depth == RULE_DEPTH_MAX) return REFUSE(parser, NULL, err, "nodes nest over %d deep", RULE_DEPTH_MAX);
    const char *kinds[RULE_KINDS + 1] = {0};
    size_t kind = 0, kind_count = parser->is_in_where ? RULE_PROP + 1 : RULE_KINDS;
    for (size_t i = 0; i < kind_count; i++) kinds[i] = node_keys[i][0];
    while (kind < kind_count && !rule_member(parser, json, kinds[kind]).size) kind++;
    if (kind == kind_count)
        return check_keys(parser, json, kinds, err) &&
               (REFUSE(parser, NULL, err, "the node is empty") || offer_words(kinds, err));
    Rule *rule = ARENA_NEW(parser->options.arena, Rule);
    *rule = (Rule){(RuleKind)kind, json};
    *out = rule;
    parser->depth++;
    TRY(memory_admit(0, 0, err) && check_keys(parser, json, node_keys[kind], err) && parse_kind(parser, rule, err));
    parser->depth--;
    return true;
}

static Str filter_as_json(RuleParser *parser, const Filter *filter) {
    const char *const leads[] = {"{\"filter\":[", ",", ",", ","};
    const Str fields[] = {filter->path, filter->op, filter->value, filter->type};
    Buffer *text = &parser->scratch;
    text->size = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        buffer_append_text(text, leads[i]);
        json_write_string(text, fields[i]);
    }
    buffer_append_text(text, "]}");
    return (Str){arena_text(parser->options.arena, buffer_str(text)), text->size};
}

static void rule_parser_release(RuleParser *parser) {
    buffer_release(&parser->path);
    buffer_release(&parser->scratch);
}

static bool parse_document(RuleParser *parser, Str text, const Rule **out, Error *err) {
    parser->path.size = 0;
    buffer_append_text(&parser->path, "rule $");
    if (text.size > RULE_BYTES_MAX) return REFUSE(parser, NULL, err, "it has over %d bytes", RULE_BYTES_MAX);
    JsonScanner scanner;
    Str json;
    if (json_scan_document(&scanner, text, &json)) return parse_node(parser, json, out, err);
    return json_report_fault(&scanner, err) || REFUSE(parser, NULL, err, "%s", err->message);
}

bool rule_parse(const Criterion *criterion, const RuleOptions *options, const Rule **out, StrList *references,
                Error *err) {
    AUTO(rule_parser) RuleParser parser = {*options, criterion->label, references};
    if (!criterion->filters.count) {
        if (criterion->rule.size) return parse_document(&parser, criterion->rule, out, err);
        return FAIL(err, ERR_BAD_ARGUMENTS, "there is no filter and no rule") ||
               WITH_HINT(err, "the rule {\"all\":[]} takes in everyone");
    }
    Rule *all = ARENA_NEW(options->arena, Rule);
    VEC_EACH (filter, &criterion->filters) {
        Rule *child = ARENA_NEW(options->arena, Rule);
        *child = (Rule){RULE_PROP, filter_as_json(&parser, filter)};
        parser.path.size = 0;
        buffer_printf(&parser.path, "filters[%zu]", all->children.count + 1);
        TRY(parse_filter(&parser, filter, &child->condition, err));
        ARENA_PUSH(options->arena, &all->children, child);
    }
    *out = all;
    if (!criterion->rule.size) return true;
    const Rule *rule;
    TRY(parse_document(&parser, criterion->rule, &rule, err));
    ARENA_PUSH(options->arena, &all->children, rule);
    return true;
}
