/* LIKE and ILIKE. A pattern is segments between % signs. Taking the earliest place for each segment in turn never rules
 * out a match, so nothing backtracks. */
#include "engine/functions/text.h"

enum { LIKE_NEGATED = 1, LIKE_ANY_CASE = 2 };

/* Some bytes that must match, after as many code points as there were _ signs. */
typedef struct Step {
    size_t skipped;
    size_t begin, end; /* In Pattern.literals. */
    bool ends_segment;
} Step;

typedef struct Pattern {
    VEC(Step) steps;
    size_t segment_count;
    Buffer literals, folded;
} Pattern;

static void pattern_release(Pattern *pattern) {
    vec_release(&pattern->steps);
    buffer_release(&pattern->literals);
    buffer_release(&pattern->folded);
}

static bool parse_pattern(Row row, Pattern *pattern, Error *err) {
    Str text = row_string(row, 1);
    if (row_variant(row) & LIKE_ANY_CASE) text = text_fold_case(text, true, &pattern->folded);
    pattern->steps.count = pattern->literals.size = 0;
    pattern->segment_count = 1;
    Step step = {0};
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '%' || (byte == '_' && step.end > step.begin)) {
            step.ends_segment = byte == '%';
            pattern->segment_count += step.ends_segment;
            VEC_PUSH(&pattern->steps, step);
            step = (Step){.begin = step.end, .end = step.end};
        }
        step.skipped += byte == '_';
        if (byte == '%' || byte == '_') continue;
        if (byte == '\\' && i + 1 == text.size)
            return FAIL(err, ERR_CANNOT_PARSE_ESCAPE_SEQUENCE, "the LIKE pattern %s ends with a lone backslash",
                        excerpt(text).text);
        if (byte == '\\' && text.data[i + 1] && strchr("%_\\", text.data[i + 1])) byte = text.data[++i];
        buffer_append_char(&pattern->literals, byte);
        step.end++;
    }
    step.ends_segment = true;
    VEC_PUSH(&pattern->steps, step);
    return true;
}

static Str literal_of(const Pattern *pattern, const Step *step) {
    return str_slice(buffer_str(&pattern->literals), step->begin, step->end);
}

/* Where the segment ends if it matches at `at`, or TEXT_ABSENT. */
TEMPLATE size_t match_at(const Pattern *pattern, const Step *step, Str text, size_t at) {
    for (;; step++) {
        for (size_t left = step->skipped; left; left--) {
            if (at == text.size) return TEXT_ABSENT;
            while (++at < text.size && utf8_continues(text.data[at])) continue;
        }
        if (text.size - at < step->end - step->begin) return TEXT_ABSENT;
        for (size_t i = step->begin; i < step->end; i++)
            if (text.data[at++] != pattern->literals.data[i]) return TEXT_ABSENT;
        if (step->ends_segment) return at;
    }
}

/* The same for the earliest match from `at` on, which if `is_last` must end with the text. */
static size_t match_from(const Pattern *pattern, const Step *step, Str text, size_t at, bool is_last) {
    Str literal = literal_of(pattern, step);
    if (is_last && !step->skipped && step->ends_segment)
        return text_ends_with(text_from(text, at), literal) ? text.size : TEXT_ABSENT;
    for (; at <= text.size; at++) {
        if (!step->skipped && (at = text_find(text, literal, at)) == TEXT_ABSENT) break;
        if (step->skipped && at < text.size && utf8_continues(text.data[at])) continue;
        size_t end = step->ends_segment && !step->skipped ? at + literal.size : match_at(pattern, step, text, at);
        if (end != TEXT_ABSENT && (!is_last || end == text.size)) return end;
    }
    return TEXT_ABSENT;
}

static bool matches(const Pattern *pattern, Str text) {
    const Step *step = pattern->steps.items;
    size_t at = match_at(pattern, step, text, 0);
    for (size_t left = pattern->segment_count - 1; left && at != TEXT_ABSENT; left--) {
        while (!step++->ends_segment) continue;
        at = match_from(pattern, step, text, at, left == 1);
    }
    return at == text.size;
}

static bool append_like(Row row, Column *out, Error *err) {
    Pattern *pattern = row.scratch;
    if (!arg_is_constant(row.args[1])) TRY(parse_pattern(row, pattern, err));
    Str text = row_string(row, 0);
    if (row_variant(row) & LIKE_ANY_CASE) text = text_fold_case(text, true, &pattern->folded);
    return yield_integer(out, matches(pattern, text) != (row_variant(row) & LIKE_NEGATED));
}

/* The text of a pattern like %text%, or nothing. */
static Str contained_literal(const Pattern *pattern) {
    const Step *steps = pattern->steps.items;
    if (pattern->steps.count != 3 || pattern->segment_count != 3) return STR("");
    if (steps[0].skipped || steps[1].skipped || steps[2].skipped || steps[0].end || steps[2].end > steps[2].begin)
        return STR("");
    return literal_of(pattern, &steps[1]);
}

static Column *find_in_rows(const Call *call, const Column *texts, Str needle, Buffer *folded) {
    Str bytes = text_of_rows(texts);
    if (call->def->variant & LIKE_ANY_CASE) bytes = text_fold_case(bytes, false, folded);
    AUTO(memory) uint64_t *positions = NEW_ARRAY(uint64_t, texts->rows);
    text_find_in_rows(texts, bytes, needle, positions);
    Column *results = column_new_fixed(call->result, texts->rows);
    uint8_t *flags = results->data, negated = call->def->variant & LIKE_NEGATED;
    for (size_t row = 0, rows = texts->rows; row < rows; row++) flags[row] = (positions[row] != 0) ^ negated;
    return results;
}

static bool run_like(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(pattern) Pattern pattern = {0};
    Near near = near_of(call, args);
    Row row = {call, args, .scratch = &pattern, .near = &near};
    if (arg_is_constant(args[1])) {
        TRY(parse_pattern(row, &pattern, err));
        Str needle = contained_literal(&pattern);
        /* As in ClickHouse, no other letter stands for an ASCII one here. */
        if (needle.size && args[0].column->rows == rows &&
            (!(call->def->variant & LIKE_ANY_CASE) || text_is_ascii(needle))) {
            *out = find_in_rows(call, args[0].column, needle, &pattern.folded);
            return true;
        }
    }
    return run_rows(append_like, row, rows, out, err);
}

#define LIKE(function, how) \
    .name = function, .args_min = 2, .args_max = 2, .bind = bind_text_to_condition, .run = run_like, .variant = (how)

const FunctionDef like_functions[] = {
    {LIKE("like", 0), .doc = "a LIKE pattern, where % stands for any text and _ for one code point.",
     .example = {"'riffle' LIKE 'r_f%'", "1"}},
    {LIKE("notLike", LIKE_NEGATED), .doc = "a NOT LIKE pattern.", .example = {"'riffle' NOT LIKE '%x%'", "1"}},
    {LIKE("ilike", LIKE_ANY_CASE), .doc = "a ILIKE pattern: LIKE, ignoring case.",
     .example = {"'Été' ILIKE 'é%'", "1"}},
    {LIKE("notILike", LIKE_ANY_CASE | LIKE_NEGATED), .doc = "a NOT ILIKE pattern.",
     .example = {"'Été' NOT ILIKE 'é%'", "0"}},
    {0},
};
