/* Pretty and PrettyCompact: tables for terminals. Widths depend on every row, so rows are held back; a long result
 * becomes several tables, which bounds what is held. */
#include "engine/json/lanes.h"
#include "engine/types/print.h"
#include "sinks/formats/cells.h"
#include "sinks/formats/encoders.h"

#include <inttypes.h>
#include <stdio.h>

enum { TABLE_ROWS_MAX = 10000, TABLE_BYTES_MAX = 4 << 20, TABLE_LINES_MAX = 1 << 19 };

/* One line of a held cell. */
typedef struct Line {
    size_t begin, size;
    uint32_t width; /* Up to DISPLAY_WIDTH_MAX. */
    bool is_last;
} Line;

typedef struct TableColumn {
    Buffer name;
    bool aligns_right;
    size_t width;
    Cells cells;
    const Line *unwritten; /* Of the row being drawn; NULL once all its lines are. */
} TableColumn;

typedef struct PrettyEncoder {
    Encoder base;
    const Settings *settings;
    TableStyle style;
    uint64_t drawn_rows;
    Buffer held;     /* The text of the cells, row by row. */
    VEC(Line) lines; /* Of that text. */
    size_t held_rows;
    int margin; /* The width of the row numbers. */
    size_t column_count;
    TableColumn columns[];
} PrettyEncoder;

typedef struct Rule {
    const char *left, *fill, *joint, *right;
    bool has_names;
} Rule;

static void hold_cell(PrettyEncoder *encoder, TableColumn *column, Str text) {
    size_t begin = encoder->held.size;
    buffer_append_padded(&encoder->held, text);
    for (const char *at = text.data, *end = at + text.size, *stop; at <= end; at = stop + 1) {
        stop = lanes_find_padded(at, end, '\n');
        size_t size = (size_t)(stop - at), width = display_width((Str){at, size});
        width = MIN(width, (size_t)DISPLAY_WIDTH_MAX);
        column->width = MAX(column->width, width);
        VEC_PUSH(&encoder->lines, (Line){begin + (size_t)(at - text.data), size, (uint32_t)width, stop == end});
    }
}

static inline void draw_spaces(size_t count, Buffer *out) {
    char *room = buffer_reserve(out, count);
    for (size_t done = 0; !done || done < count; done += LANE_COUNT) memset(room + done, ' ', LANE_COUNT);
    out->size += count;
}

static void draw_rule(const PrettyEncoder *encoder, Rule rule, Buffer *out) {
    buffer_printf(out, "%*s", encoder->margin, "");
    for (size_t i = 0; i < encoder->column_count; i++) {
        const TableColumn *column = &encoder->columns[i];
        buffer_printf(out, "%s%s", i ? rule.joint : rule.left, rule.fill);
        Str name = rule.has_names ? buffer_str(&column->name) : STR("");
        if (!column->aligns_right) buffer_append_str(out, name);
        Str fill = str_from(rule.fill);
        for (size_t left = display_padding(display_width(name), column->width); left; left--)
            buffer_append_str(out, fill);
        if (column->aligns_right) buffer_append_str(out, name);
        buffer_append_str(out, fill);
    }
    buffer_printf(out, "%s\n", rule.right);
}

/* Draws the next line of the column's cell, or a blank after its last. */
static void draw_line(const PrettyEncoder *encoder, TableColumn *column, Buffer *out) {
    Line line = column->unwritten ? *column->unwritten : (Line){.is_last = true};
    column->unwritten = line.is_last ? NULL : column->unwritten + 1;
    size_t padding = display_padding(line.width, column->width);
    if (column->aligns_right) draw_spaces(padding, out);
    buffer_append_padded(out, (Str){encoder->held.data + line.begin, line.size});
    draw_spaces((column->aligns_right ? 0 : padding) + line.is_last, out);
    if (!line.is_last) buffer_append_text(out, "↴");
}

/* Returns the lines of the next row. */
static const Line *draw_row(PrettyEncoder *encoder, const Line *lines, Buffer *out) {
    for (size_t i = 0; i < encoder->column_count; i++) {
        encoder->columns[i].unwritten = lines;
        while (!lines++->is_last) continue;
    }
    char number[SPELL_MAX_BYTES];
    Str label = {number, (size_t)(stpcpy(spell_unsigned(number, ++encoder->drawn_rows), ". ") - number)};
    for (bool has_more = true; has_more; label.size = 0) {
        draw_spaces((size_t)encoder->margin - label.size, out);
        buffer_append_padded(out, label);
        has_more = false;
        for (size_t i = 0; i < encoder->column_count; i++) {
            TableColumn *column = &encoder->columns[i];
            if (!label.size && column->unwritten)
                buffer_append_text(out, "│↳");
            else
                buffer_append_text(out, "│ ");
            draw_line(encoder, column, out);
            has_more |= column->unwritten != NULL;
        }
        buffer_append_text(out, "│\n");
    }
    return lines;
}

static void draw_table(PrettyEncoder *encoder, Buffer *out) {
    if (!encoder->held_rows) return;
    encoder->margin = snprintf(NULL, 0, "%" PRIu64 ". ", encoder->drawn_rows + encoder->held_rows);
    for (size_t i = 0; i < encoder->column_count; i++) {
        size_t name_width = display_width(buffer_str(&encoder->columns[i].name));
        encoder->columns[i].width = MAX(encoder->columns[i].width, name_width);
    }
    if (encoder->style == TABLE_COMPACT) {
        draw_rule(encoder, (Rule){"┌", "─", "┬", "┐", true}, out);
    } else {
        draw_rule(encoder, (Rule){"┏", "━", "┳", "┓"}, out);
        draw_rule(encoder, (Rule){"┃", " ", "┃", "┃", true}, out);
        draw_rule(encoder, (Rule){"┡", "━", "╇", "┩"}, out);
    }
    const Line *lines = encoder->lines.items;
    for (size_t row = 0; row < encoder->held_rows; row++) {
        if (row && encoder->style == TABLE_RULED) draw_rule(encoder, (Rule){"├", "─", "┼", "┤"}, out);
        lines = draw_row(encoder, lines, out);
    }
    draw_rule(encoder, (Rule){"└", "─", "┴", "┘"}, out);
    encoder->held.size = encoder->lines.count = encoder->held_rows = 0;
    for (size_t i = 0; i < encoder->column_count; i++) encoder->columns[i].width = 0;
}

static void encode(Encoder *base, const Batch *batch, Buffer *out) {
    PrettyEncoder *encoder = (PrettyEncoder *)base;
    for (size_t i = 0; i < encoder->column_count; i++)
        cells_fill(&encoder->columns[i].cells, batch->columns[i], CELL_DISPLAY, encoder->settings);
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < encoder->column_count; i++)
            hold_cell(encoder, &encoder->columns[i], cells_at(&encoder->columns[i].cells, row));
        bool is_large = encoder->held.size >= TABLE_BYTES_MAX || encoder->lines.count >= TABLE_LINES_MAX;
        if (++encoder->held_rows == TABLE_ROWS_MAX || is_large) draw_table(encoder, out);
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
    vec_release(&encoder->lines);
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
