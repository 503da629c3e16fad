#include "engine/segments/condition.h"

#include "engine/json/scanner.h"
#include "engine/json/write.h"
#include "engine/types/parse_scalar.h"
#include "engine/types/type.h"

#include <glib.h>
#include <math.h>

/* Digits that a double holds exactly, so that every reading of numbers agrees on them. */
static inline bool read_short_integer(Str text, Number *out) {
    TRY(text.size - 1 < DBL_DIG);
    int64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        TRY(json_is_digit(text.data[i]));
        value = value * 10 + (text.data[i] - '0');
    }
    *out = value;
    return true;
}

static bool read_exact_number(Str text, Number *out) {
    Numeral numeral;
    Int128 whole;
    bool is_whole;
    double real;
    TRY(numeral_read(text, &numeral) == VERDICT_OK);
    if (numeral_scaled(&numeral, 0, &whole, &is_whole) && is_whole && whole >= INT64_MIN && whole <= UINT64_MAX) {
        *out = whole < 0 ? (Number)(int64_t)whole : (Number)(uint64_t)whole;
        return true;
    }
    TRY(read_real_number(text, type_of(TYPE_FLOAT64), PARSE_INPUT, &real) == VERDICT_OK);
    *out = real;
    return true;
}

static bool read_nanoseconds(Str text, bool as_filter, const TimeZone *zone, Number *out) {
    static const Type nanoseconds = {.kind = TYPE_DATETIME64, .layout = LAYOUT_SIGNED, .width = 8, .scale = 9};
    static const Type milliseconds = {.kind = TYPE_DATETIME64, .layout = LAYOUT_SIGNED, .width = 8, .scale = 3};
    Int128 ticks;
    TRY(text.size);
    if (!as_filter && read_time(text, &nanoseconds, PARSE_INPUT, zone, &ticks) == VERDICT_OK) {
        *out = (int64_t)ticks;
        return true;
    }
    /* Milliseconds also reach the years that 64 bits of nanoseconds do not. */
    TRY(read_time(text, &milliseconds, as_filter ? PARSE_ACCURATE : PARSE_INPUT, zone, &ticks) == VERDICT_OK);
    *out = (Number)(int64_t)ticks * NS_PER_MS;
    return true;
}

bool number_read(Str text, Reading reading, const TimeZone *zone, Number *out) {
    Int128 truth;
    double real;
    switch (reading) {
    case READ_NUMBER: return read_short_integer(text, out) || read_exact_number(text, out);
    case READ_FILTER_NUMBER:
        if (read_short_integer(text, out)) return true;
        TRY(text.size && parse_double(text, &real));
        *out = real;
        return true;
    case READ_TIME:
    case READ_FILTER_TIME: return read_nanoseconds(text, reading == READ_FILTER_TIME, zone, out);
    default:
        TRY(read_bool(text, &truth) == VERDICT_OK);
        *out = truth != 0;
        return true;
    }
}

static Str fold_case(Str text, Buffer *scratch) {
    bool is_ascii = true;
    for (size_t i = 0; i < text.size; i++) is_ascii &= (signed char)text.data[i] >= 0;
    if (!is_ascii && g_utf8_validate_len(text.data, text.size, NULL)) {
        g_autofree char *folded = g_utf8_casefold(text.data, (gssize)text.size);
        scratch->size = 0;
        buffer_append_text(scratch, folded);
        return buffer_str(scratch);
    }
    scratch->size = 0;
    char *out = buffer_reserve(scratch, text.size); /* If the text is already here, this does not move it. */
    for (size_t i = 0; i < text.size; i++) out[i] = g_ascii_tolower(text.data[i]);
    return (Str){out, text.size};
}

/* What JSONExtractString gives for anything but a string. */
static Str compact_text(Str json, Buffer *scratch) {
    AUTO(buffer) Buffer strings = {0};
    scratch->size = 0;
    json_write_compact(scratch, json, &strings);
    return buffer_str(scratch);
}

void value_read(Str json, Reading reading, const TimeZone *zone, Buffer *scratch, Value *out) {
    JsonKind kind = json.size ? json_kind(json) : JSON_NULL;
    out->is_present = kind != JSON_NULL || reading == READ_FILTER_STRING;
    if (kind == JSON_NULL || reading == READ_JSON) {
        out->text = kind == JSON_NULL ? STR("") : json;
        return;
    }
    bool is_numeric = reading == READ_NUMBER || reading == READ_FILTER_NUMBER;
    if (is_numeric && read_short_integer(json, &out->number)) return;
    if (kind == JSON_BOOL && (reading == READ_NUMBER || reading == READ_BOOLEAN || reading == READ_FILTER_BOOLEAN)) {
        out->number = json.data[0] == 't';
        return;
    }
    bool is_filter = reading >= READ_FILTER_NUMBER && reading <= READ_FILTER_STRING;
    Str text = kind == JSON_STRING        ? json_string(json, scratch)
               : is_filter && !is_numeric ? compact_text(json, scratch)
                                          : json;
    if (reading_gives_text(reading))
        out->text = reading == READ_FOLDED_STRING ? fold_case(text, scratch) : text;
    else
        out->is_present = number_read(text, reading, zone, &out->number);
}

int value_compare(const Value *a, const Value *b, bool as_text) {
    return as_text ? str_compare(a->text, b->text) : (a->number > b->number) - (a->number < b->number);
}

static size_t find_operand(const Condition *condition, const Value *value, bool as_text) {
    for (size_t low = 0, high = condition->operand_count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = value_compare(value, &condition->operands[middle], as_text);
        if (!order) return middle;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return SIZE_MAX;
}

static bool array_has(const Condition *condition, Str array) {
    AUTO(buffer) Buffer scratch = {0};
    AUTO(memory) bool *is_seen = condition->op == OP_HAS_ALL ? NEW_ZEROED_ARRAY(bool, condition->operand_count) : NULL;
    size_t seen = 0;
    for (JsonItems items = json_items(array); json_next(&items);) {
        Value element;
        value_read(items.value, condition->element_reading, condition->zone, &scratch, &element);
        if (!element.is_present) continue;
        size_t operand = find_operand(condition, &element, reading_gives_text(condition->element_reading));
        if (operand == SIZE_MAX) continue;
        if (!is_seen) return true;
        seen += !is_seen[operand];
        is_seen[operand] = true;
    }
    return is_seen && seen == condition->operand_count;
}

static bool is_in_window(Window window, Number time, int64_t now_ns, int64_t *due_ns) {
    int64_t time_ns = time >= NEVER ? NEVER : time <= INT64_MIN ? INT64_MIN + 1 : (int64_t)time;
    if (time_ns <= bound_at(window.from, now_ns)) return false;
    bool has_come = time_ns <= bound_at(window.to, now_ns);
    lower_due(due_ns, bound_reaches(has_come ? window.from : window.to, time_ns));
    return has_come;
}

static bool text_passes(const Condition *condition, Str text) {
    Str operand = condition->operands[0].text;
    Error ignored; /* A pattern that takes too much work does not match. */
    if (condition->op == OP_REGEX)
        return matcher_find(condition->matcher, text, 0, &ignored) && condition->matcher->found;
    if (text.size < operand.size) return false;
    if (condition->op == OP_CONTAINS) return memmem(text.data, text.size, operand.data, operand.size);
    size_t begin = condition->op == OP_STARTS_WITH ? 0 : text.size - operand.size;
    return str_equal(str_slice(text, begin, begin + operand.size), operand);
}

static bool value_passes(const Condition *condition, const Value *value, int64_t now_ns, int64_t *due_ns) {
    bool as_text = reading_gives_text(condition->reading);
    const Value *operands = condition->operands;
    if (!as_text && isnan(value->number)) return condition->op == OP_EXISTS;
    switch (condition->op) {
    case OP_IN: return find_operand(condition, value, as_text) != SIZE_MAX;
    case OP_GT: return value_compare(value, operands, as_text) > 0;
    case OP_GTE: return value_compare(value, operands, as_text) >= 0;
    case OP_LT: return value_compare(value, operands, as_text) < 0;
    case OP_LTE: return value_compare(value, operands, as_text) <= 0;
    case OP_BETWEEN:
        return value_compare(value, operands, as_text) >= 0 && value_compare(value, operands + 1, as_text) <= 0;
    case OP_EXISTS: return true;
    case OP_IN_WINDOW: return is_in_window(condition->window, value->number, now_ns, due_ns);
    case OP_HAS_ANY:
    case OP_HAS_ALL: return array_has(condition, value->text);
    default: return text_passes(condition, value->text);
    }
}

bool condition_passes(const Condition *condition, const Value *value, int64_t now_ns, int64_t *due_ns) {
    if (!value->is_present || (condition->op >= OP_HAS_ANY && json_kind(value->text) != JSON_ARRAY))
        return condition->if_missing;
    return value_passes(condition, value, now_ns, due_ns) != condition->negated;
}

void condition_append_key(Buffer *out, const Condition *condition) {
    const Window *window = &condition->window;
    char kinds[] = {(char)condition->reading,  (char)condition->element_reading, (char)condition->op,
                    (char)condition->negated,  (char)condition->if_missing,      (char)window->from.is_offset,
                    (char)window->to.is_offset};
    int64_t bounds[] = {window->from.ns, window->to.ns};
    buffer_append_sized(out, condition->path);
    buffer_append(out, kinds, sizeof kinds);
    buffer_append(out, bounds, sizeof bounds);
    for (const Value *operand = condition->operands; operand < condition->operands + condition->operand_count;
         operand++) {
        double high = (double)operand->number, parts[] = {high, isfinite(high) ? (double)(operand->number - high) : 0};
        buffer_append(out, parts, sizeof parts);
        buffer_append_sized(out, operand->text);
    }
}
