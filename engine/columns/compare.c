#include "engine/columns/compare.h"

#include "engine/base/hash.h"

#include <math.h>

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_arrays(const Column *a, size_t a_row, const Column *b, size_t b_row) {
    size_t a_length = column_length(a, a_row), b_length = column_length(b, b_row);
    for (size_t i = 0; i < MIN(a_length, b_length); i++) {
        int order = column_compare(a->children[0], a->offsets[a_row] + i, b->children[0], b->offsets[b_row] + i);
        if (order) return order;
    }
    return THREE_WAY(a_length, b_length);
}

int column_compare(const Column *a, size_t a_row, const Column *b, size_t b_row) {
    a = column_resolve(a, &a_row);
    b = column_resolve(b, &b_row);
    bool a_null = column_is_null(a, a_row), b_null = column_is_null(b, b_row);
    if (a_null || b_null) return a_null - b_null;
    switch (a->type->layout) {
    case LAYOUT_UNSIGNED: {
        UInt128 x = (UInt128)column_wide_integer(a, a_row), y = (UInt128)column_wide_integer(b, b_row);
        return THREE_WAY(x, y);
    }
    case LAYOUT_SIGNED: {
        Int128 x = column_wide_integer(a, a_row), y = column_wide_integer(b, b_row);
        return THREE_WAY(x, y);
    }
    case LAYOUT_FLOAT: {
        double x = column_float(a, a_row), y = column_float(b, b_row);
        return isunordered(x, y) ? !!isnan(x) - !!isnan(y) : THREE_WAY(x, y);
    }
    case LAYOUT_STRING: return str_compare(column_string(a, a_row), column_string(b, b_row));
    case LAYOUT_ARRAY: return compare_arrays(a, a_row, b, b_row);
    case LAYOUT_TUPLE:
        for (size_t i = 0; i < a->type->child_count; i++) {
            int order = column_compare(a->children[i], a_row, b->children[i], b_row);
            if (order) return order;
        }
        return 0;
    case LAYOUT_STATE: break;
    }
    UNREACHABLE();
}

static uint64_t float_identity(double value) {
    value = isnan(value) ? NAN : value + 0.0; /* One NaN, and one zero. */
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A word for each row of a flat column: equal for equal values, and rarely otherwise. */
static uint64_t *fingerprints(const Column *column) {
    const uint64_t null_fingerprint = 0x6e756c6c6e756c6cULL;
    size_t rows = column->rows;
    uint64_t *words = NEW_ARRAY(uint64_t, rows);
    switch (column->type->layout) {
    case LAYOUT_FLOAT:
        for (size_t row = 0; row < rows; row++) words[row] = float_identity(column_float(column, row));
        break;
    case LAYOUT_STRING:
        for (size_t row = 0; row < rows; row++) words[row] = hash_bytes(column_string(column, row));
        break;
    case LAYOUT_ARRAY: {
        AUTO(memory) uint64_t *elements = fingerprints(column->children[0]);
        for (size_t row = 0; row < rows; row++) {
            words[row] = column_length(column, row);
            for (size_t i = column->offsets[row]; i < column->offsets[row + 1]; i++)
                words[row] = hash_combine(words[row], elements[i]);
        }
        break;
    }
    case LAYOUT_TUPLE:
        memset(words, 0, rows * sizeof *words);
        for (size_t i = 0; i < column->type->child_count; i++) column_hash(column->children[i], words);
        break;
    default:
        if (column->type->width <= sizeof(uint64_t))
            memmove(words, column_widen_integers(column, 0, rows, words), rows * sizeof *words);
        else
            for (size_t row = 0; row < rows; row++)
                words[row] = hash_bytes((Str){column_slot(column, row), column->type->width});
    }
    for (size_t row = 0; column->nulls && row < rows; row++)
        words[row] = column->nulls[row] ? null_fingerprint : words[row];
    return words;
}

void column_hash(const Column *column, uint64_t *hashes) {
    size_t rows = column->rows;
    bool has_fewer_values = column->values && column->values->rows <= rows;
    AUTO(column) Column *flat = column_flatten(has_fewer_values ? column->values : column);
    AUTO(memory) uint64_t *words = fingerprints(flat);
    if (!has_fewer_values)
        for (size_t row = 0; row < rows; row++) hashes[row] = hash_combine(hashes[row], words[row]);
    else
        for (size_t row = 0; row < rows; row++)
            hashes[row] = hash_combine(hashes[row], words[column->codes ? column->codes[row] : 0]);
}

KERNEL void pack_strip(uint64_t *restrict words, const uint64_t *restrict values, size_t count, unsigned bits) {
    for (size_t i = 0; i < count; i++) words[i] = words[i] << (bits - 1) << 1 | (values[i] & UINT64_MAX >> (64 - bits));
}

static const uint64_t *float_identities(const Column *flat, size_t begin, size_t count, uint64_t *strip) {
    const void *values = column_slot(flat, begin);
    for (size_t i = 0; flat->type->width == sizeof(double) && i < count; i++)
        strip[i] = float_identity(((const double *)values)[i]);
    for (size_t i = 0; flat->type->width == sizeof(float) && i < count; i++) {
        float value = ((const float *)values)[i];
        uint32_t bits;
        memcpy(&bits, &(float){isnan(value) ? NAN : value + 0.0F}, sizeof bits);
        strip[i] = bits;
    }
    return strip;
}

void column_pack(const Column *column, bool with_nulls, uint64_t *words) {
    AUTO(column) Column *flat = column_flatten(column);
    uint64_t strip[STRIP_ROWS];
    for (size_t begin = 0; begin < flat->rows; begin += STRIP_ROWS) {
        size_t count = MIN((size_t)STRIP_ROWS, flat->rows - begin);
        const uint64_t *values =
            (type_is_float(flat->type) ? float_identities : column_widen_integers)(flat, begin, count, strip);
        const uint8_t *nulls = flat->nulls;
        for (size_t i = 0; with_nulls && i < count; i++) strip[i] = nulls && nulls[begin + i] ? 1 : values[i] << 1;
        pack_strip(words + begin, with_nulls ? strip : values, count, 8 * flat->type->width + with_nulls);
    }
}

/* Zero if the texts, which are padded, are equal. */
TEMPLATE uint64_t text_difference(Str a, Str b) {
    if (a.size != b.size || a.size > 2 * sizeof(uint64_t)) return !str_equal(a, b);
    static const uint64_t window[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    uint64_t x[2], y[2], kept[2];
    memcpy(x, a.data, sizeof x);
    memcpy(y, b.data, sizeof y);
    memcpy(kept, (const char *)window + sizeof kept - a.size, sizeof kept);
    return ((x[0] ^ y[0]) & kept[0]) | ((x[1] ^ y[1]) & kept[1]);
}

/* For strings if `width` is 0, and else for integers. */
TEMPLATE bool plain_rows_match(const Column *column, const Column *flat, const uint32_t *rows, size_t width) {
    const Column *values = column->codes ? column->values : column;
    uint64_t difference = 0;
    for (size_t i = 0; i < column->rows; i++) {
        size_t row = column->codes ? column->codes[i] : i;
        if (rows[i] == UINT32_MAX) continue;
        difference |= width
                          ? memcmp((char *)values->data + row * width, (char *)flat->data + rows[i] * width, width) != 0
                          : text_difference(column_string(values, row), column_string(flat, rows[i]));
    }
    return !difference;
}

bool column_matches_rows(const Column *column, const Column *flat, const uint32_t *rows) {
    const Type *type = column->type;
    bool is_plain = column->form != FORM_CONSTANT && !type->nullable && !flat->nulls;
    if (is_plain && type->layout == LAYOUT_STRING) return plain_rows_match(column, flat, rows, 0);
    switch (is_plain && type->layout <= LAYOUT_SIGNED ? type->width : 0) {
    case 1: return plain_rows_match(column, flat, rows, 1);
    case 2: return plain_rows_match(column, flat, rows, 2);
    case 4: return plain_rows_match(column, flat, rows, 4);
    case 8: return plain_rows_match(column, flat, rows, 8);
    case 16: return plain_rows_match(column, flat, rows, 16);
    }
    for (size_t i = 0; i < column->rows; i++) TRY(rows[i] == UINT32_MAX || !column_compare(column, i, flat, rows[i]));
    return true;
}

/* Finding the values first lets the long loop vectorise. False if there is a NaN, which has no place in that loop. */
KERNEL bool number_extremes(const Column *column, size_t *least_row, size_t *greatest_row) {
    size_t rows = column->rows, least_at = 0, greatest_at = 0;
    switch (type_number_code(column->type)) {
#define CASE(Native, layout)                                                          \
    case NUMBER_CODE(layout, sizeof(Native)): {                                       \
        const Native *values = column->data;                                          \
        Native least = values[0], greatest = values[0];                               \
        unsigned has_nan = 0;                                                         \
        for (size_t row = 0; row < rows; row++) {                                     \
            least = MIN(values[row], least);                                          \
            greatest = MAX(values[row], greatest);                                    \
            if ((layout) == LAYOUT_FLOAT) has_nan |= isnan((double)values[row]);      \
        }                                                                             \
        if (has_nan) return false;                                                    \
        while (values[least_at] != least) least_at++;                                 \
        for (greatest_at = rows - 1; values[greatest_at] != greatest;) greatest_at--; \
        break;                                                                        \
    }
        EACH_NATIVE_NUMBER(CASE)
#undef CASE
    default: return false;
    }
    *least_row = least_at;
    *greatest_row = greatest_at;
    return true;
}

static void widen_extremes(const Column *column, size_t row, size_t *least_row, size_t *greatest_row) {
    if (column_compare(column, row, column, *least_row) < 0)
        *least_row = row;
    else if (column_compare(column, row, column, *greatest_row) > 0)
        *greatest_row = row;
}

void column_extremes(const Column *column, size_t *least_row, size_t *greatest_row) {
    *least_row = *greatest_row = 0;
    if (column->form == FORM_CONSTANT) return;
    if (column->form == FORM_FLAT && !column->nulls && number_extremes(column, least_row, greatest_row)) return;
    size_t rows = column->rows;
    if (column->form == FORM_DICTIONARY && column->values->rows <= 16 * rows) {
        AUTO(memory) bool *seen = NEW_ZEROED_ARRAY(bool, column->values->rows);
        for (size_t row = 0, unseen = column->values->rows; row < rows && unseen; row++) {
            if (LIKELY(seen[column->codes[row]])) continue;
            seen[column->codes[row]] = true;
            unseen--;
            widen_extremes(column, row, least_row, greatest_row);
        }
        return;
    }
    for (size_t row = 1; row < rows; row++) widen_extremes(column, row, least_row, greatest_row);
}

TEMPLATE void mark_width(const char *data, size_t width, size_t rows, uint8_t *restrict changed) {
    for (size_t row = 1; row < rows; row++)
        changed[row] |= memcmp(data + (row - 1) * width, data + row * width, width) != 0;
}

void column_mark_changes(const Column *column, uint8_t *changed) {
    size_t rows = column->rows;
    if (column->form == FORM_CONSTANT) return;
    bool is_plain_integer = column->form == FORM_FLAT && !column->nulls && column->type->layout <= LAYOUT_SIGNED;
    switch (is_plain_integer ? column->type->width : 0) {
    case 1: mark_width(column->data, 1, rows, changed); return;
    case 2: mark_width(column->data, 2, rows, changed); return;
    case 4: mark_width(column->data, 4, rows, changed); return;
    case 8: mark_width(column->data, 8, rows, changed); return;
    }
    for (size_t row = 1; row < rows; row++) {
        if (changed[row] || (column->codes && column->codes[row - 1] == column->codes[row])) continue;
        changed[row] = column_compare(column, row - 1, column, row) != 0;
    }
}
