/* The format RowBinary. engine/binary_layout.h has the layout. */
#include "engine/types/print.h"
#include "sinks/formats/binary.h"
#include "sinks/formats/encoders.h"

typedef struct RowBinaryEncoder {
    Encoder base;
    const Schema *schema;
    intptr_t variant;
    bool json_as_string;
} RowBinaryEncoder;

void binary_write_scalar(Buffer *out, const Column *column, size_t row) {
    const Type *type = column->type;
    if (type->layout < LAYOUT_STATE) {
        char *room = buffer_reserve(out, type->width);
        memcpy(room, column_slot(column, row), sizeof(UInt128)); /* One move; both sides are padded. */
        binary_swap_values(type, room, 1);
        out->size += type->width;
    } else if (type->layout == LAYOUT_STATE) {
        print_value(out, column, row, NULL);
    } else if (type->kind == TYPE_FIXED_STRING) {
        buffer_append_str(out, column_string(column, row));
    } else {
        buffer_append_sized(out, column_string(column, row));
    }
}

static void write_value(const RowBinaryEncoder *encoder, const Column *column, size_t row, Buffer *out) {
    const Type *type = column->type;
    if (column->nulls) buffer_append_char(out, (char)column->nulls[row]);
    if (column_is_null(column, row)) return;
    if (type->layout == LAYOUT_ARRAY) {
        buffer_append_varint(out, column_length(column, row));
        for (size_t i = column->offsets[row]; i < column->offsets[row + 1]; i++)
            write_value(encoder, column->children[0], i, out);
    } else if (type->layout == LAYOUT_TUPLE) {
        for (size_t i = 0; i < type->child_count; i++) write_value(encoder, column->children[i], row, out);
    } else if (type->kind == TYPE_JSON && !encoder->json_as_string) {
        json_write_row_binary(out, column_string(column, row));
    } else {
        binary_write_scalar(out, column, row);
    }
}

static void begin(Encoder *base, Buffer *out) {
    const RowBinaryEncoder *encoder = (RowBinaryEncoder *)base;
    if (!(encoder->variant & ROWS_WITH_NAMES)) return;
    buffer_append_varint(out, encoder->schema->count);
    VEC_EACH (field, encoder->schema) buffer_append_sized(out, str_from(field->name));
    if (!(encoder->variant & ROWS_WITH_TYPES)) return;
    VEC_EACH (field, encoder->schema) buffer_append_sized(out, str_from(field->type->name));
}

static void encode(Encoder *base, const Batch *batch, Buffer *out) {
    const RowBinaryEncoder *encoder = (RowBinaryEncoder *)base;
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < encoder->schema->count; i++) {
            size_t flat_row = row;
            const Column *flat = column_resolve(batch->columns[i], &flat_row);
            write_value(encoder, flat, flat_row, out);
        }
    }
}

static void destroy(Encoder *encoder) { memory_free(encoder); }

Encoder *row_binary_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings) {
    RowBinaryEncoder *encoder = NEW(RowBinaryEncoder);
    *encoder = (RowBinaryEncoder){{begin, encode, encoder_end_silently, destroy},
                                  schema,
                                  format->variant,
                                  settings->output_format_binary_write_json_as_string};
    return &encoder->base;
}
