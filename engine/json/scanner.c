#include "engine/json/scanner.h"

#include <glib.h>

enum {
    SAFE_DIGITS_MAX = 18,
    UNICODE_ESCAPE_BYTES = 6,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED_CHARACTER = 0x10000,
    REPLACEMENT_CHARACTER = 0xfffd,
};

/* What each one-letter escape stands for. */
static const char unescaped[256] = {
    ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};

const char *json_fault(JsonScanner *scanner, const char *at, const char *fault) {
    scanner->fault_at = MIN(at, scanner->end);
    scanner->fault = fault;
    return NULL;
}

bool json_report_fault(const JsonScanner *scanner, Error *err) {
    Str rest = {scanner->fault_at, (size_t)(scanner->end - scanner->fault_at)};
    if (!rest.size) return FAIL(err, ERR_INCORRECT_DATA, "broken JSON: %s, but the text ends", scanner->fault);
    return FAIL(err, ERR_INCORRECT_DATA, "broken JSON: %s at %s", scanner->fault, excerpt(rest).text);
}

/* The code unit of \uXXXX, or -1. */
static int32_t unicode_escape(const char *at, const char *end) {
    if (end - at < UNICODE_ESCAPE_BYTES || at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < UNICODE_ESCAPE_BYTES; i++) {
        char digit = at[i];
        if (!g_ascii_isxdigit(digit)) return -1;
        unit = unit * 16 + (digit & 0xf) + (digit > '9' ? 9 : 0);
    }
    return unit;
}

const char *json_scan_string_rest(JsonScanner *scanner, const char *at) {
    for (const char *end = scanner->end; at < end; at = json_find_string_stop(at, end)) {
        if (*at == '"') return at + 1;
        if (*at != '\\')
            return json_fault(scanner, at, "expected a closing quote, or an escape for the control character");
        scanner->saw_extremes |= at[1] == 'u' && (at[2] == 'd' || at[2] == 'D');
        if (at + 1 < end && unescaped[(uint8_t)at[1]])
            at += 2;
        else if (unicode_escape(at, end) >= 0)
            at += UNICODE_ESCAPE_BYTES;
        else
            return json_fault(scanner, at, "expected a valid escape");
    }
    return json_fault(scanner, at, "expected a closing quote");
}

TEMPLATE const char *scan_digit_run(JsonScanner *scanner, const char *start) {
    const char *at = start;
    for (unsigned run = LANE_COUNT; run == LANE_COUNT && at < scanner->end; at += run)
        run = (unsigned)__builtin_ctz(~LANES_MASK((Lanes)(lanes_load(at) - '0') < 10));
    return at > start ? MIN(at, scanner->end) : json_fault(scanner, at, "expected a digit");
}

TEMPLATE bool is_at(const JsonScanner *scanner, const char *at, char byte) { return *at == byte && at < scanner->end; }

TEMPLATE const char *scan_number(JsonScanner *scanner, const char *at) {
    at += *at == '-';
    const char *whole = at;
    if (!(at = scan_digit_run(scanner, at))) return NULL;
    if (*whole == '0' && at > whole + 1) return json_fault(scanner, whole, "expected a number without leading zeros");
    if (UNLIKELY(at - whole > SAFE_DIGITS_MAX)) scanner->saw_extremes = true;
    if (is_at(scanner, at, '.') && !(at = scan_digit_run(scanner, at + 1))) return NULL;
    if (!is_at(scanner, at, 'e') && !is_at(scanner, at, 'E')) return at;
    scanner->saw_extremes = true;
    at++;
    return scan_digit_run(scanner, at + (is_at(scanner, at, '+') || is_at(scanner, at, '-')));
}

TEMPLATE const char *scan_scalar(JsonScanner *scanner, const char *at) {
    if (LIKELY(at < scanner->end)) {
        if (*at == '"') return json_scan_string(scanner, at);
        if (json_is_digit(*at) || *at == '-') return scan_number(scanner, at);
        Str rest = {at, (size_t)(scanner->end - at)};
        if (str_starts_with(rest, STR("true")) || str_starts_with(rest, STR("null"))) return at + strlen("true");
        if (str_starts_with(rest, STR("false"))) return at + strlen("false");
    }
    return json_fault(scanner, at, "expected a value");
}

TEMPLATE const char *scan_key(JsonScanner *scanner, const char *at, Str *key) {
    const char *start = json_skip_space(at, scanner->end);
    if (!is_at(scanner, start, '"')) return json_fault(scanner, start, "expected a key in double quotes");
    if (!(at = json_scan_string(scanner, start))) return NULL;
    *key = (Str){start, (size_t)(at - start)};
    at = json_skip_space(at, scanner->end);
    if (!is_at(scanner, at, ':')) return json_fault(scanner, at, "expected a colon");
    return json_skip_space(at + 1, scanner->end);
}

const char *json_scan_key(JsonScanner *scanner, const char *at, Str *key) { return scan_key(scanner, at, key); }

TEMPLATE void follow_trail(JsonTrail *trail, size_t depth, Str key, const char *value) {
    if (depth <= trail->followed) trail->count = trail->followed; /* The object that had the next name has ended. */
    if (depth != trail->followed + 1 || trail->followed == trail->count) return;
    Str name = trail->names[trail->followed];
    if (key.size < name.size + 2 || !str_equal(json_string(key, trail->scratch), name)) return;
    trail->followed++;
    trail->key = key;
    trail->value = value;
}

TEMPLATE const char *scan_container(JsonScanner *scanner, const char *at, JsonTrail *trail) {
    char closers[JSON_DEPTH_MAX];
    size_t depth = 0;
    for (const char *end = scanner->end;;) {
        bool is_open = false; /* Whether a container has just begun, and has items. */
        if (is_at(scanner, at, '{') || is_at(scanner, at, '[')) {
            if (depth == JSON_DEPTH_MAX) return json_fault(scanner, at, "expected at most 1024 levels of nesting");
            closers[depth++] = *at == '{' ? '}' : ']';
            at = json_skip_space(at + 1, end);
            is_open = !is_at(scanner, at, closers[depth - 1]);
        } else if (!(at = scan_scalar(scanner, at))) {
            return NULL;
        }
        if (!is_open) {
            for (at = json_skip_space(at, end); is_at(scanner, at, closers[depth - 1]);
                 at = json_skip_space(at + 1, end))
                if (--depth == 0) return at + 1;
            if (!is_at(scanner, at, ','))
                return json_fault(scanner, at, closers[depth - 1] == '}' ? "expected , or }" : "expected , or ]");
            at = json_skip_space(at + 1, end);
        }
        Str key = {0};
        if (closers[depth - 1] != '}') continue;
        if (!(at = scan_key(scanner, at, &key))) return NULL;
        if (trail) follow_trail(trail, depth, key, at);
    }
}

__attribute__((noinline)) static const char *skip_container(JsonScanner *scanner, const char *at) {
    return scan_container(scanner, at, NULL);
}

const char *json_scan_value(JsonScanner *scanner, const char *at) {
    return is_at(scanner, at, '{') || is_at(scanner, at, '[') ? skip_container(scanner, at) : scan_scalar(scanner, at);
}

static const char *skip_ascii(const char *at, const char *end) {
    for (; at < end; at += LANE_COUNT) {
        unsigned high = LANES_MASK(lanes_load(at));
        if (high) return MIN(at + __builtin_ctz(high), end);
    }
    return end;
}

bool json_scan_document(JsonScanner *scanner, Str text, Str *value) {
    return json_scan_document_along(scanner, text, NULL, value);
}

bool json_scan_document_along(JsonScanner *scanner, Str text, JsonTrail *trail, Str *value) {
    const char *end = text.data + text.size;
    *scanner = (JsonScanner){.end = end};
    const char *start = json_skip_space(text.data, end);
    const char *at =
        trail && is_at(scanner, start, '{') ? scan_container(scanner, start, trail) : json_scan_value(scanner, start);
    TRY(at);
    *value = (Str){start, (size_t)(at - start)};
    if ((at = json_skip_space(at, end)) < end) return json_fault(scanner, at, "expected nothing more");
    at = skip_ascii(start, end);
    return at == end || g_utf8_validate_len(at, (size_t)(end - at), &at) || json_fault(scanner, at, "expected UTF-8");
}

bool json_is_integer(Str number) {
    for (size_t i = 1; i < number.size; i++)
        if (!json_is_digit(number.data[i])) return false;
    return true;
}

/* Reads one \u escape, or two that make a pair. */
static gunichar read_character(const char **at, const char *end) {
    int32_t unit = unicode_escape(*at, end);
    *at += UNICODE_ESCAPE_BYTES;
    if (unit < HIGH_SURROGATES || unit >= LOW_SURROGATES + (1 << SURROGATE_BITS)) return (gunichar)unit;
    int32_t low = unicode_escape(*at, end) - LOW_SURROGATES;
    if (unit >= LOW_SURROGATES || low < 0 || low >= 1 << SURROGATE_BITS) return REPLACEMENT_CHARACTER;
    *at += UNICODE_ESCAPE_BYTES;
    return (gunichar)(FIRST_PAIRED_CHARACTER + ((unit - HIGH_SURROGATES) << SURROGATE_BITS) + low);
}

bool json_has_lone_surrogate(Str string) {
    for (const char *at = string.data, *end = at + string.size; (at = lanes_find(at, end, '\\', '\\', '\\')) < end;) {
        int32_t unit = unicode_escape(at, end);
        if (unit < 0)
            at += 2;
        else if (read_character(&at, end) == REPLACEMENT_CHARACTER && unit != REPLACEMENT_CHARACTER)
            return true;
    }
    return false;
}

Str json_next_token(Str *rest) {
    JsonScanner scanner = {.end = rest->data + rest->size};
    const char *start = json_skip_space(rest->data, scanner.end), *stop = start;
    if (start < scanner.end) stop = strchr("{}[],:", *start) ? start + 1 : scan_scalar(&scanner, start);
    *rest = (Str){stop, (size_t)(scanner.end - stop)};
    return (Str){start, (size_t)(stop - start)};
}

Str json_string(Str value, Buffer *scratch) {
    const char *at = value.data + 1, *end = value.data + value.size - 1, *stop = json_find_string_stop(at, end);
    if (LIKELY(stop >= end)) return (Str){at, (size_t)(end - at)};
    scratch->size = 0;
    char *out = buffer_reserve(scratch, value.size);
    for (;; stop = json_find_string_stop(at, end)) {
        out = lanes_copy(out, at, (size_t)(stop - at));
        if ((at = stop) == end) break;
        if (at[1] == 'u') {
            out += g_unichar_to_utf8(read_character(&at, end), out);
        } else {
            *out++ = unescaped[(uint8_t)at[1]];
            at += 2;
        }
    }
    scratch->size = (size_t)(out - scratch->data);
    return (Str){buffer_text(scratch), scratch->size};
}

JsonItems json_items(Str container) {
    const char *end = container.data + container.size - 1;
    return (JsonItems){.at = json_is_container(container) ? container.data + 1 : end,
                       .end = end,
                       .has_keys = json_kind(container) == JSON_OBJECT};
}

bool json_next(JsonItems *items) {
    JsonScanner scanner = {.end = items->end};
    const char *at = json_skip_space(items->at, items->end);
    if (at == items->end) return false;
    at = json_skip_space(at + (*at == ','), items->end);
    if (items->has_keys) at = scan_key(&scanner, at, &items->key);
    items->at = json_scan_value(&scanner, at);
    items->value = (Str){at, (size_t)(items->at - at)};
    return true;
}

size_t json_length(Str value) {
    size_t length = 0;
    for (JsonItems items = json_items(value); json_next(&items);) length++;
    return length;
}

bool json_member(Str value, Str name, Buffer *scratch, Str *out) {
    for (JsonItems items = json_items(value); items.has_keys && json_next(&items);) {
        if (items.key.size < name.size + 2 || !str_equal(json_string(items.key, scratch), name)) continue;
        *out = items.value;
        return true;
    }
    return false;
}
