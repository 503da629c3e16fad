#include "engine/functions/regexp.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_STEPS_MAX = 10000000, FIRST_STACK_BYTES = 64 << 10, STACK_BYTES_MAX = 64 << 20 };

struct Regexp {
    pcre2_code *code;
    Str pattern, prefix;
    uint32_t group_count;
    bool has_machine_code;
};

static void free_code(void *code) { pcre2_code_free(code); }

/* Whether it has one of PCRE2's own kinds of group: looking around, atomic, recursive, conditional, or a verb. */
static bool has_foreign_group(Str pattern) {
    bool in_class = false;
    for (size_t i = 0; i + 2 < pattern.size; i++) {
        Str rest = text_from(pattern, i);
        char byte = rest.data[0], kind = rest.data[2];
        if (byte == '\\') i++;
        if (byte == '[' || byte == ']') in_class = byte == '[';
        if (byte != '(' || in_class) continue;
        if (rest.data[1] == '*' || str_starts_with(rest, STR("(?<=")) || str_starts_with(rest, STR("(?<!")))
            return true;
        if (rest.data[1] == '?' && (ascii_is_digit(kind) || (kind && strchr("=!>(|&R#", kind)))) return true;
    }
    return false;
}

/* Text with which every match begins; often none. */
static Str literal_prefix(Str pattern) {
    if (memchr(pattern.data, '|', pattern.size)) return STR("");
    size_t size = 0;
    while (size < pattern.size && pattern.data[size] >= ' ' && pattern.data[size] <= '~' &&
           !strchr("\\^$.[]()?*+{}", pattern.data[size]))
        size++;
    bool may_be_optional = size < pattern.size && pattern.data[size] != '[' && pattern.data[size] != '.';
    return str_slice(pattern, 0, size - (size && may_be_optional));
}

static bool compile(Arena *arena, Str pattern, bool reused, Regexp *regexp, Error *err) {
    *regexp = (Regexp){.pattern = {arena_text(arena, pattern), pattern.size}};
    regexp->prefix = literal_prefix(regexp->pattern);
    /* As in ClickHouse, a pattern that is not UTF-8 matches bytes. */
    uint32_t encoding = utf8_valid_bytes(pattern) == pattern.size ? PCRE2_UTF | PCRE2_MATCH_INVALID_UTF : 0;
    int fault;
    size_t place;
    regexp->code =
        pcre2_compile((PCRE2_SPTR)regexp->pattern.data, pattern.size,
                      encoding | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C, &fault, &place, NULL);
    if (!regexp->code) {
        PCRE2_UCHAR reason[128];
        pcre2_get_error_message(fault, reason, sizeof reason);
        return FAIL(err, ERR_CANNOT_COMPILE_REGEXP, "the regular expression %s is wrong at byte %zu: %s",
                    excerpt(pattern).text, place, reason);
    }
    arena_defer(arena, free_code, regexp->code);
    pcre2_pattern_info(regexp->code, PCRE2_INFO_CAPTURECOUNT, &regexp->group_count);
    regexp->has_machine_code = reused && !pcre2_jit_compile(regexp->code, PCRE2_JIT_COMPLETE);
    return true;
}

bool regexp_compile(Arena *arena, Str pattern, bool reused, const Regexp **out, Error *err) {
    Regexp *regexp = ARENA_NEW(arena, Regexp);
    TRY(compile(arena, pattern, reused, regexp, err));
    uint32_t last_back_reference;
    pcre2_pattern_info(regexp->code, PCRE2_INFO_BACKREFMAX, &last_back_reference);
    if (last_back_reference || has_foreign_group(pattern)) {
        error_set(err, ERR_CANNOT_COMPILE_REGEXP, "the regular expression %s is not in RE2's syntax",
                  excerpt(pattern).text);
        return WITH_HINT(err, "do without look-ahead, look-behind, back-references and atomic groups");
    }
    *out = regexp;
    return true;
}

size_t regexp_group_count(const Regexp *regexp) { return regexp->group_count; }

bool call_compile_regexp(const Planning *planning, Call *call, size_t arg, Error *err) {
    const Column *constant = call->constants[arg];
    if (!constant || !type_is_text(constant->type)) return true;
    const Regexp *regexp;
    TRY(regexp_compile(planning->arena, column_string(constant, 0), true, &regexp, err));
    call->data = regexp;
    return true;
}

void matcher_release(Matcher *matcher) {
    pcre2_match_data_free(matcher->match_data);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
    arena_release(&matcher->arena);
    *matcher = (Matcher){0};
}

bool matcher_use(Matcher *matcher, Str pattern, Error *err) {
    if (matcher->regexp && str_equal(matcher->regexp->pattern, pattern)) return true;
    matcher_release(matcher);
    matcher->arena = arena_new();
    return regexp_compile(matcher->arena, pattern, false, &matcher->regexp, err);
}

static int run_match(const Matcher *matcher, size_t from) {
    const Regexp *regexp = matcher->regexp;
    return (regexp->has_machine_code ? pcre2_jit_match : pcre2_match)(regexp->code, (PCRE2_SPTR)matcher->text.data,
                                                                      matcher->text.size, from, 0, matcher->match_data,
                                                                      matcher->context);
}

bool matcher_find(Matcher *matcher, Str text, size_t from, Error *err) {
    if (!matcher->match_data) {
        matcher->match_data = pcre2_match_data_create_from_pattern(matcher->regexp->code, NULL);
        matcher->context = pcre2_match_context_create(NULL);
        ASSERT(matcher->match_data && matcher->context);
        pcre2_set_match_limit(matcher->context, MATCH_STEPS_MAX);
        pcre2_set_heap_limit(matcher->context, STACK_BYTES_MAX >> 10);
    }
    matcher->text = text.size ? text : STR("");
    int outcome = run_match(matcher, from);
    if (outcome == PCRE2_ERROR_JIT_STACKLIMIT && !matcher->stack) {
        matcher->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, STACK_BYTES_MAX, NULL);
        pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
        outcome = run_match(matcher, from);
    }
    matcher->found = outcome >= 0;
    if (matcher->found) {
        const size_t *bounds = pcre2_get_ovector_pointer(matcher->match_data);
        matcher->begin = bounds[0];
        matcher->end = bounds[1];
    } else if (outcome != PCRE2_ERROR_NOMATCH) {
        error_set(err, ERR_TOO_SLOW, "the regular expression %s backtracks too much on %s",
                  excerpt(matcher->regexp->pattern).text, excerpt(text).text);
        return WITH_HINT(err, "avoid repeating a group that itself repeats, as in (a+)+");
    }
    return true;
}

bool matcher_find_first(Matcher *matcher, Str text, Error *err) {
    enum { TRIAL_TEXTS = 32, TEXTS_PER_REJECTION = 4 }; /* Looking for the prefix pays only if it is often absent. */
    bool pays = matcher->texts++ < TRIAL_TEXTS + TEXTS_PER_REJECTION * matcher->rejected_texts;
    size_t from = pays ? text_find(text, matcher->regexp->prefix, 0) : 0;
    if (from != TEXT_ABSENT) return matcher_find(matcher, text, from, err);
    matcher->rejected_texts++;
    matcher->text = text;
    matcher->found = false;
    return true;
}

Str matcher_group(const Matcher *matcher, size_t group) {
    const size_t *bounds = pcre2_get_ovector_pointer(matcher->match_data) + 2 * group;
    return bounds[0] == PCRE2_UNSET ? STR("") : str_slice(matcher->text, bounds[0], bounds[1]);
}
