/* Moving numbers between their stored widths and the 64 bits in which kernels compute. */
#include "engine/columns/column.h"

Int128 column_wide_integer(const Column *column, size_t row) {
    if (column->type->width == sizeof(Int128)) {
        Int128 value;
        memcpy(&value, column_slot(column, row), sizeof value);
        return value;
    }
    int64_t bits = column_integer(column, row);
    return column->type->layout == LAYOUT_SIGNED ? (Int128)bits : (Int128)(uint64_t)bits;
}

double column_float(const Column *column, size_t row) {
    switch (type_number_code(column->type)) {
#define CASE(Native, layout) \
    case NUMBER_CODE(layout, sizeof(Native)): return (double)((const Native *)column->data)[row];
        EACH_NATIVE_NUMBER(CASE)
#undef CASE
    default: return (double)column_wide_integer(column, row);
    }
}

#define EACH_NARROW_INTEGER(X)   \
    X(uint8_t, LAYOUT_UNSIGNED)  \
    X(uint16_t, LAYOUT_UNSIGNED) \
    X(uint32_t, LAYOUT_UNSIGNED) \
    X(int8_t, LAYOUT_SIGNED)     \
    X(int16_t, LAYOUT_SIGNED)    \
    X(int32_t, LAYOUT_SIGNED)

KERNEL void widen_integers(size_t number_code, const void *restrict from, size_t count, uint64_t *restrict to) {
    switch (number_code) {
#define CASE(Native, layout)                                                            \
    case NUMBER_CODE(layout, sizeof(Native)):                                           \
        for (size_t i = 0; i < count; i++) to[i] = (uint64_t)((const Native *)from)[i]; \
        break;
        EACH_NARROW_INTEGER(CASE)
#undef CASE
    default: UNREACHABLE();
    }
}

const uint64_t *column_widen_integers(const Column *column, size_t begin, size_t count, uint64_t *strip) {
    if (column->type->width == sizeof(uint64_t)) return column_slot(column, begin);
    widen_integers(type_number_code(column->type), column_slot(column, begin), count, strip);
    return strip;
}

KERNEL void widen_floats(const Column *column, size_t begin, size_t count, double *restrict to) {
    const void *restrict from = column_slot(column, begin);
    switch (type_number_code(column->type)) {
#define CASE(Native, layout)                                                          \
    case NUMBER_CODE(layout, sizeof(Native)):                                         \
        for (size_t i = 0; i < count; i++) to[i] = (double)((const Native *)from)[i]; \
        break;
        EACH_NATIVE_NUMBER(CASE)
#undef CASE
    default:
        for (size_t i = 0; i < count; i++) to[i] = column_float(column, begin + i);
    }
}

const double *column_widen_floats(const Column *column, size_t begin, size_t count, double *strip) {
    if (column->type->kind == TYPE_FLOAT64) return column_slot(column, begin);
    widen_floats(column, begin, count, strip);
    return strip;
}

KERNEL void narrow_integers(size_t number_code, const uint64_t *restrict from, size_t count, void *restrict to) {
    switch (number_code) {
#define CASE(Native, layout)                                                    \
    case NUMBER_CODE(layout, sizeof(Native)):                                   \
        for (size_t i = 0; i < count; i++) ((Native *)to)[i] = (Native)from[i]; \
        break;
        EACH_NARROW_INTEGER(CASE)
#undef CASE
    default: UNREACHABLE();
    }
}

void column_narrow_integers(Column *column, size_t begin, size_t count, const uint64_t *strip) {
    void *to = (void *)column_slot(column, begin);
    if (column->type->width != sizeof(uint64_t))
        narrow_integers(type_number_code(column->type), strip, count, to);
    else if (to != strip)
        memcpy(to, strip, count * sizeof *strip);
}

void column_narrow_floats(Column *column, size_t begin, size_t count, const double *strip) {
    void *to = (void *)column_slot(column, begin);
    if (column->type->width == sizeof(float))
        for (size_t i = 0; i < count; i++) ((float *)to)[i] = (float)strip[i];
    else if (to != strip)
        memcpy(to, strip, count * sizeof *strip);
}
