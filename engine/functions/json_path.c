/* JSON_EXISTS, JSON_VALUE and JSON_QUERY, for paths made of $, .key, ."key", ['key'], [n], [n to m, ...] and [*]. */
#include "engine/functions/function.h"
#include "engine/json/extract.h"
#include "engine/json/scanner.h"
#include "engine/json/write.h"
#include "engine/types/parse.h"

#include <glib.h>

/* Lists of indexes multiply: [0,0][0,0] reaches one value four times. */
enum { PATH_ROUTES_MAX = 1024 };

typedef enum PathFunction { PATH_EXISTS, PATH_VALUE, PATH_QUERY } PathFunction;

typedef struct IndexRange {
    uint64_t begin, end; /* From 0; the end is excluded. */
} IndexRange;

typedef struct Step {
    Str key;
    VEC(IndexRange) ranges; /* None for a key. */
} Step;

typedef VEC(Step) Path;

static bool take_symbol(Str *rest, const char *symbol) {
    *rest = str_trim(*rest);
    if (!str_starts_with(*rest, str_from(symbol))) return false;
    *rest = str_trim(str_slice(*rest, strlen(symbol), rest->size));
    return true;
}

static bool take_index(Str *rest, uint64_t *index) {
    size_t digits = 0;
    for (*index = 0; digits < rest->size && json_is_digit(rest->data[digits]) && *index <= UINT32_MAX; digits++)
        *index = *index * 10 + (uint64_t)(rest->data[digits] - '0');
    *rest = str_slice(*rest, digits, rest->size);
    return digits > 0;
}

static bool starts_with_quote(Str rest) { return rest.size && (rest.data[0] == '"' || rest.data[0] == '\''); }

static bool take_key(Arena *arena, Str *rest, Step *step) {
    AUTO(buffer) Buffer key = {0};
    if (starts_with_quote(*rest)) {
        TRY(parse_quoted_text(rest, &key));
    } else {
        for (; rest->size && (g_ascii_isalnum(rest->data[0]) || rest->data[0] == '_' || rest->data[0] & 0x80);
             *rest = str_slice(*rest, 1, rest->size))
            buffer_append_char(&key, rest->data[0]);
        TRY(key.size);
    }
    step->key = (Str){arena_text(arena, buffer_str(&key)), key.size};
    return true;
}

static bool take_ranges(Arena *arena, Str *rest, Step *step) {
    if (take_symbol(rest, "*")) {
        ARENA_PUSH(arena, &step->ranges, (IndexRange){0, UINT64_MAX});
        return true;
    }
    do {
        IndexRange range;
        TRY(take_index(rest, &range.begin));
        range.end = range.begin + 1;
        if (take_symbol(rest, "to")) TRY(take_index(rest, &range.end) && range.end > range.begin);
        ARENA_PUSH(arena, &step->ranges, range);
    } while (take_symbol(rest, ","));
    return true;
}

static bool parse_path(Arena *arena, Str rest, Path *path) {
    TRY(take_symbol(&rest, "$"));
    for (size_t routes = 1; rest.size;) {
        Step step = {0};
        if (take_symbol(&rest, ".")) {
            TRY(take_key(arena, &rest, &step));
        } else {
            TRY(take_symbol(&rest, "["));
            TRY(starts_with_quote(rest) ? take_key(arena, &rest, &step) : take_ranges(arena, &rest, &step));
            TRY(take_symbol(&rest, "]"));
        }
        TRY((routes *= MAX(step.ranges.count, (size_t)1)) <= PATH_ROUTES_MAX);
        ARENA_PUSH(arena, path, step);
    }
    return true;
}

typedef struct Search {
    const Path *path;
    PathFunction function;
    Extractor extractor;
    Buffer answer;
    bool found;
} Search;

static void search_release(Search *search) {
    extractor_release(&search->extractor);
    buffer_release(&search->answer);
}

/* This and the next return false once the answer is complete. */
static bool note_match(Search *search, Str value) {
    Buffer *scratch = &search->extractor.scratch;
    if (search->function == PATH_VALUE && json_is_container(value)) return true;
    if (search->function == PATH_QUERY) buffer_append_text(&search->answer, search->found ? ", " : "[");
    search->found = true;
    if (search->function == PATH_VALUE && json_kind(value) == JSON_STRING)
        buffer_append_str(&search->answer, json_string(value, scratch));
    else if (search->function != PATH_EXISTS)
        json_write_compact(&search->answer, value, scratch);
    return search->function == PATH_QUERY;
}

static bool visit(Search *search, Str value, size_t depth) {
    if (depth == search->path->count) return note_match(search, value);
    const Step *step = &search->path->items[depth];
    if (!step->ranges.count)
        return !json_member(value, step->key, &search->extractor.scratch, &value) || visit(search, value, depth + 1);
    VEC_EACH (range, &step->ranges) {
        JsonItems items = json_items(value);
        for (uint64_t i = 0; !items.has_keys && i < range->end && json_next(&items); i++)
            if (i >= range->begin) TRY(visit(search, items.value, depth + 1));
    }
    return true;
}

static bool run_path(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(search) Search search = {call->data, (PathFunction)call->def->variant};
    AUTO(column) Column *result = column_new(call->result);
    for (size_t row = 0; row < rows; row++) {
        Str value;
        search.found = false;
        search.answer.size = 0;
        if (extractor_open(&search.extractor, args[0].column, row & args[0].mask, &value)) visit(&search, value, 0);
        if (search.found && search.function == PATH_QUERY) {
            buffer_append_char(&search.answer, ']');
            TRY(memory_admit(1, search.answer.size, err));
        }
        if (search.function == PATH_EXISTS)
            column_append_integer(result, search.found);
        else
            column_append_string(result, buffer_str(&search.answer));
    }
    *out = TAKE(result);
    return true;
}

static bool bind_path(const Planning *planning, Call *call, Error *err) {
    Str text;
    TRY(call_expect(call, 0, call->arg_types[0]->kind == TYPE_STRING, "a String", err));
    TRY(call_constant_string(call, 1, &text, err));
    Path *path = ARENA_NEW(planning->arena, Path);
    if (!parse_path(planning->arena, text, path)) {
        error_set(err, ERR_BAD_ARGUMENTS, "%s cannot follow the path %s", call->def->name, excerpt(text).text);
        return WITH_HINT(err, "a path is $ followed by steps such as .key, .\"key\", [0], [0 to 2, 5] and [*]");
    }
    call->data = path;
    call->result = type_of(call->def->variant == PATH_EXISTS ? TYPE_UINT8 : TYPE_STRING);
    return true;
}

/* clang-format off */
#define PATH_FUNCTION(function, which, description, path, answer)                                           \
    {.name = function, .args_min = 2, .args_max = 2, .bind = bind_path, .run = run_path, .variant = which, \
     .doc = description, .example = {function "('{\"a\":[1,2]}', '" path "')", answer}}

const FunctionDef json_path_functions[] = {
    PATH_FUNCTION("JSON_EXISTS", PATH_EXISTS, "Whether a JSON path matches anything.", "$.a[2]", "0"),
    PATH_FUNCTION("JSON_VALUE", PATH_VALUE, "The first scalar that a JSON path matches, as text.", "$.a[1]", "2"),
    PATH_FUNCTION("JSON_QUERY", PATH_QUERY, "All that a JSON path matches, as a JSON array.", "$.a[*]", "[1, 2]"),
    {0},
};
/* clang-format on */
