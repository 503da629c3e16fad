/* From a condition to the numbers of the rows that pass it. */
#include "engine/columns/column_internal.h"

void selection_release(Selection *selection) {
    memory_free(selection->rows);
    *selection = (Selection){0};
}

/* For each byte, the positions of its set bits. */
static uint8_t set_bits[256][8];

__attribute__((constructor)) static void fill_set_bits(void) {
    for (unsigned byte = 0; byte < 256; byte++)
        for (unsigned bit = 0, count = 0; bit < 8; bit++)
            if (byte >> bit & 1) set_bits[byte][count++] = (uint8_t)bit;
}

/* Bit i says whether byte i is nonzero. */
static inline unsigned nonzero_bytes(uint64_t bytes) {
    const uint64_t low_bits = 0x7f7f7f7f7f7f7f7fULL;
    uint64_t high_bits = (((bytes & low_bits) + low_bits) | bytes) & ~low_bits;
    return (unsigned)(high_bits * 0x0002040810204081ULL >> 56);
}

/* Eight rows at a time and without a branch, so that no selectivity is slow. */
KERNEL size_t list_nonzero(const uint8_t *restrict flags, size_t rows, uint32_t *restrict listed) {
    typedef uint32_t Rows __attribute__((vector_size(32), aligned(1)));
    size_t count = 0, row = 0;
    for (; row + 8 <= rows; row += 8) {
        uint64_t bytes;
        memcpy(&bytes, flags + row, sizeof bytes);
        unsigned mask = nonzero_bytes(bytes);
        const uint8_t *bits = set_bits[mask];
        *(Rows *)(listed + count) =
            (Rows){bits[0], bits[1], bits[2], bits[3], bits[4], bits[5], bits[6], bits[7]} + (uint32_t)row;
        count += (size_t)__builtin_popcount(mask);
    }
    for (; row < rows; row++)
        if (flags[row]) listed[count++] = (uint32_t)row;
    return count;
}

Selection selection_of_nonzero(const uint8_t *flags, size_t rows) {
    uint32_t *listed = NEW_ARRAY(uint32_t, rows);
    return (Selection){listed, list_nonzero(flags, rows, listed)};
}

/* Nonzero where the flat column is neither zero nor NULL. */
static uint8_t *truth_of(const Column *column) {
    size_t rows = column->rows;
    uint8_t *flags = NEW_ARRAY(uint8_t, rows);
    if (column->type->width == 1)
        memcpy(flags, column->data, rows);
    else
        for (size_t row = 0; row < rows; row++) flags[row] = column_float(column, row) != 0;
    const uint8_t *nulls = column->nulls;
    for (size_t row = 0; nulls && row < rows; row++) flags[row] = nulls[row] ? 0 : flags[row];
    return flags;
}

Selection selection_where(const Column *condition) {
    size_t rows = condition->rows;
    if (condition->form == FORM_FLAT && condition->type->width == 1 && !condition->nulls)
        return selection_of_nonzero(condition->data, rows);
    AUTO(memory) uint8_t *truth = truth_of(condition->form == FORM_FLAT ? condition : condition->values);
    if (condition->form == FORM_FLAT) return selection_of_nonzero(truth, rows);
    AUTO(memory) uint8_t *flags = NEW_ARRAY(uint8_t, rows);
    if (condition->form == FORM_CONSTANT)
        memset(flags, truth[0], rows);
    else
        gather_values(flags, truth, 1, condition->codes, rows);
    return selection_of_nonzero(flags, rows);
}
