#include "engine/functions/choice.h"

bool call_widen_common(const Call *call, const Type *type, const Type **common, Error *err) {
    type = type_with_nullable(type->plain, type->nullable);
    if (!*common) *common = type;
    return type_common(*common, type, common, err) || WITH_CONTEXT(err, "the values of %s", call->def->name);
}

/* Overwrites `out` where `applies` is not zero. Masks rather than branches keep the loops vectorised. */
KERNEL void blend(const uint8_t *applies, const void *values, bool is_constant, size_t width, void *restrict out,
                  size_t rows) {
#define BLEND_ROWS(T, value) \
    for (size_t i = 0; i < rows; i++) ((T *)out)[i] ^= (((T *)out)[i] ^ (value)) & -(T)(applies[i] != 0)
#define BLEND(T)                                   \
    case sizeof(T):                                \
        if (is_constant) {                         \
            T constant = *(const T *)values;       \
            BLEND_ROWS(T, constant);               \
        } else {                                   \
            BLEND_ROWS(T, ((const T *)values)[i]); \
        }                                          \
        break;
    switch (width) {
        BLEND(uint8_t)
        BLEND(uint16_t)
        BLEND(uint32_t)
        BLEND(uint64_t)
        BLEND(UInt128)
    default: UNREACHABLE();
    }
#undef BLEND
#undef BLEND_ROWS
}

static Column *choose_fixed_width(const Choice *choice, size_t rows, uint8_t *room) {
    static const uint8_t not_null = 0;
    Column *result = column_new_fixed(choice->type, rows);
    size_t width = choice->type->width;
    memset(result->data, 0, rows * width);
    for (size_t i = choice->branch_count; i-- > 0;) {
        bool is_last = i == choice->branch_count - 1, is_constant = arg_is_constant(choice->branches[i]);
        const uint8_t *applies = is_last ? memset(room, true, rows) : choice->test(choice->test_args, i, rows, room);
        const Column *branch = choice->branches[i].column;
        blend(applies, branch->data, is_constant, width, result->data, rows);
        if (result->nulls)
            blend(applies, branch->nulls ? branch->nulls : &not_null, is_constant || !branch->nulls, 1, result->nulls,
                  rows);
    }
    return result;
}

static void number_branches(const Choice *choice, size_t rows, uint8_t *room, uint32_t *chosen) {
    uint32_t last = (uint32_t)choice->branch_count - 1;
    for (size_t i = 0; i < rows; i++) chosen[i] = last;
    for (uint32_t branch = last; branch-- > 0;)
        blend(choice->test(choice->test_args, branch, rows, room), &branch, true, sizeof branch, chosen, rows);
}

static Column *choose_constants(const Choice *choice, size_t rows, uint8_t *room) {
    AUTO(column) Column *values = column_new(choice->type);
    for (size_t i = 0; i < choice->branch_count; i++) column_append_row(values, choice->branches[i].column, 0);
    Column *result = column_new_dictionary(values, rows);
    number_branches(choice, rows, room, result->codes);
    return result;
}

static void append_strings(Column *result, const Arg *branches, const uint32_t *chosen, size_t rows) {
    enum { SHORT_BYTES = 32 }; /* Copied whole: what is too much falls on later rows or the padding. */
    uint64_t bytes = 0;
    for (size_t i = 0; i < rows; i++) bytes += arg_string(branches[chosen[i]], i).size;
    column_reserve(result, rows);
    char *data = column_begin_string(result, bytes);
    uint64_t *offsets = result->offsets, end = 0;
    for (size_t i = 0; i < rows; i++) {
        Str text = arg_string(branches[chosen[i]], i);
        if (text.size <= SHORT_BYTES)
            memcpy(data + end, text.data, SHORT_BYTES);
        else
            memcpy(data + end, text.data, text.size);
        offsets[i + 1] = end += text.size;
    }
    if (result->nulls)
        for (size_t i = 0; i < rows; i++)
            result->nulls[i] = column_is_null(branches[chosen[i]].column, i & branches[chosen[i]].mask);
    result->rows = rows;
}

Column *choice_run(const Choice *choice, size_t rows) {
    AUTO(memory) uint8_t *room = NEW_ARRAY(uint8_t, rows);
    if (choice->type->layout < LAYOUT_STATE) return choose_fixed_width(choice, rows, room);
    bool all_constant = true;
    for (size_t i = 0; i < choice->branch_count; i++) all_constant &= arg_is_constant(choice->branches[i]);
    if (all_constant) return choose_constants(choice, rows, room);

    AUTO(memory) uint32_t *chosen = NEW_ARRAY(uint32_t, rows);
    number_branches(choice, rows, room, chosen);
    Column *result = column_new(choice->type);
    if (choice->type->layout == LAYOUT_STRING) {
        append_strings(result, choice->branches, chosen, rows);
        return result;
    }
    for (size_t i = 0; i < rows; i++) {
        Arg branch = choice->branches[chosen[i]];
        column_append_row(result, branch.column, i & branch.mask);
    }
    return result;
}
