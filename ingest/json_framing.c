#include "ingest/json_framing.h"

#include "engine/json/scanner.h"
#include "ingest/decoders.h"

#include <glib.h>

static char opener_of(const InputFormat *format) { return format->variant & INPUT_JSON_ARRAYS ? '[' : '{'; }
static char closer_of(char opener) { return opener == '{' ? '}' : ']'; }
static bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

static const char *skip_separators(const char *at, const char *end, char opener, bool semicolons_too) {
    for (; at < end && *at != opener; at++) {
        if (json_is_space(*at) || *at == ',' || (semicolons_too && *at == ';')) continue;
        if (opener == '{' && (*at == '[' || *at == ']')) continue;
        if (!str_starts_with((Str){at, (size_t)(end - at)}, STR(BYTE_ORDER_MARK))) break;
        at += strlen(BYTE_ORDER_MARK) - 1;
    }
    return at;
}

const char *json_skip_between_rows(const char *at, const char *end, char opener) {
    return skip_separators(at, end, opener, true);
}

/* Follows quotes and one kind of bracket, and nothing else. */
typedef struct Walk {
    const char *start, *end;
    char opener;
    size_t indent_max;
    bool may_be_valid; /* Then a row is never cut where it could legally go on. */
} Walk;

static char last_before(const char *start, const char *at) {
    while (at > start && json_is_space(at[-1])) at--;
    return at > start ? at[-1] : '\0';
}

static bool next_line_begins_row(const Walk *walk, const char *line_feed) {
    const char *first = line_feed + 1;
    while (first < walk->end && is_blank(*first)) first++;
    if (first == walk->end || *first != walk->opener || (size_t)(first - line_feed - 1) > walk->indent_max)
        return false;
    char before = last_before(walk->start, line_feed);
    return !walk->may_be_valid || (before != '[' && before != ',' && before != ':');
}

/* NULL if the text ends first. What does not begin with the opener can end only at a line. */
static const char *walk_row(const Walk *walk) {
    const uint8_t opener = (uint8_t)walk->opener, closer = (uint8_t)closer_of(walk->opener);
    bool in_string = false, has_brackets = *walk->start == walk->opener;
    const char *escaped = NULL;
    size_t depth = 0;
    for (const char *block = walk->start; block < walk->end; block += LANE_COUNT) {
        Lanes lanes = lanes_load_before(block, walk->end);
        LaneFlags flags = (lanes == '"') | (lanes == '\\') | (lanes == '\n') | (lanes == opener) | (lanes == closer);
        for (unsigned marks = LANES_MASK(flags); marks; marks &= marks - 1) {
            const char *at = block + __builtin_ctz(marks);
            if (*at == '\n') {
                if (next_line_begins_row(walk, at)) return at;
                in_string = false;
            } else if (at == escaped) {
                continue;
            } else if (*at == '"') {
                in_string = !in_string;
            } else if (*at == '\\') {
                escaped = at + 1;
            } else if (!in_string && has_brackets) {
                depth = *at == walk->opener ? depth + 1 : depth - 1;
                if (!depth) return at + 1;
            }
        }
    }
    return NULL;
}

static const char *end_of_row(const char *start, const char *end, char opener) {
    return walk_row(&(Walk){start, end, opener, SIZE_MAX, true});
}

const char *json_resynchronize(Str input, const char *start, char opener) {
    const char *line = start, *end = input.data + input.size;
    while (line > input.data && is_blank(line[-1])) line--;
    size_t indent = *start == opener ? (size_t)(start - line) : SIZE_MAX;
    const char *stop = walk_row(&(Walk){start, end, opener, indent, false});
    return stop ? stop : end;
}

/* Within one value, a closing bracket is never followed by an opening one; and a line feed is never in a string. */
static size_t last_plain_boundary(Str bytes, char opener) {
    const Walk walk = {bytes.data, bytes.data + bytes.size, opener, 0};
    for (const char *at = walk.end; (at = memrchr(bytes.data, '\n', (size_t)(at - bytes.data)));)
        if (next_line_begins_row(&walk, at) && last_before(bytes.data, at) == closer_of(opener))
            return (size_t)(at + 1 - bytes.data);
    return 0;
}

size_t json_whole_rows(const InputFormat *format, const DecodeOptions *options, Str bytes) {
    char opener = opener_of(format);
    const char *whole = bytes.data + last_plain_boundary(bytes, opener), *end = bytes.data + bytes.size;
    for (const char *at; (at = json_skip_between_rows(whole, end, opener)) < end && (at = end_of_row(at, end, opener));)
        whole = at;
    return (size_t)(whole - bytes.data);
}

/* The first semicolon that ends a line, or `end`. */
static const char *end_of_statement(const char *at, const char *end) {
    for (; (at = lanes_find(at, end, ';', ';', ';')) < end; at++) {
        const char *next = at + 1;
        while (next < end && is_blank(*next)) next++;
        if (next == end || *next == '\n' || *next == '\r') break;
    }
    return at;
}

static bool has_blank_line(const char *at, const char *end) {
    const char *line_feed = memchr(at, '\n', (size_t)(end - at));
    return line_feed && memchr(line_feed + 1, '\n', (size_t)(end - line_feed - 1));
}

size_t json_inline_bytes(const InputFormat *format, Str script) {
    char opener = opener_of(format);
    for (const char *done = script.data, *end = script.data + script.size;;) {
        const char *at = skip_separators(done, end, opener, false);
        bool is_next_statement =
            at < end && (g_ascii_isalpha(*at) || *at == '-' || *at == '/') && has_blank_line(done, at);
        if (at == end || *at == ';' || is_next_statement) return (size_t)(at - script.data);
        if (*at != opener || !(done = end_of_row(at, end, opener)))
            return (size_t)(end_of_statement(at, end) - script.data);
    }
}
