/* Pretty and PrettyCompact: tables for terminals. Widths depend on every row, so rows are held back; a long result
 * becomes several tables, which bounds what is held. */
#include "engine/json/lanes.h"
#include "sinks/formats/cells.h"
#include "sinks/formats/encoders.h"

#include <inttypes.h>
#include <stdio.h>

enum { TABLE_ROWS_MAX = 10000, TABLE_BYTES_MAX = 4 << 20 };

typedef struct TableColumn {
    Buffer name;
    bool aligns_right;
    size_t width;
    Cells cells;
    Str unwritten; /* Of the row being drawn; without data once all its lines are. */
} TableColumn;

typedef struct PrettyEncoder {
    Encoder base;
    const Settings *settings;
    TableStyle style;
    uint64_t drawn_rows;
    Buffer held; /* Sized cells, row by row. */
    size_t held_rows;
    int margin; /* The width of the row numbers. */
    size_t column_count;
    TableColumn columns[];
} PrettyEncoder;

typedef struct Rule {
    const char *left, *fill, *joint, *right;
    bool has_names;
} Rule;

/* Takes the first line from `rest`, which has no data after its last. */
static Str take_line(Str *rest) {
    if (!rest->data) return STR("");
    const char *end = rest->data + rest->size, *stop = lanes_find_padded(rest->data, end, '\n');
    Str line = {rest->data, (size_t)(stop - rest->data)};
    *rest = stop < end ? str_slice(*rest, line.size + 1, rest->size) : (Str){0};
    return line;
}

TEMPLATE void draw_aligned(const TableColumn *column, Str line, const char *fill, Buffer *out) {
    if (!column->aligns_right) buffer_append_str(out, line);
    for (size_t i = display_padding(line, column->width); i; i--) buffer_append_text(out, fill);
    if (column->aligns_right) buffer_append_str(out, line);
}

static void draw_rule(const PrettyEncoder *encoder, Rule rule, Buffer *out) {
    buffer_printf(out, "%*s", encoder->margin, "");
    for (size_t i = 0; i < encoder->column_count; i++) {
        const TableColumn *column = &encoder->columns[i];
        buffer_printf(out, "%s%s", i ? rule.joint : rule.left, rule.fill);
        draw_aligned(column, rule.has_names ? buffer_str(&column->name) : STR(""), rule.fill, out);
        buffer_append_text(out, rule.fill);
    }
    buffer_printf(out, "%s\n", rule.right);
}

static void draw_row(PrettyEncoder *encoder, Reader *cells, Buffer *out) {
    for (size_t i = 0; i < encoder->column_count; i++) encoder->columns[i].unwritten = reader_sized(cells);
    buffer_printf(out, "%*" PRIu64 ". ", encoder->margin - 2, ++encoder->drawn_rows);
    for (bool is_first = true, has_more = true; has_more; is_first = false) {
        if (!is_first) buffer_printf(out, "%*s", encoder->margin, "");
        has_more = false;
        for (size_t i = 0; i < encoder->column_count; i++) {
            TableColumn *column = &encoder->columns[i];
            buffer_append_text(out, !is_first && column->unwritten.data ? "│↳" : "│ ");
            draw_aligned(column, take_line(&column->unwritten), " ", out);
            buffer_append_text(out, column->unwritten.data ? "↴" : " ");
            has_more |= column->unwritten.data != NULL;
        }
        buffer_append_text(out, "│\n");
    }
}

static void measure(PrettyEncoder *encoder) {
    encoder->margin = snprintf(NULL, 0, "%" PRIu64 ". ", encoder->drawn_rows + encoder->held_rows);
    Reader cells = {buffer_str(&encoder->held)};
    for (size_t row = 0; row < encoder->held_rows; row++) {
        for (size_t i = 0; i < encoder->column_count; i++) {
            TableColumn *column = &encoder->columns[i];
            if (!row) column->width = display_width(buffer_str(&column->name));
            for (Str rest = reader_sized(&cells); rest.data;) {
                size_t width = display_width(take_line(&rest));
                column->width = MAX(column->width, width);
            }
        }
    }
}

static void draw_table(PrettyEncoder *encoder, Buffer *out) {
    if (!encoder->held_rows) return;
    measure(encoder);
    if (encoder->style == TABLE_COMPACT) {
        draw_rule(encoder, (Rule){"┌", "─", "┬", "┐", true}, out);
    } else {
        draw_rule(encoder, (Rule){"┏", "━", "┳", "┓"}, out);
        draw_rule(encoder, (Rule){"┃", " ", "┃", "┃", true}, out);
        draw_rule(encoder, (Rule){"┡", "━", "╇", "┩"}, out);
    }
    Reader cells = {buffer_str(&encoder->held)};
    for (size_t row = 0; row < encoder->held_rows; row++) {
        if (row && encoder->style == TABLE_RULED) draw_rule(encoder, (Rule){"├", "─", "┼", "┤"}, out);
        draw_row(encoder, &cells, out);
    }
    draw_rule(encoder, (Rule){"└", "─", "┴", "┘"}, out);
    encoder->held.size = encoder->held_rows = 0;
}

static void encode(Encoder *base, const Batch *batch, Buffer *out) {
    PrettyEncoder *encoder = (PrettyEncoder *)base;
    for (size_t i = 0; i < encoder->column_count; i++)
        cells_fill(&encoder->columns[i].cells, batch->columns[i], CELL_DISPLAY, encoder->settings);
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < encoder->column_count; i++)
            buffer_append_sized(&encoder->held, cells_at(&encoder->columns[i].cells, row));
        if (++encoder->held_rows == TABLE_ROWS_MAX || encoder->held.size >= TABLE_BYTES_MAX) draw_table(encoder, out);
    }
}

static void end(Encoder *base, const RunStatistics *statistics, Buffer *out) { draw_table((PrettyEncoder *)base, out); }

static void destroy(Encoder *base) {
    PrettyEncoder *encoder = (PrettyEncoder *)base;
    for (size_t i = 0; i < encoder->column_count; i++) {
        buffer_release(&encoder->columns[i].name);
        cells_release(&encoder->columns[i].cells);
    }
    buffer_release(&encoder->held);
    memory_free(encoder);
}

Encoder *pretty_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings) {
    PrettyEncoder *encoder = memory_alloc_zeroed(sizeof *encoder + schema->count * sizeof(TableColumn));
    *encoder = (PrettyEncoder){.base = {encoder_begin_silently, encode, end, destroy},
                               .settings = settings,
                               .style = (TableStyle)format->variant,
                               .column_count = schema->count};
    for (size_t i = 0; i < schema->count; i++) {
        const Type *type = schema->items[i].type;
        display_write_name(&encoder->columns[i].name, schema->items[i].name);
        encoder->columns[i].aligns_right = type->kind > TYPE_BOOL && type->kind <= TYPE_INTERVAL;
    }
    return &encoder->base;
}
