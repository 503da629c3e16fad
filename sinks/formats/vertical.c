/* Vertical: a line for each value, for people reading wide rows. */
#include "engine/json/write.h"
#include "engine/types/print.h"
#include "sinks/formats/cells.h"
#include "sinks/formats/encoders.h"

typedef struct VerticalColumn {
    Buffer label; /* Padded to the width of the widest. */
    Cells cells;
} VerticalColumn;

typedef struct VerticalEncoder {
    Encoder base;
    const Settings *settings;
    uint64_t rows;
    size_t column_count;
    VerticalColumn columns[];
} VerticalEncoder;

static void write_title(uint64_t number, Buffer *out) {
    if (number > 1) buffer_append_char(out, '\n');
    size_t start = out->size;
    buffer_append_text(out, "Row ");
    char *end = spell_unsigned(buffer_reserve(out, SPELL_MAX_BYTES), number);
    out->size = (size_t)(end - out->data);
    buffer_append_text(out, ":\n");
    for (size_t width = out->size - start - 1; width; width--) buffer_append_text(out, "─");
    buffer_append_char(out, '\n');
}

static void write_document(const VerticalEncoder *encoder, const Column *column, size_t row, Buffer *out) {
    AUTO(buffer) Buffer text = {0};
    json_write_indented(&text, column, row, encoder->settings, (JsonIndent){.step = "    "});
    cell_write_text(out, buffer_text(&text), CELL_DISPLAY);
}

static void encode(Encoder *base, const Batch *batch, Buffer *out) {
    VerticalEncoder *encoder = (VerticalEncoder *)base;
    for (size_t i = 0; i < encoder->column_count; i++)
        cells_fill(&encoder->columns[i].cells, batch->columns[i], CELL_DISPLAY, encoder->settings);
    for (size_t row = 0; row < batch->rows; row++) {
        write_title(++encoder->rows, out);
        for (size_t i = 0; i < encoder->column_count; i++) {
            buffer_append_padded(out, buffer_str(&encoder->columns[i].label));
            if (batch->columns[i]->type == type_of(TYPE_JSON))
                write_document(encoder, batch->columns[i], row, out);
            else
                buffer_append_padded(out, cells_at(&encoder->columns[i].cells, row));
            buffer_append_char(out, '\n');
        }
    }
}

static void destroy(Encoder *base) {
    VerticalEncoder *encoder = (VerticalEncoder *)base;
    for (size_t i = 0; i < encoder->column_count; i++) {
        buffer_release(&encoder->columns[i].label);
        cells_release(&encoder->columns[i].cells);
    }
    memory_free(encoder);
}

Encoder *vertical_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings) {
    VerticalEncoder *encoder = memory_alloc_zeroed(sizeof *encoder + schema->count * sizeof(VerticalColumn));
    *encoder = (VerticalEncoder){.base = {encoder_begin_silently, encode, encoder_end_silently, destroy},
                                 .settings = settings,
                                 .column_count = schema->count};
    size_t widest = 0;
    for (size_t i = 0; i < schema->count; i++) {
        Buffer *label = &encoder->columns[i].label;
        display_write_name(label, schema->items[i].name);
        widest = MAX(widest, display_width(buffer_str(label)));
    }
    for (size_t i = 0; i < schema->count; i++) {
        Buffer *label = &encoder->columns[i].label;
        buffer_printf(label, ": %*s", (int)display_padding(display_width(buffer_str(label)), widest), "");
    }
    return &encoder->base;
}
