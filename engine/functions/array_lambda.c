/* Functions of an array and of what a lambda made of its elements. The evaluator has applied the lambda. */
#include "engine/functions/arrays.h"

static bool bind_map(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_array(call, 0, err));
    call->result = type_without_low_cardinality(call->arg_types[1]);
    return true;
}

/* ---- With a condition. `flags` has a byte for each element, which is not zero where the condition holds. ---- */

typedef bool (*Chooser)(const Call *call, const Column *arrays, const uint8_t *flags, Column **out, Error *err);

typedef enum Outcome {
    GIVES_FLAG,
    GIVES_NUMBER,
    GIVES_ELEMENT,
    GIVES_ELEMENT_OR_NULL,
    GIVES_SAME,
    GIVES_NESTED
} Outcome;

typedef struct Choice {
    Chooser choose;
    Outcome outcome;
    bool is_mirrored; /* From the back; for a flag, "all" in place of "any". */
    bool takes_map;
} Choice;

static const Choice *choice_of(const Call *call) { return (const Choice *)call->def->variant; }

static bool bind_choice(const Planning *planning, Call *call, Error *err) {
    TRY((choice_of(call)->takes_map ? call_expect_map : call_expect_array)(call, 0, err));
    const Type *condition = call->arg_types[1]->children[0];
    if (condition->kind > TYPE_UINT8) {
        error_set(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "the condition of %s must be UInt8 or Bool, not %s",
                  call->def->name, condition->name);
        return WITH_HINT(err, "give a lambda that compares, as in x -> x != 0");
    }
    const Type *same = type_without_low_cardinality(call->arg_types[0]);
    switch (choice_of(call)->outcome) {
    case GIVES_FLAG: call->result = type_of(TYPE_UINT8); break;
    case GIVES_NUMBER: call->result = type_of(TYPE_UINT32); break;
    case GIVES_ELEMENT: call->result = same->children[0]; break;
    case GIVES_ELEMENT_OR_NULL: call->result = type_nullable(same->children[0]); break;
    case GIVES_SAME: call->result = same; break;
    case GIVES_NESTED: call->result = type_array(same); break;
    }
    return true;
}

static bool run_choice(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *arrays = NULL;
    AUTO(column) Column *conditions = NULL;
    TRY(arg_spread(args[0], rows, &arrays, err) && arg_spread(args[1], rows, &conditions, err));
    const Column *flags = conditions->children[0];
    TRY(elements_admit(flags, 0, err));
    if (!flags->nulls) return choice_of(call)->choose(call, arrays, flags->data, out, err);
    AUTO(memory) uint8_t *known = NEW_ARRAY(uint8_t, flags->rows);
    for (size_t i = 0; i < flags->rows; i++) known[i] = flags->nulls[i] ? 0 : ((const uint8_t *)flags->data)[i];
    return choice_of(call)->choose(call, arrays, known, out, err);
}

/* For each element, and for the end: how many before it are flagged. */
static uint32_t *count_flags(const uint8_t *flags, size_t count) {
    uint32_t *before = NEW_ARRAY(uint32_t, count + 1), total = before[0] = 0;
    for (size_t i = 0; i < count; i++) before[i + 1] = total += flags[i] != 0;
    return before;
}

static bool choose_count(const Call *call, const Column *arrays, const uint8_t *flags, Column **out, Error *err) {
    const Choice *choice = choice_of(call);
    *out = column_new_reserved(call->result, arrays->rows);
    AUTO(memory) uint32_t *before = count_flags(flags, arrays->children[0]->rows);
    for (size_t row = 0; row < arrays->rows; row++) {
        size_t count = before[arrays->offsets[row + 1]] - before[arrays->offsets[row]];
        if (choice->outcome == GIVES_FLAG)
            count = choice->is_mirrored ? count == column_length(arrays, row) : count > 0;
        column_append_integer(*out, count);
    }
    return true;
}

static bool choose_filter(const Call *call, const Column *arrays, const uint8_t *flags, Column **out, Error *err) {
    AUTO(selection) Selection kept = selection_of_nonzero(flags, arrays->children[0]->rows);
    AUTO(column) Column *elements = column_gather(arrays->children[0], kept.rows, kept.count);
    *out = column_new_array(call->result, elements, NULL, arrays->rows);
    AUTO(memory) uint32_t *before = count_flags(flags, arrays->children[0]->rows);
    for (size_t row = 1; row <= arrays->rows; row++) (*out)->offsets[row] = before[arrays->offsets[row]];
    return true;
}

static uint32_t find_flag(const uint8_t *flags, Extent extent, bool from_back) {
    for (size_t i = 0; i < extent_size(extent); i++) {
        size_t at = from_back ? extent.end - 1 - i : extent.begin + i;
        if (flags[at]) return (uint32_t)at;
    }
    return ELEMENT_ABSENT;
}

static bool choose_one(const Call *call, const Column *arrays, const uint8_t *flags, Column **out, Error *err) {
    AUTO(column) Column *found = column_new_fixed(type_of(TYPE_UINT32), arrays->rows);
    uint32_t *picks = found->data;
    for (size_t row = 0; row < arrays->rows; row++)
        picks[row] = find_flag(flags, extent_of(arrays, row), choice_of(call)->is_mirrored);
    if (choice_of(call)->outcome != GIVES_NUMBER) {
        *out = elements_pick(call->result, arrays->children[0], picks, arrays->rows);
        return true;
    }
    for (size_t row = 0; row < arrays->rows; row++)
        picks[row] = picks[row] == ELEMENT_ABSENT ? 0 : (uint32_t)(picks[row] - arrays->offsets[row] + 1);
    *out = TAKE(found);
    return true;
}

static bool choose_fill(const Call *call, const Column *arrays, const uint8_t *flags, Column **out, Error *err) {
    const Column *elements = arrays->children[0];
    AUTO(memory) uint32_t *picks = NEW_ARRAY(uint32_t, elements->rows);
    for (size_t row = 0; row < arrays->rows; row++) {
        Extent extent = extent_of(arrays, row);
        for (size_t i = 0, source = 0; i < extent_size(extent); i++) {
            size_t at = choice_of(call)->is_mirrored ? extent.end - 1 - i : extent.begin + i;
            if (!i || flags[at]) source = at;
            picks[at] = (uint32_t)source;
        }
    }
    AUTO(column) Column *filled = column_gather(elements, picks, elements->rows);
    *out = column_new_array(call->result, filled, arrays->offsets, arrays->rows);
    return true;
}

/* The pieces share the array's elements: only their offsets are new. */
static bool choose_split(const Call *call, const Column *arrays, const uint8_t *flags, Column **out, Error *err) {
    size_t cuts_after = choice_of(call)->is_mirrored, count = 0;
    AUTO(selection) Selection flagged = selection_of_nonzero(flags, arrays->children[0]->rows);
    AUTO(memory) uint64_t *piece_ends = NEW_ARRAY(uint64_t, flagged.count + arrays->rows + 1);
    AUTO(memory) uint64_t *row_ends = NEW_ARRAY(uint64_t, arrays->rows + 1);
    piece_ends[0] = row_ends[0] = 0;
    for (size_t row = 0, next = 0; row < arrays->rows; row++) {
        Extent extent = extent_of(arrays, row);
        for (; next < flagged.count && flagged.rows[next] < extent.end; next++) {
            size_t cut = flagged.rows[next] + cuts_after;
            if (cut > extent.begin && cut < extent.end) piece_ends[++count] = cut;
        }
        if (extent_size(extent)) piece_ends[++count] = extent.end;
        row_ends[row + 1] = count;
    }
    AUTO(column) Column *pieces = column_new_array(call->result->children[0], arrays->children[0], piece_ends, count);
    *out = column_new_array(call->result, pieces, row_ends, arrays->rows);
    return true;
}

/* clang-format off */
#define CHOICE(function, least, arguments, result, text, ...)                                                         \
    {.name = function, .args_min = (least), .args_max = ARGS_ANY, .flags = FUNCTION_TAKES_LAMBDA, .bind = bind_choice, \
     .run = run_choice, .variant = (intptr_t)&(const Choice){__VA_ARGS__}, .doc = (text),                             \
     .example = {function "(" arguments ")", result}}
#define EVEN "x -> x % 2 = 0, [1, 2, 3, 4, 5]"
#define LARGE "(k, v) -> v > 5, map(1, 5, 2, 6)"

const FunctionDef array_lambda_functions[] = {
    {.name = "arrayMap", .args_min = 2, .args_max = ARGS_ANY, .flags = FUNCTION_TAKES_LAMBDA, .bind = bind_map,
     .run = arrays_of_results, .doc = "A lambda's result for each element.", .example = {"arrayMap(x -> x * 2, [1, 2])", "[2,4]"}},
    CHOICE("arrayFilter", 2, EVEN, "[2,4]", "The elements that meet a condition.", choose_filter, GIVES_SAME),
    CHOICE("arrayCount", 1, EVEN, "2", "How many elements meet a condition.", choose_count, GIVES_NUMBER),
    CHOICE("arrayExists", 1, EVEN, "1", "Whether any element meets a condition.", choose_count, GIVES_FLAG),
    CHOICE("arrayAll", 1, EVEN, "0", "Whether every element meets a condition.", choose_count, GIVES_FLAG, true),
    CHOICE("arrayFirst", 2, EVEN, "2", "The first element that meets a condition, or the default.",
           choose_one, GIVES_ELEMENT),
    CHOICE("arrayLast", 2, EVEN, "4", "The last element that meets a condition, or the default.",
           choose_one, GIVES_ELEMENT, true),
    CHOICE("arrayFirstOrNull", 2, EVEN, "2", "The first element that meets a condition, or NULL.",
           choose_one, GIVES_ELEMENT_OR_NULL),
    CHOICE("arrayLastOrNull", 2, EVEN, "4", "The last element that meets a condition, or NULL.",
           choose_one, GIVES_ELEMENT_OR_NULL, true),
    CHOICE("arrayFirstIndex", 2, EVEN, "2", "The position of the first element that meets a condition, or 0.",
           choose_one, GIVES_NUMBER),
    CHOICE("arrayLastIndex", 2, EVEN, "4", "The position of the last element that meets a condition, or 0.",
           choose_one, GIVES_NUMBER, true),
    CHOICE("arrayFill", 2, EVEN, "[1,2,2,4,4]", "Replaces each element that fails a condition with the one before it.",
           choose_fill, GIVES_SAME),
    CHOICE("arrayReverseFill", 2, EVEN, "[2,2,4,4,5]",
           "Replaces each element that fails a condition with the one after it.", choose_fill, GIVES_SAME, true),
    CHOICE("arraySplit", 2, EVEN, "[[1],[2,3],[4,5]]", "Cuts an array before each element that meets a condition.",
           choose_split, GIVES_NESTED),
    CHOICE("arrayReverseSplit", 2, EVEN, "[[1,2],[3,4],[5]]", "Cuts an array after each element that meets a condition.",
           choose_split, GIVES_NESTED, true),
    CHOICE("mapFilter", 2, LARGE, "{2:6}", "The entries that meet a condition.",
           choose_filter, GIVES_SAME, .takes_map = true),
    CHOICE("mapExists", 2, LARGE, "1", "Whether any entry meets a condition.",
           choose_count, GIVES_FLAG, .takes_map = true),
    CHOICE("mapAll", 2, LARGE, "0", "Whether every entry meets a condition.",
           choose_count, GIVES_FLAG, true, .takes_map = true),
    {0},
};
/* clang-format on */
