/* Functions that put strings together. */
#include "engine/functions/text.h"

#include <inttypes.h>

/* ---- concat, concatWithSeparator and format are all a list of pieces ---- */

typedef struct Piece {
    bool is_argument;
    size_t arg;
    Str literal;
} Piece;

typedef VEC(Piece) Pieces;

static Pieces *begin_pieces(const Planning *planning, Call *call) {
    for (size_t i = 0; i < call->arg_count; i++)
        if (!type_is_text(call->arg_types[i])) call->arg_types[i] = type_of(TYPE_STRING);
    Pieces *pieces = ARENA_NEW(planning->arena, Pieces);
    call->data = pieces;
    call->takes_codes = true;
    call->result = type_of(TYPE_STRING);
    return pieces;
}

static void push_argument(const Planning *planning, Pieces *pieces, size_t arg) {
    ARENA_PUSH(planning->arena, pieces, (Piece){.is_argument = true, .arg = arg});
}

static size_t bytes_of_rows(Arg arg, size_t rows) {
    if (!arg.codes) return arg_is_constant(arg) ? arg_string(arg, 0).size * rows : arg.column->offsets[rows];
    size_t bytes = 0;
    for (size_t row = 0; row < rows; row++) bytes += column_length(arg.column, arg.codes[row]);
    return bytes;
}

/* A piece as the loop over rows reads it. A literal is like a constant. */
typedef struct Source {
    Arg arg;
    const char *data;
    const uint64_t *offsets;
    uint64_t literal_bounds[2];
} Source;

static bool run_pieces(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    enum { SHORT_BYTES = 16 };
    const Pieces *pieces = call->data;
    AUTO(memory) Source *sources = NEW_ARRAY(Source, pieces->count);
    Source *end = sources;
    size_t bytes = 0;
    VEC_EACH (piece, pieces) {
        Source *source = end++;
        if (piece->is_argument) {
            Arg arg = args[piece->arg];
            *source = (Source){arg, arg.column->data, arg.column->offsets};
        } else {
            *source = (Source){{0}, piece->literal.data, source->literal_bounds, {0, piece->literal.size}};
        }
        bytes += piece->is_argument ? bytes_of_rows(source->arg, rows) : piece->literal.size * rows;
    }
    TRY(memory_admit(bytes, 1, err));
    Column *results = *out = column_new(call->result);
    column_reserve(results, rows);
    char *start = column_begin_string(results, MAX(bytes, 1)), *to = start;
    for (size_t row = 0; row < rows; row++) {
        for (const Source *source = sources; source < end; source++) {
            const uint64_t *bounds = source->offsets + arg_place(source->arg, row);
            size_t size = bounds[1] - bounds[0];
            if (size > SHORT_BYTES)
                memcpy(to, source->data + bounds[0], size);
            else
                memcpy(to, source->data + bounds[0], SHORT_BYTES); /* Both sides have padding. */
            to += size;
        }
        results->offsets[row + 1] = (uint64_t)(to - start);
    }
    results->rows = rows;
    return true;
}

static bool all_are(const Call *call, TypeKind kind) {
    for (size_t i = 0; i < call->arg_count; i++)
        if (call->arg_types[i]->kind != kind) return false;
    return call->arg_count > 0;
}

static bool bind_concat(const Planning *planning, Call *call, Error *err) {
    if (all_are(call, TYPE_ARRAY)) return call_delegate(planning, call, "arrayConcat", err);
    if (all_are(call, TYPE_MAP)) return call_delegate(planning, call, "mapConcat", err);
    if (all_are(call, TYPE_TUPLE)) return call_delegate(planning, call, "tupleConcat", err);
    Pieces *pieces = begin_pieces(planning, call);
    for (size_t i = 0; i < call->arg_count; i++) push_argument(planning, pieces, i);
    return true;
}

static bool bind_concat_with_separator(const Planning *planning, Call *call, Error *err) {
    TRY(call_signature(call, "S*", type_of(TYPE_STRING), err));
    Pieces *pieces = begin_pieces(planning, call);
    for (size_t i = 1; i < call->arg_count; i++) {
        if (i > 1) push_argument(planning, pieces, 0);
        push_argument(planning, pieces, i);
    }
    return true;
}

static bool refuse_pattern(Str pattern, const char *fault, Error *err) {
    error_set(err, ERR_BAD_ARGUMENTS, "the pattern %s of format %s", excerpt(pattern).text, fault);
    return WITH_HINT(err, "write {} or {0} for an argument, and {{ or }} for a brace");
}

static bool bind_format(const Planning *planning, Call *call, Error *err) {
    Str pattern;
    TRY(call_constant_string(call, 0, &pattern, err));
    const char *text = arena_text(planning->arena, pattern);
    Pieces *pieces = begin_pieces(planning, call);
    size_t numbered = 0, unnumbered = 0;
    for (size_t at = 0, end; at < pattern.size; at = end) {
        if (text[at] != '{' && text[at] != '}') {
            end = at + MAX(strcspn(text + at, "{}"), 1);
            ARENA_PUSH(planning->arena, pieces, (Piece){.literal = {text + at, end - at}});
        } else if (text[at + 1] == text[at]) {
            end = at + 2;
            ARENA_PUSH(planning->arena, pieces, (Piece){.literal = {text + at, 1}});
        } else {
            size_t index = 0;
            for (end = at + 1; ascii_is_digit(text[end]) && index <= ARGS_ANY; end++)
                index = index * 10 + (size_t)(text[end] - '0');
            if (text[at] != '{' || text[end++] != '}') return refuse_pattern(pattern, "has a stray brace", err);
            if (end == at + 2)
                index = unnumbered++;
            else
                numbered++;
            if (numbered && unnumbered) return refuse_pattern(pattern, "mixes {} with numbered fields", err);
            if (index + 1 >= call->arg_count)
                return refuse_pattern(pattern, "asks for more arguments than there are", err);
            push_argument(planning, pieces, index + 1);
        }
    }
    return true;
}

/* ---- Repeating and padding ---- */

enum { REPEAT_MAX = 1000000, SHORT_FILL_BYTES = 32 };

TEMPLATE bool check_repeat(Row row, int64_t count, Error *err) {
    return count <= REPEAT_MAX || FAIL(err, ERR_TOO_LARGE_STRING_SIZE, "%s takes a count of at most %d, not %" PRId64,
                                       row.call->def->name, REPEAT_MAX, count);
}

/* Fills `bytes` with copies of `unit`, the last perhaps cut short. It may go on into the padding. */
TEMPLATE void fill_with(char *to, size_t bytes, Str unit) {
    if (unit.size == 1 && bytes <= SHORT_FILL_BYTES) {
        memset(to, unit.data[0], SHORT_FILL_BYTES);
        return;
    }
    if (!bytes) return;
    memcpy(to, unit.data, MIN(unit.size, bytes));
    for (size_t done = unit.size; done < bytes; done *= 2) memcpy(to + done, to, MIN(done, bytes - done));
}

static bool append_repeated(Row row, Str unit, int64_t count, Column *out, Error *err) {
    TRY(check_repeat(row, count, err));
    size_t bytes = unit.size * (size_t)MAX(count, 0);
    TRY(memory_admit(bytes, 1, err));
    fill_with(column_begin_string(out, bytes), bytes, unit);
    return yield_written(out, bytes);
}

SIGNATURE(bind_repeat, "si", type_of(TYPE_STRING))
ROW_KERNEL(run_repeat) { return append_repeated(row, row_string(row, 0), row_integer(row, 1), out, err); }

SIGNATURE(bind_space, "i", type_of(TYPE_STRING))
ROW_KERNEL(run_space) { return append_repeated(row, STR(" "), row_integer(row, 0), out, err); }

enum { PAD_LEFT = 0, PAD_RIGHT = 1, PAD_UTF8 = 2 };

SIGNATURE(bind_pad, "siS", type_of(TYPE_STRING))
ROW_KERNEL(run_pad) {
    bool is_utf8 = row_variant(row) & PAD_UTF8, pads_right = row_variant(row) & PAD_RIGHT;
    static const char padded_space[1 + PADDING_BYTES] = " ";
    Str text = row_string(row, 0), unit = row_has(row, 2) ? row_string(row, 2) : STR("");
    if (!(is_utf8 ? utf8_length(unit) : unit.size)) unit = (Str){padded_space, 1};
    int64_t wanted = row_integer(row, 1);
    if (wanted < 0)
        return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "%s cannot pad to a negative length", row.call->def->name);
    TRY(check_repeat(row, wanted, err));
    size_t length = is_utf8 ? utf8_length(text) : text.size, target = (size_t)wanted;
    if (target <= length) return yield_piece(out, str_slice(text, 0, is_utf8 ? utf8_offset(text, target) : target));
    size_t pad_bytes = target - length;
    if (is_utf8)
        pad_bytes = pad_bytes / utf8_length(unit) * unit.size + utf8_offset(unit, pad_bytes % utf8_length(unit));
    if (pad_bytes > SHORT_FILL_BYTES) TRY(memory_admit(pad_bytes, 1, err));
    char *to = column_begin_string(out, text.size + pad_bytes);
    if (pads_right) to = lanes_copy(to, text.data, text.size);
    fill_with(to, pad_bytes, unit);
    if (!pads_right) lanes_copy(to + pad_bytes, text.data, text.size);
    return yield_written(out, text.size + pad_bytes);
}

/* ---- Replacing ---- */

enum { REPLACE_ONE, REPLACE_ALL };

ROW_KERNEL(run_replace) {
    Str text = row_string(row, 0), needle = row_string(row, 1), replacement = row_string(row, 2);
    size_t done = 0, written = 0, most = text.size;
    char *to = column_begin_string(out, most);
    for (size_t found; needle.size && (found = text_find(text, needle, done)) != TEXT_ABSENT;) {
        most += replacement.size;
        if (UNLIKELY(out->byte_capacity - out->offsets[out->rows] < most)) {
            TRY(memory_admit(2, most, err));
            to = column_begin_string(out, most);
        }
        lanes_copy(lanes_copy(to + written, text.data + done, found - done), replacement.data, replacement.size);
        written += found - done + replacement.size;
        done = found + needle.size;
        if (row_variant(row) == REPLACE_ONE) break;
    }
    lanes_copy(to + written, text.data + done, text.size - done);
    return yield_written(out, written + text.size - done);
}

#define PAD(function, how) \
    .name = function, .args_min = 2, .args_max = 3, .bind = bind_pad, .run = run_pad, .variant = (how)
#define REPLACE(function, how) \
    .name = function, .args_min = 3, .args_max = 3, .bind = bind_text_to_text, .run = run_replace, .variant = (how)

const FunctionDef string_build_functions[] = {
    {.name = "concat",
     .args_max = ARGS_ANY,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_concat,
     .run = run_pieces,
     .doc = "The arguments as text, end to end. Arrays, maps and tuples are joined as such.",
     .example = {"concat('page-', 7)", "page-7"}},
    {.name = "concatWithSeparator",
     .aliases = {"concat_ws"},
     .args_min = 1,
     .args_max = ARGS_ANY,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_concat_with_separator,
     .run = run_pieces,
     .doc = "The other arguments as text, with the first between them.",
     .example = {"concatWithSeparator('/', 'a', 1)", "a/1"}},
    {.name = "format",
     .args_min = 2,
     .args_max = ARGS_ANY,
     .bind = bind_format,
     .run = run_pieces,
     .doc = "A pattern with each {} or {n} replaced by an argument.",
     .example = {"format('{1} of {0}', 9, 2)", "2 of 9"}},
    {.name = "repeat",
     .args_min = 2,
     .args_max = 2,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_repeat,
     .run = run_repeat,
     .doc = "A string n times over.",
     .example = {"repeat('ab', 3)", "ababab"}},
    {.name = "space",
     .args_min = 1,
     .args_max = 1,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_space,
     .run = run_space,
     .doc = "So many spaces.",
     .example = {"length(space(3))", "3"}},
    {PAD("leftPad", PAD_LEFT), .aliases = {"lpad"}, .flags = FUNCTION_ANY_CASE,
     .doc = "A string padded on the left, or cut, to a length in bytes.", .example = {"leftPad('7', 3, '0')", "007"}},
    {PAD("rightPad", PAD_RIGHT), .aliases = {"rpad"}, .flags = FUNCTION_ANY_CASE,
     .doc = "A string padded on the right, or cut, to a length in bytes.", .example = {"rightPad('7', 3, '.')", "7.."}},
    {PAD("leftPadUTF8", PAD_LEFT | PAD_UTF8), .doc = "leftPad, counting code points.",
     .example = {"leftPadUTF8('é', 2, '·')", "·é"}},
    {PAD("rightPadUTF8", PAD_RIGHT | PAD_UTF8), .doc = "rightPad, counting code points.",
     .example = {"rightPadUTF8('é', 2, '·')", "é·"}},
    {REPLACE("replaceOne", REPLACE_ONE), .doc = "A string with the first occurrence of a substring replaced.",
     .example = {"replaceOne('a-b-c', '-', '+')", "a+b-c"}},
    {REPLACE("replaceAll", REPLACE_ALL), .aliases = {"replace"}, .flags = FUNCTION_ANY_CASE,
     .doc = "A string with every occurrence of a substring replaced.",
     .example = {"replaceAll('a-b-c', '-', '+')", "a+b+c"}},
    {0},
};
