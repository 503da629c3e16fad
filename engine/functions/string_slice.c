/* Functions that cut pieces out of a string. */
#include "engine/functions/regexp.h"

#include <glib.h>

/* ---- By position ---- */

enum { IN_BYTES, IN_CODE_POINTS };

TEMPLATE int64_t length_in_units(Row row, Str text) {
    return (int64_t)(row_variant(row) == IN_CODE_POINTS ? utf8_length(text) : text.size);
}

/* The units from `begin` to `end`, as far as the text has them. */
TEMPLATE bool yield_span(Row row, Str text, int64_t begin, int64_t end, Column *out) {
    begin = MAX(begin, 0);
    if (end <= begin) return yield_text(out, STR(""));
    if (row_variant(row) == IN_BYTES)
        return yield_piece(out, str_slice(text, MIN((size_t)begin, text.size), MIN((size_t)end, text.size)));
    text = text_from(text, utf8_offset(text, (size_t)begin));
    return yield_piece(out, str_slice(text, 0, utf8_offset(text, (size_t)(end - begin))));
}

SIGNATURE(bind_substring, "sn", type_of(TYPE_STRING))
ROW_KERNEL(run_substring) {
    Str text = row_string(row, 0);
    int64_t offset = row_integer(row, 1), count = row_has(row, 2) ? row_integer(row, 2) : INT64_MAX / 2;
    if (!offset) return yield_text(out, STR(""));
    int64_t begin = offset > 0 ? offset - 1 : length_in_units(row, text) + offset;
    /* ClickHouse counts the part before the start against the length, except in text that is not ASCII. */
    if (begin < 0 && row_variant(row) == IN_CODE_POINTS && !text_is_ascii(text)) begin = 0;
    return yield_span(row, text, begin, count >= 0 ? begin + count : length_in_units(row, text) + count, out);
}

ROW_KERNEL(run_left) {
    Str text = row_string(row, 0);
    int64_t count = row_integer(row, 1);
    return yield_span(row, text, 0, count >= 0 ? count : length_in_units(row, text) + count, out);
}

ROW_KERNEL(run_right) {
    Str text = row_string(row, 0);
    int64_t count = row_integer(row, 1), length = length_in_units(row, text);
    return yield_span(row, text, count >= 0 ? length - count : -count, length, out);
}

/* ---- By content ---- */

enum { TRIM_LEFT = 1, TRIM_RIGHT = 2 };

static bool is_among(char byte, Str set) {
    return set.size == 1 ? byte == set.data[0] : set.size && memchr(set.data, byte, set.size);
}

SIGNATURE(bind_trim, "sS", type_of(TYPE_STRING))
ROW_KERNEL(run_trim) {
    Str text = row_string(row, 0), unwanted = row_has(row, 1) ? row_string(row, 1) : STR(" ");
    while (row_variant(row) & TRIM_LEFT && text.size && is_among(text.data[0], unwanted)) text = text_from(text, 1);
    while (row_variant(row) & TRIM_RIGHT && text.size && is_among(text.data[text.size - 1], unwanted)) text.size--;
    return yield_piece(out, text);
}

static bool expect_one_byte(const Call *call, size_t arg, Error *err) {
    Str delimiter = column_string(call->constants[arg], 0);
    return delimiter.size == 1 || FAIL(err, ERR_BAD_ARGUMENTS, "the delimiter of %s must be one byte, not %s",
                                       call->def->name, excerpt(delimiter).text);
}

static bool bind_substring_index(const Planning *planning, Call *call, Error *err) {
    return call_signature(call, "sSi", type_of(TYPE_STRING), err) && expect_one_byte(call, 1, err);
}

ROW_KERNEL(run_substring_index) {
    Str text = row_string(row, 0);
    char delimiter = row_string(row, 1).data[0];
    int64_t count = row_integer(row, 2);
    if (!count) return yield_text(out, STR(""));
    for (size_t i = 0; count > 0 && i < text.size; i++)
        if (text.data[i] == delimiter && !--count) return yield_text(out, str_slice(text, 0, i));
    for (size_t i = text.size; count < 0 && i; i--)
        if (text.data[i - 1] == delimiter && !++count) return yield_text(out, text_from(text, i));
    return yield_text(out, text);
}

/* ---- Splitting ---- */

TEMPLATE size_t piece_limit(Row row, size_t arg) {
    return row_has(row, arg) && row_integer(row, arg) > 0 ? (size_t)row_integer(row, arg) : SIZE_MAX;
}

SIGNATURE(bind_split, "Ssi", type_array(type_of(TYPE_STRING)))

static bool bind_split_by_char(const Planning *planning, Call *call, Error *err) {
    return bind_split(planning, call, err) && expect_one_byte(call, 0, err);
}

/* Finds the separators of a whole block at once, so that no search waits for the one before it. */
TEMPLATE void split_by_byte(Str text, uint8_t separator, Column *pieces) {
    char *bytes = column_begin_string(pieces, text.size) - pieces->offsets[pieces->rows];
    uint64_t used = pieces->offsets[pieces->rows];
    for (size_t block = 0, begin = 0; block <= text.size; block += LANES_BLOCK_BYTES) {
        uint64_t ends = lanes_block_mask(text.data + block, separator);
        if (text.size - block < LANES_BLOCK_BYTES) {
            uint64_t last = 1ULL << (text.size - block);
            ends = (ends & (last - 1)) | last;
        }
        column_reserve(pieces, LANES_BLOCK_BYTES);
        uint64_t *offsets = pieces->offsets;
        size_t count = pieces->rows;
        for (; ends; ends &= ends - 1) {
            size_t end = block + (size_t)__builtin_ctzll(ends);
            lanes_copy(bytes + used, text.data + begin, end - begin);
            offsets[++count] = used += end - begin;
            begin = end + 1;
        }
        pieces->rows = count;
    }
}

ROW_KERNEL(run_split) {
    Str separator = row_string(row, 0), text = row_string(row, 1);
    size_t left = piece_limit(row, 2);
    if (separator.size == 1 && left > text.size) {
        split_by_byte(text, (uint8_t)separator.data[0], out->children[0]);
        return yield_nested(out);
    }
    for (size_t i = 0; !separator.size && i < MIN(text.size, left); i++)
        column_append_string(out->children[0], str_slice(text, i, i + 1));
    for (size_t begin = 0; separator.size && begin <= text.size && left; left--) {
        size_t found = text_find(text, separator, begin), end = MIN(found, text.size);
        yield_piece(out->children[0], str_slice(text, begin, end));
        begin = end + separator.size;
    }
    return yield_nested(out);
}

static bool append_split_by_regexp(Row row, Column *out, Error *err) {
    Matcher *matcher = row.scratch;
    Str text = row_string(row, 1);
    size_t begin = 0;
    for (size_t left = piece_limit(row, 2); left; left--) {
        TRY(matcher_find(matcher, text, begin, err));
        bool is_last = !matcher->found || matcher->begin == matcher->end;
        column_append_string(out->children[0], str_slice(text, begin, is_last ? text.size : matcher->begin));
        if (is_last) break;
        begin = matcher->end;
    }
    return yield_nested(out);
}

static bool run_split_by_regexp(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                                Error *err) {
    AUTO(matcher) Matcher matcher = {.regexp = call->data};
    return run_rows(append_split_by_regexp, (Row){call, args, .scratch = &matcher}, rows, out, err);
}

static bool bind_split_by_regexp(const Planning *planning, Call *call, Error *err) {
    TRY(bind_split(planning, call, err));
    if (!column_length(call->constants[0], 0)) call->run = run_split;
    return call_compile_regexp(planning, call, 0, err);
}

typedef enum Words { WORDS_NOT_SPACE, WORDS_NOT_PUNCTUATION, WORDS_OF_LETTERS, WORDS_OF_TOKENS } Words;

static bool is_word_byte(Words words, char byte) {
    bool is_space = g_ascii_isspace(byte) || byte == '\v';
    switch (words) {
    case WORDS_NOT_SPACE: return !is_space;
    case WORDS_NOT_PUNCTUATION: return !is_space && !g_ascii_ispunct(byte);
    case WORDS_OF_LETTERS: return ascii_is_letter(byte);
    default: return is_token_byte(byte);
    }
}

SIGNATURE(bind_words, "si", type_array(type_of(TYPE_STRING)))
ROW_KERNEL(run_words) {
    Str text = row_string(row, 0);
    for (size_t begin = 0, end, left = piece_limit(row, 1); begin < text.size && left; begin = end + 1) {
        for (end = begin; end < text.size && is_word_byte((Words)row_variant(row), text.data[end]);) end++;
        if (end == begin) continue;
        column_append_string(out->children[0], str_slice(text, begin, end));
        left--;
    }
    return yield_nested(out);
}

#define SUBSTRING(function, kernel, most_args, unit) \
    .name = function, .args_min = 2, .args_max = most_args, .bind = bind_substring, .run = kernel, .variant = unit
#define TRIM(function, alias, sides)                                                                                   \
    .name = function, .aliases = {alias}, .args_min = 1, .args_max = 2, .flags = FUNCTION_ANY_CASE, .bind = bind_trim, \
    .run = run_trim, .variant = (sides)
#define SPLIT(function, binder, kernel) .name = function, .args_min = 2, .args_max = 3, .bind = binder, .run = kernel
#define WORDS(function, most_args, words) \
    .name = function, .args_min = 1, .args_max = most_args, .bind = bind_words, .run = run_words, .variant = words

const FunctionDef string_slice_functions[] = {
    {SUBSTRING("substring", run_substring, 3, IN_BYTES), .aliases = {"substr", "mid", "byteSlice"},
     .flags = FUNCTION_ANY_CASE,
     .doc = "The bytes from a position, counted from 1 or back from the end, up to a length.",
     .example = {"substring('riffle', 2, 3)", "iff"}},
    {SUBSTRING("substringUTF8", run_substring, 3, IN_CODE_POINTS), .doc = "substring, counting code points.",
     .example = {"substringUTF8('été', 2)", "té"}},
    {SUBSTRING("left", run_left, 2, IN_BYTES), .flags = FUNCTION_ANY_CASE,
     .doc = "The first n bytes, or all but the last -n.", .example = {"left('riffle', 4)", "riff"}},
    {SUBSTRING("right", run_right, 2, IN_BYTES), .flags = FUNCTION_ANY_CASE,
     .doc = "The last n bytes, or all but the first -n.", .example = {"right('riffle', 2)", "le"}},
    {SUBSTRING("leftUTF8", run_left, 2, IN_CODE_POINTS), .doc = "left, counting code points.",
     .example = {"leftUTF8('été', 2)", "ét"}},
    {SUBSTRING("rightUTF8", run_right, 2, IN_CODE_POINTS), .doc = "right, counting code points.",
     .example = {"rightUTF8('été', 2)", "té"}},
    {TRIM("trimLeft", "ltrim", TRIM_LEFT), .doc = "A string without leading spaces, or the given characters.",
     .example = {"trimLeft('007', '0')", "7"}},
    {TRIM("trimRight", "rtrim", TRIM_RIGHT), .doc = "A string without trailing spaces, or the given characters.",
     .example = {"trimRight('1.50', '0')", "1.5"}},
    {TRIM("trimBoth", "trim", TRIM_LEFT | TRIM_RIGHT),
     .doc = "A string without spaces, or the given characters, at either end.", .example = {"trimBoth('  a ')", "a"}},
    {.name = "substringIndex",
     .aliases = {"SUBSTRING_INDEX"},
     .args_min = 3,
     .args_max = 3,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_substring_index,
     .run = run_substring_index,
     .doc = "What comes before the nth delimiter, or after the nth from the end if n is negative.",
     .example = {"substringIndex('a.b.c', '.', -2)", "b.c"}},
    {SPLIT("splitByChar", bind_split_by_char, run_split), .doc = "The pieces between the occurrences of one byte.",
     .example = {"splitByChar(',', 'a,,b')", "['a','','b']"}},
    {SPLIT("splitByString", bind_split, run_split), .doc = "The pieces between the occurrences of a separator.",
     .example = {"splitByString('::', 'a::b')", "['a','b']"}},
    {SPLIT("splitByRegexp", bind_split_by_regexp, run_split_by_regexp),
     .doc = "The pieces between the matches of a regular expression.",
     .example = {"splitByRegexp('[0-9]+', 'a12b')", "['a','b']"}},
    {WORDS("splitByWhitespace", 2, WORDS_NOT_SPACE), .doc = "The words between white space.",
     .example = {"splitByWhitespace(' a  b')", "['a','b']"}},
    {WORDS("splitByNonAlpha", 2, WORDS_NOT_PUNCTUATION), .doc = "The words between white space and punctuation.",
     .example = {"splitByNonAlpha('a1, b')", "['a1','b']"}},
    {WORDS("alphaTokens", 2, WORDS_OF_LETTERS), .aliases = {"splitByAlpha"}, .doc = "The runs of ASCII letters.",
     .example = {"alphaTokens('a1b')", "['a','b']"}},
    {WORDS("tokens", 1, WORDS_OF_TOKENS), .doc = "The tokens that hasToken would find.",
     .example = {"tokens('a1_b')", "['a1','b']"}},
    {0},
};
