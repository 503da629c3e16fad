#include "engine/aggregates/packed.h"

#include <math.h>

enum { LEAVES_MAX = 8, SHORT_BYTES = 32 };

/* Most values are short, and one move of a fixed size beats a call. Both sides have padding. */
TEMPLATE void copy_padded(char *to, const char *from, size_t bytes) {
    if (LIKELY(bytes <= SHORT_BYTES))
        memcpy(to, from, SHORT_BYTES);
    else
        memcpy(to, from, bytes);
}

TEMPLATE char *write_length(char *to, uint64_t length) {
    for (; UNLIKELY(length >= 0x80); length >>= 7) *to++ = (char)(length | 0x80);
    *to++ = (char)length;
    return to;
}

TEMPLATE uint64_t read_length(const char **from) {
    uint64_t length = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = (uint8_t)*(*from)++;
        length |= (uint64_t)(byte & 0x7f) << shift;
        if (LIKELY(byte < 0x80)) return length;
    }
}

TEMPLATE Str read_string(const char **from) {
    size_t size = read_length(from);
    Str text = {*from, size};
    *from += size;
    return text;
}

/* Whether values are one number or string that cannot be NULL. Rows of a few such leaves take a faster way. */
static bool is_leaf(const Type *type) { return !type->nullable && type->layout <= LAYOUT_STRING; }

static bool is_tuple_of_leaves(const Type *type) {
    if (type->layout != LAYOUT_TUPLE || type->nullable || !type->child_count || type->child_count > LEAVES_MAX)
        return false;
    for (size_t i = 0; i < type->child_count; i++)
        if (!is_leaf(type->children[i])) return false;
    return true;
}

/* ---- Writing ---- */

void packed_append(Buffer *out, const Type *type, const Column *column, size_t row) {
    if (type->nullable) {
        buffer_append_char(out, column_is_null(column, row));
        if (column_is_null(column, row)) return;
    }
    switch (type->layout) {
    case LAYOUT_STRING: buffer_append_sized(out, column_string(column, row)); break;
    case LAYOUT_ARRAY:
        buffer_append_varint(out, column_length(column, row));
        for (size_t i = column->offsets[row]; i < column->offsets[row + 1]; i++)
            packed_append(out, type->children[0], column->children[0], i);
        break;
    case LAYOUT_TUPLE:
        for (size_t i = 0; i < type->child_count; i++) packed_append(out, type->children[i], column->children[i], row);
        if (!type->child_count) buffer_append_char(out, 0);
        break;
    default: buffer_append(out, column_slot(column, row), type->width);
    }
}

/* A leaf column's fields, held where the compiler can see that writing bytes does not change them. */
typedef struct Leaf {
    char *data;
    uint64_t *offsets; /* NULL unless it holds strings. */
    size_t width;
} Leaf;

static Leaf leaf_of(const Column *column) { return (Leaf){column->data, column->offsets, column->type->width}; }

static void pack_leaves(Column *const *columns, size_t count, size_t rows, PackedRows *out) {
    Leaf leaves[LEAVES_MAX];
    size_t bytes_max = 0;
    for (size_t i = 0; i < count; i++) {
        leaves[i] = leaf_of(columns[i]);
        size_t text_bytes = leaves[i].offsets ? leaves[i].offsets[rows] : 0;
        bytes_max += leaves[i].offsets ? text_bytes + text_bytes / 0x80 + rows : leaves[i].width * rows;
    }
    char *start = buffer_reserve(&out->bytes, bytes_max), *to = start;
    uint64_t *ends = out->offsets + 1;
    for (size_t row = 0; row < rows; row++) {
        for (const Leaf *leaf = leaves; leaf < leaves + count; leaf++) {
            size_t begin = row * leaf->width, bytes = leaf->width;
            if (leaf->offsets) {
                begin = leaf->offsets[row];
                bytes = leaf->offsets[row + 1] - begin;
                to = write_length(to, bytes);
            }
            copy_padded(to, leaf->data + begin, bytes);
            to += bytes;
        }
        ends[row] = (uint64_t)(to - start);
    }
    out->bytes.size = (size_t)(to - start);
}

PackedRows packed_rows(const Type *const *types, Column *const *columns, size_t column_count, size_t rows) {
    if (column_count == 1 && is_tuple_of_leaves(types[0]))
        return packed_rows(types[0]->children, columns[0]->children, types[0]->child_count, rows);
    PackedRows packed = {.offsets = NEW_ARRAY(uint64_t, rows + 1)};
    packed.offsets[0] = 0;
    bool all_leaves = column_count <= LEAVES_MAX;
    for (size_t i = 0; i < column_count; i++) all_leaves &= is_leaf(types[i]);
    if (all_leaves) {
        pack_leaves(columns, column_count, rows, &packed);
        return packed;
    }
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < column_count; i++) packed_append(&packed.bytes, types[i], columns[i], row);
        packed.offsets[row + 1] = packed.bytes.size;
    }
    return packed;
}

void packed_rows_release(PackedRows *rows) {
    buffer_release(&rows->bytes);
    memory_release(&rows->offsets);
}

/* ---- Reading ---- */

void packed_skip(const Type *type, Reader *in) {
    if (type->nullable) {
        uint8_t is_null;
        reader_copy(in, &is_null, 1);
        if (is_null) return;
    }
    switch (type->layout) {
    case LAYOUT_STRING: {
        size_t size = reader_sized(in).size;
        in->failed |= type->kind == TYPE_FIXED_STRING && size != type->length;
        break;
    }
    case LAYOUT_ARRAY:
        for (uint64_t left = reader_varint(in); left && !in->failed; left--) packed_skip(type->children[0], in);
        break;
    case LAYOUT_TUPLE:
        for (size_t i = 0; i < type->child_count; i++) packed_skip(type->children[i], in);
        if (!type->child_count) reader_bytes(in, 1);
        break;
    default: reader_bytes(in, type->width);
    }
}

const char *packed_read(const Type *type, const char *packed, Column *out) {
    if (type->nullable && *packed++) {
        column_append_defaults(out, 1);
        return packed;
    }
    switch (type->layout) {
    case LAYOUT_STRING: column_append_string(out, read_string(&packed)); return packed;
    case LAYOUT_ARRAY:
        for (uint64_t left = read_length(&packed); left; left--)
            packed = packed_read(type->children[0], packed, out->children[0]);
        column_end_nested(out);
        return packed;
    case LAYOUT_TUPLE:
        for (size_t i = 0; i < type->child_count; i++)
            packed = packed_read(type->children[i], packed, out->children[i]);
        column_end_nested(out);
        return packed + !type->child_count;
    default: memcpy(column_append_slot(out), packed, type->width); return packed + type->width;
    }
}

static size_t read_leaves(Column *const *columns, size_t count, Str packed, size_t rows_max) {
    Leaf leaves[LEAVES_MAX];
    for (size_t i = 0; i < count; i++) {
        column_reserve(columns[i], rows_max);
        if (columns[i]->offsets) column_begin_string(columns[i], packed.size);
        leaves[i] = leaf_of(columns[i]);
    }
    size_t first_row = columns[0]->rows, row = first_row;
    for (const char *from = packed.data, *end = from + packed.size; from < end; row++) {
        for (const Leaf *leaf = leaves; leaf < leaves + count; leaf++) {
            size_t begin = row * leaf->width, bytes = leaf->width;
            if (leaf->offsets) {
                begin = leaf->offsets[row];
                bytes = read_length(&from);
                leaf->offsets[row + 1] = begin + bytes;
            }
            copy_padded(leaf->data + begin, from, bytes);
            from += bytes;
        }
    }
    for (size_t i = 0; i < count; i++) columns[i]->rows = row;
    return row - first_row;
}

void packed_read_all(const Type *type, Str packed, size_t count_max, Column *out) {
    if (is_leaf(out->type)) {
        read_leaves(&out, 1, packed, count_max);
    } else if (is_tuple_of_leaves(out->type)) {
        size_t rows = read_leaves(out->children, type->child_count, packed, count_max);
        column_reserve(out, rows);
        out->rows += rows;
    } else {
        for (const char *from = packed.data; from < packed.data + packed.size;) from = packed_read(type, from, out);
    }
}

/* ---- Comparing ---- */

static double read_float(const char *from, size_t width) {
    float narrow;
    double wide;
    memcpy(&narrow, from, sizeof narrow);
    memcpy(&wide, from, sizeof wide);
    return width == sizeof narrow ? narrow : wide;
}

static int compare_numbers(const Type *type, const char *a, const char *b) {
    if (type_is_float(type)) {
        double left = read_float(a, type->width), right = read_float(b, type->width);
        if (isnan(left) || isnan(right)) return !isnan(right) - !isnan(left);
        return (left > right) - (left < right);
    }
    UInt128 left, right;
    memcpy(&left, a, sizeof left);
    memcpy(&right, b, sizeof right);
    unsigned spare_bits = 8 * (sizeof left - type->width);
    UInt128 flip = (UInt128)(type->layout == LAYOUT_SIGNED) << 127;
    left = (left << spare_bits) ^ flip;
    right = (right << spare_bits) ^ flip;
    return (left > right) - (left < right);
}

/* Moves both past their values if those are equal. */
static int compare_next(const Type *type, const char **a, const char **b) {
    if (type->nullable) {
        bool a_is_null = *(*a)++, b_is_null = *(*b)++;
        if (a_is_null || b_is_null) return a_is_null - b_is_null;
    }
    int order = 0;
    switch (type->layout) {
    case LAYOUT_STRING: return str_compare(read_string(a), read_string(b));
    case LAYOUT_ARRAY: {
        uint64_t a_count = read_length(a), b_count = read_length(b);
        for (size_t i = 0; !order && i < MIN(a_count, b_count); i++) order = compare_next(type->children[0], a, b);
        return order ? order : (a_count > b_count) - (a_count < b_count);
    }
    case LAYOUT_TUPLE:
        for (size_t i = 0; !order && i < type->child_count; i++) order = compare_next(type->children[i], a, b);
        *a += !type->child_count;
        *b += !type->child_count;
        return order;
    default:
        order = compare_numbers(type, *a, *b);
        *a += type->width;
        *b += type->width;
        return order;
    }
}

int packed_compare(const Type *type, const char *a, const char *b) { return compare_next(type, &a, &b); }
