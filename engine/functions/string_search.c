/* Functions that look for one string in another. */
#include "engine/columns/compare.h"
#include "engine/functions/text.h"

enum { SEARCH_ANY_CASE = 1, SEARCH_UTF8 = 2, SEARCH_NEEDLE_FIRST = 4 };

typedef struct Folded {
    Buffer text, needle;
} Folded;

static void folded_release(Folded *folded) {
    buffer_release(&folded->text);
    buffer_release(&folded->needle);
}

TEMPLATE Str fold(Row row, Str text, Buffer *folded) {
    return row_variant(row) & SEARCH_ANY_CASE ? text_fold_case(text, row_variant(row) & SEARCH_UTF8, folded) : text;
}

TEMPLATE Str text_of(Row row) {
    return fold(row, row_string(row, row_variant(row) & SEARCH_NEEDLE_FIRST ? 1 : 0), &((Folded *)row.scratch)->text);
}

TEMPLATE Str needle_of(Row row) {
    return fold(row, row_string(row, row_variant(row) & SEARCH_NEEDLE_FIRST ? 0 : 1), &((Folded *)row.scratch)->needle);
}

/* The byte at which to begin, which may lie past the end. */
TEMPLATE size_t start_of(Row row, Str text) {
    size_t skipped = row_has(row, 2) ? (size_t)MAX(row_integer(row, 2) - 1, 0) : 0;
    if (!skipped || !(row_variant(row) & SEARCH_UTF8)) return skipped;
    return skipped > utf8_length(text) ? TEXT_ABSENT : utf8_offset(text, skipped);
}

#define SEARCH_KERNEL(name, function)                                                                              \
    static bool name(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) { \
        AUTO(folded) Folded folded = {0};                                                                          \
        return run_rows(function, (Row){call, args, .scratch = &folded}, rows, out, err);                          \
    }

static bool append_position(Row row, Column *out, Error *err) {
    Str text = text_of(row);
    size_t found = text_find(text, needle_of(row), start_of(row, text));
    if (found == TEXT_ABSENT) return yield_integer(out, 0);
    return yield_integer(out, 1 + (row_variant(row) & SEARCH_UTF8 ? utf8_length(str_slice(text, 0, found)) : found));
}

static bool append_count(Row row, Column *out, Error *err) {
    Str text = text_of(row), needle = needle_of(row);
    size_t count = 0;
    for (size_t at = start_of(row, text); needle.size && (at = text_find(text, needle, at)) != TEXT_ABSENT; count++)
        at += needle.size;
    return yield_integer(out, count);
}

static bool append_has_token(Row row, Column *out, Error *err) {
    Str text = text_of(row), token = needle_of(row);
    for (size_t at = 0; token.size && (at = text_find(text, token, at)) != TEXT_ABSENT; at += token.size) {
        size_t end = at + token.size;
        if ((!at || !is_token_byte(text.data[at - 1])) && (end == text.size || !is_token_byte(text.data[end])))
            return yield_integer(out, true);
    }
    return yield_integer(out, false);
}

static bool append_has_any(Row row, Column *out, Error *err) {
    Str text = text_of(row);
    const Column *lists = row.args[1].column;
    size_t list = row.index & row.args[1].mask;
    for (size_t i = lists->offsets[list]; i < lists->offsets[list + 1]; i++) {
        Str needle = fold(row, column_string(lists->children[0], i), &((Folded *)row.scratch)->needle);
        if (text_find(text, needle, 0) != TEXT_ABSENT) return yield_integer(out, true);
    }
    return yield_integer(out, false);
}

SEARCH_KERNEL(run_position_by_row, append_position)
SEARCH_KERNEL(run_count, append_count)
SEARCH_KERNEL(run_has_token, append_has_token)
SEARCH_KERNEL(run_has_any, append_has_any)
SIGNATURE(bind_position, "ssi", type_of(TYPE_UINT64))
SIGNATURE(bind_has_any, "sa", type_of(TYPE_UINT8))

static bool run_position(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Column *texts = args[0].column;
    bool is_plain = !(call->def->variant & ~SEARCH_ANY_CASE) && call->arg_count == 2 && texts->rows == rows;
    if (!is_plain || !arg_is_constant(args[1]) || !arg_string(args[1], 0).size)
        return run_position_by_row(call, exec, args, rows, out, err);
    AUTO(folded) Folded folded = {0};
    Near near = near_of(call, args);
    Row row = {call, args, .scratch = &folded, .near = &near};
    *out = column_new_fixed(call->result, rows);
    text_find_in_rows(texts, fold(row, text_of_rows(texts), &folded.text), needle_of(row), (*out)->data);
    return true;
}

static bool bind_has_token(const Planning *planning, Call *call, Error *err) {
    TRY(call_signature(call, "sS", type_of(TYPE_UINT8), err));
    Str token = column_string(call->constants[1], 0);
    for (size_t i = 0; i < token.size; i++) {
        if (is_token_byte(token.data[i])) continue;
        error_set(err, ERR_BAD_ARGUMENTS, "%s is not one token: it has a separator", excerpt(token).text);
        return WITH_HINT(err, "use position or LIKE to look for any text");
    }
    return true;
}

ROW_KERNEL(run_starts_with) { return yield_integer(out, text_starts_with(row_string(row, 0), row_string(row, 1))); }
ROW_KERNEL(run_ends_with) { return yield_integer(out, text_ends_with(row_string(row, 0), row_string(row, 1))); }

enum { AT_START, AT_END };

ROW_KERNEL(run_array_affix) {
    const Column *whole = row.args[0].column, *affix = row.args[1].column;
    size_t whole_row = row.index & row.args[0].mask, affix_row = row.index & row.args[1].mask;
    size_t length = column_length(affix, affix_row);
    bool holds = length <= column_length(whole, whole_row);
    size_t begin = row_variant(row) == AT_END ? whole->offsets[whole_row + 1] - length : whole->offsets[whole_row];
    for (size_t i = 0; holds && i < length; i++)
        holds = !column_compare(whole->children[0], begin + i, affix->children[0], affix->offsets[affix_row] + i);
    return yield_integer(out, holds);
}

static bool bind_affix(const Planning *planning, Call *call, Error *err) {
    const Type **types = call->arg_types;
    if (types[0]->kind != TYPE_ARRAY || types[1]->kind != TYPE_ARRAY)
        return bind_text_to_condition(planning, call, err);
    TRY(type_common(types[0], types[1], &types[0], err));
    types[1] = types[0];
    call->run = run_array_affix;
    call->result = type_of(TYPE_UINT8);
    return call_expect(call, 0, !type_holds_states(types[0]), "an array of ordinary values", err);
}

#define POSITION(function, kernel, how) \
    .name = function, .args_min = 2, .args_max = 3, .bind = bind_position, .run = kernel, .variant = (how)
#define TEST(function, binder, kernel) .name = function, .args_min = 2, .args_max = 2, .bind = binder, .run = kernel

const FunctionDef string_search_functions[] = {
    {TEST("startsWith", bind_affix, run_starts_with), .variant = AT_START, .aliases = {"startsWithUTF8"},
     .doc = "Whether a string or an array begins with a prefix.", .example = {"startsWith('riffle', 'ri')", "1"}},
    {TEST("endsWith", bind_affix, run_ends_with), .variant = AT_END, .aliases = {"endsWithUTF8"},
     .doc = "Whether a string or an array ends with a suffix.", .example = {"endsWith('riffle', 'le')", "1"}},
    {POSITION("position", run_position, 0), .flags = FUNCTION_ANY_CASE,
     .doc = "The byte, counted from 1, at which a substring first occurs from an optional start; or 0.",
     .example = {"position('riffle', 'f')", "3"}},
    {POSITION("locate", run_position, SEARCH_NEEDLE_FIRST), .flags = FUNCTION_ANY_CASE,
     .doc = "position, with the substring first.", .example = {"locate('f', 'riffle')", "3"}},
    {POSITION("positionCaseInsensitive", run_position, SEARCH_ANY_CASE), .aliases = {"instr"},
     .flags = FUNCTION_ANY_CASE, .doc = "position, ignoring the case of ASCII letters.",
     .example = {"positionCaseInsensitive('riffle', 'F')", "3"}},
    {POSITION("positionUTF8", run_position, SEARCH_UTF8), .doc = "position, counting code points.",
     .example = {"positionUTF8('été', 't')", "2"}},
    {POSITION("positionCaseInsensitiveUTF8", run_position, SEARCH_ANY_CASE | SEARCH_UTF8),
     .doc = "positionUTF8, ignoring case.", .example = {"positionCaseInsensitiveUTF8('thé', 'É')", "3"}},
    {POSITION("countSubstrings", run_count, 0), .flags = FUNCTION_ANY_CASE,
     .doc = "How often a substring occurs without overlapping.", .example = {"countSubstrings('aaaaa', 'aa')", "2"}},
    {POSITION("countSubstringsCaseInsensitive", run_count, SEARCH_ANY_CASE),
     .doc = "countSubstrings, ignoring the case of ASCII letters.",
     .example = {"countSubstringsCaseInsensitive('aA', 'a')", "2"}},
    {TEST("hasToken", bind_has_token, run_has_token),
     .doc = "Whether a word occurs between separators, which are ASCII other than letters and digits.",
     .example = {"hasToken('disk full', 'full')", "1"}},
    {TEST("hasTokenCaseInsensitive", bind_has_token, run_has_token), .variant = SEARCH_ANY_CASE,
     .doc = "hasToken, ignoring the case of ASCII letters.",
     .example = {"hasTokenCaseInsensitive('Disk full', 'disk')", "1"}},
    {TEST("multiSearchAny", bind_has_any, run_has_any), .aliases = {"multiSearchAnyUTF8"},
     .doc = "Whether any of an array of substrings occurs.", .example = {"multiSearchAny('riffle', ['x', 'ff'])", "1"}},
    {TEST("multiSearchAnyCaseInsensitive", bind_has_any, run_has_any), .variant = SEARCH_ANY_CASE,
     .doc = "multiSearchAny, ignoring the case of ASCII letters.",
     .example = {"multiSearchAnyCaseInsensitive('riffle', ['FF'])", "1"}},
    {TEST("multiSearchAnyCaseInsensitiveUTF8", bind_has_any, run_has_any), .variant = SEARCH_ANY_CASE | SEARCH_UTF8,
     .doc = "multiSearchAny, ignoring case.", .example = {"multiSearchAnyCaseInsensitiveUTF8('thé', ['É'])", "1"}},
    {0},
};
