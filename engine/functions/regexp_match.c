/* Functions that take a regular expression as their second argument. */
#include "engine/functions/regexp.h"

typedef struct Work {
    Matcher matcher;
    Buffer text;
} Work;

static void work_release(Work *work) {
    matcher_release(&work->matcher);
    buffer_release(&work->text);
}

/* Defines the kernel `name`. What follows is its body for a row whose first match has been looked for. */
#define MATCH_KERNEL(name)                                                                                         \
    TEMPLATE bool name##_matched(Row row, Matcher *matcher, Column *out, Error *err);                              \
    TEMPLATE bool name##_row(Row row, Column *out, Error *err) {                                                   \
        Matcher *matcher = &((Work *)row.scratch)->matcher;                                                        \
        if (!row.call->data) TRY(matcher_use(matcher, row_string(row, 1), err));                                   \
        return matcher_find_first(matcher, row_string(row, 0), err) && name##_matched(row, matcher, out, err);     \
    }                                                                                                              \
    static bool name(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) { \
        AUTO(work) Work work = {.matcher.regexp = call->data};                                                     \
        return run_rows(name##_row, (Row){call, args, .scratch = &work}, rows, out, err);                          \
    }                                                                                                              \
    TEMPLATE bool name##_matched(Row row, Matcher *matcher, Column *out, Error *err)

/* Goes on after a match, and like ClickHouse past one byte if that was empty. */
static bool find_next(Matcher *matcher, Error *err) {
    size_t from = matcher->end;
    if (matcher->begin == matcher->end) {
        matcher->found = from < matcher->text.size;
        if (!matcher->found) return true;
        from++;
    }
    return matcher_find(matcher, matcher->text, from, err);
}

static bool bind_with(const Planning *planning, Call *call, const char *letters, const Type *result, Error *err) {
    return call_signature(call, letters, result, err) && call_compile_regexp(planning, call, 1, err);
}

#define MATCH_SIGNATURE(name, letters, result)                           \
    static bool name(const Planning *planning, Call *call, Error *err) { \
        return bind_with(planning, call, letters, result, err);          \
    }

/* ---- Testing and counting ---- */

MATCH_SIGNATURE(bind_match, "s", type_of(TYPE_UINT8))
MATCH_KERNEL(run_match) { return yield_integer(out, matcher->found); }

MATCH_SIGNATURE(bind_count_matches, "sS", type_of(TYPE_UINT64))
MATCH_KERNEL(run_count_matches) {
    size_t count = 0;
    while (matcher->found) {
        count += matcher->begin < matcher->end;
        TRY(find_next(matcher, err));
    }
    return yield_integer(out, count);
}

static bool bind_match_any(const Planning *planning, Call *call, Error *err) {
    TRY(call_signature(call, "sa", type_of(TYPE_UINT8), err));
    if (!call->constants[1])
        return FAIL(err, ERR_ILLEGAL_COLUMN, "the patterns of %s must be constant", call->def->name);
    const Column *patterns = call->constants[1]->children[0];
    AUTO(buffer) Buffer choice = {0};
    for (size_t i = 0; i < patterns->rows; i++)
        buffer_printf(&choice, "%s(?:%.*s)", i ? "|" : "", STR_ARG(column_string(patterns, i)));
    const Regexp *regexp;
    TRY(regexp_compile(planning->arena, patterns->rows ? buffer_str(&choice) : STR("[^\\s\\S]"), true, &regexp, err));
    call->data = regexp;
    return true;
}

/* ---- Extracting ---- */

static Str first_group_or_all(const Matcher *matcher) {
    return matcher_group(matcher, MIN(regexp_group_count(matcher->regexp), 1));
}

MATCH_SIGNATURE(bind_extract, "sSi", type_of(TYPE_STRING))
MATCH_KERNEL(run_extract) {
    if (!row_has(row, 2)) return yield_text(out, matcher->found ? first_group_or_all(matcher) : STR(""));
    size_t group = (size_t)row_integer(row, 2), group_count = regexp_group_count(matcher->regexp);
    if (group > group_count)
        return FAIL(err, ERR_INDEX_OF_POSITIONAL_ARGUMENT_IS_OUT_OF_RANGE,
                    "the group given to %s must be from 0 to %zu", row.call->def->name, group_count);
    return yield_text(out, matcher->found ? matcher_group(matcher, group) : STR(""));
}

MATCH_SIGNATURE(bind_extract_all, "sS", type_array(type_of(TYPE_STRING)))
MATCH_KERNEL(run_extract_all) {
    while (matcher->found && matcher->begin < matcher->end) {
        column_append_string(out->children[0], first_group_or_all(matcher));
        TRY(find_next(matcher, err));
    }
    return yield_nested(out);
}

enum { FIRST_MATCH, EVERY_MATCH };

static bool bind_groups(const Planning *planning, Call *call, Error *err) {
    TRY(bind_extract_all(planning, call, err));
    if (call->def->variant == EVERY_MATCH) call->result = type_array(call->result);
    return regexp_group_count(call->data) ||
           FAIL(err, ERR_BAD_ARGUMENTS, "the regular expression of %s has no group in parentheses", call->def->name);
}

static bool yield_groups(const Matcher *matcher, Column *out) {
    for (size_t group = 1; matcher->found && group <= regexp_group_count(matcher->regexp); group++)
        column_append_string(out->children[0], matcher_group(matcher, group));
    return yield_nested(out);
}

MATCH_KERNEL(run_groups) { return yield_groups(matcher, out); }

MATCH_KERNEL(run_groups_by_match) {
    while (matcher->found && matcher->begin < matcher->text.size) {
        yield_groups(matcher, out->children[0]);
        TRY(memory_admit(0, 0, err) && find_next(matcher, err));
    }
    return yield_nested(out);
}

MATCH_KERNEL(run_matches_by_group) {
    for (size_t group = 1; group <= regexp_group_count(matcher->regexp); group++) {
        if (group > 1) TRY(memory_admit(0, 0, err) && matcher_find(matcher, matcher->text, 0, err));
        while (matcher->found && matcher->begin < matcher->text.size) {
            column_append_string(out->children[0]->children[0], matcher_group(matcher, group));
            TRY(find_next(matcher, err));
        }
        column_end_nested(out->children[0]);
    }
    return yield_nested(out);
}

/* ---- Replacing ---- */

/* In a replacement \0 to \9 stand for groups, and a backslash before anything else is dropped. */
static bool append_replacement(const Matcher *matcher, Str replacement, Buffer *out, Error *err) {
    for (size_t i = 0; i < replacement.size; i++) {
        bool is_escaped = replacement.data[i] == '\\' && i + 1 < replacement.size;
        i += is_escaped;
        Str piece = str_slice(replacement, i, i + 1);
        if (is_escaped && ascii_is_digit(piece.data[0])) {
            size_t group = (size_t)(piece.data[0] - '0');
            if (group > regexp_group_count(matcher->regexp))
                return FAIL(err, ERR_BAD_ARGUMENTS,
                            "the replacement %s names a group that the regular expression lacks",
                            excerpt(replacement).text);
            piece = matcher_group(matcher, group);
        }
        TRY(text_append(out, piece, err));
    }
    return true;
}

MATCH_SIGNATURE(bind_replace, "s", type_of(TYPE_STRING))
MATCH_KERNEL(run_replace) {
    if (!matcher->found || !row_string(row, 1).size) return yield_text(out, matcher->text);
    Buffer *replaced = &((Work *)row.scratch)->text;
    size_t done = replaced->size = 0;
    while (matcher->found) {
        buffer_append_str(replaced, str_slice(matcher->text, done, matcher->begin));
        TRY(append_replacement(matcher, row_string(row, 2), replaced, err));
        done = matcher->end;
        if (row_variant(row) == FIRST_MATCH) break;
        TRY(find_next(matcher, err));
    }
    buffer_append_str(replaced, text_from(matcher->text, done));
    return yield_text(out, buffer_str(replaced));
}

ROW_KERNEL(run_quote_meta) {
    Str text = row_string(row, 0);
    char *start = column_begin_string(out, 2 * text.size), *to = start;
    for (size_t i = 0; i < text.size; i++) {
        if (strchr("\\|()^$.[]?*+{:-", text.data[i])) *to++ = '\\';
        *to++ = text.data[i];
    }
    return yield_written(out, (size_t)(to - start));
}

#define MATCHING(function, arity, binder, kernel) \
    .name = function, .args_min = arity, .args_max = arity, .bind = binder, .run = kernel

const FunctionDef regexp_functions[] = {
    {MATCHING("match", 2, bind_match, run_match), .aliases = {"REGEXP_MATCHES"}, .flags = FUNCTION_ANY_CASE,
     .doc = "Whether a regular expression matches anywhere in a string.", .example = {"match('riffle', 'f+l')", "1"}},
    {MATCHING("multiMatchAny", 2, bind_match_any, run_match),
     .doc = "Whether any of a constant array of regular expressions matches.",
     .example = {"multiMatchAny('riffle', ['^x', 'e$'])", "1"}},
    {MATCHING("countMatches", 2, bind_count_matches, run_count_matches),
     .doc = "How many matches there are that are not empty.", .example = {"countMatches('a1b22', '[0-9]+')", "2"}},
    {MATCHING("extract", 2, bind_extract, run_extract), .doc = "The first match, or its first group if there is one.",
     .example = {"extract('id=42', '=([0-9]+)')", "42"}},
    {.name = "regexpExtract",
     .aliases = {"REGEXP_EXTRACT"},
     .args_min = 2,
     .args_max = 3,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_extract,
     .run = run_extract,
     .doc = "A group of the first match, by number.",
     .example = {"regexpExtract('3-7', '(.)-(.)', 2)", "7"}},
    {MATCHING("extractAll", 2, bind_extract_all, run_extract_all),
     .doc = "Every match, or its first group if there is one.",
     .example = {"extractAll('a1b22', '[0-9]+')", "['1','22']"}},
    {MATCHING("extractGroups", 2, bind_groups, run_groups), .variant = FIRST_MATCH,
     .doc = "The groups of the first match.", .example = {"extractGroups('a=1', '(.)=(.)')", "['a','1']"}},
    {MATCHING("extractAllGroupsVertical", 2, bind_groups, run_groups_by_match), .aliases = {"extractAllGroups"},
     .variant = EVERY_MATCH, .doc = "For each match, its groups.",
     .example = {"extractAllGroups('a=1 b=2', '(.)=(.)')", "[['a','1'],['b','2']]"}},
    {MATCHING("extractAllGroupsHorizontal", 2, bind_groups, run_matches_by_group), .variant = EVERY_MATCH,
     .doc = "For each group, its text in every match.",
     .example = {"extractAllGroupsHorizontal('a=1 b=2', '(.)=(.)')", "[['a','b'],['1','2']]"}},
    {MATCHING("replaceRegexpOne", 3, bind_replace, run_replace), .variant = FIRST_MATCH,
     .doc = "A string with the first match replaced; \\0 to \\9 stand for groups.",
     .example = {"replaceRegexpOne('a1b2', '[0-9]', '#')", "a#b2"}},
    {MATCHING("replaceRegexpAll", 3, bind_replace, run_replace), .aliases = {"REGEXP_REPLACE"},
     .flags = FUNCTION_ANY_CASE, .variant = EVERY_MATCH,
     .doc = "A string with every match replaced; \\0 to \\9 stand for groups.",
     .example = {"replaceRegexpAll('a1b2', '[0-9]', '#')", "a#b#"}},
    {MATCHING("regexpQuoteMeta", 1, bind_text_to_text, run_quote_meta),
     .doc = "A regular expression that matches exactly this string.",
     .example = {"match('a+b', regexpQuoteMeta('a+b'))", "1"}},
    {0},
};
