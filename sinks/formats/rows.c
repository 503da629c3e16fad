/* The formats for programs. They differ only in how a value is spelt and in the punctuation around it. */
#include "engine/json/lanes.h"
#include "engine/types/print.h"
#include "sinks/formats/cells.h"
#include "sinks/formats/encoders.h"

#include <inttypes.h>

typedef struct RowSyntax {
    CellStyle style;
    const char *open, *separator, *close;
    const char *between_rows;
    const char *after_key; /* NULL if values go without their names. */
    bool is_document;      /* The rows are the "data" of one JSON object. */
} RowSyntax;

static const RowSyntax syntaxes[] = {
    [ROWS_TSV] = {CELL_ESCAPED, "", "\t", "\n", ""},
    [ROWS_TSV_RAW] = {CELL_RAW, "", "\t", "\n", ""},
    [ROWS_TSKV] = {CELL_ESCAPED, "", "\t", "\n", "", "="},
    [ROWS_CSV] = {CELL_CSV, "", ",", "\n", ""},
    [ROWS_VALUES] = {CELL_QUOTED, "(", ",", ")", ","},
    [ROWS_JSON_LINES] = {CELL_JSON, "{", ",", "}\n", "", ":"},
    [ROWS_JSON_COMPACT_LINES] = {CELL_JSON, "[", ", ", "]\n", ""},
    [ROWS_JSON] = {CELL_JSON_INDENTED, "\t\t{\n\t\t\t", ",\n\t\t\t", "\n\t\t}", ",\n", ": ", true},
    [ROWS_JSON_COMPACT] = {CELL_JSON_UTF8, "\t\t[", ", ", "]", ",\n", NULL, true},
};

typedef struct OutputColumn {
    Buffer lead; /* All that comes between the previous value and this column's. */
    Cells cells;
} OutputColumn;

typedef struct RowEncoder {
    Encoder base;
    const Schema *schema;
    const Settings *settings;
    RowSyntax syntax;
    intptr_t variant;
    char csv_separator[2];
    uint64_t rows;
    Buffer close;
    size_t column_count;
    OutputColumn columns[];
} RowEncoder;

/* CSV gives each field of a tuple a column of its own. */
static void write_heading(const RowEncoder *encoder, const char *name, const Type *type, bool of_type, Buffer *out) {
    if (encoder->syntax.style != CELL_CSV || type->kind != TYPE_TUPLE || !type->child_count) {
        cell_write_text(out, of_type ? type->name : name, encoder->syntax.style);
        return;
    }
    for (size_t i = 0; i < type->child_count; i++) {
        AUTO(buffer) Buffer path = {0};
        if (type->field_names)
            buffer_printf(&path, "%s.%s", name, type->field_names[i]);
        else
            buffer_printf(&path, "%s.%zu", name, i + 1);
        if (i) buffer_append_text(out, encoder->syntax.separator);
        write_heading(encoder, buffer_text(&path), type->children[i], of_type, out);
    }
}

static void write_header(const RowEncoder *encoder, bool of_types, Buffer *out) {
    VEC_EACH (field, encoder->schema) {
        buffer_append_text(out, field == encoder->schema->items ? encoder->syntax.open : encoder->syntax.separator);
        write_heading(encoder, field->name, field->type, of_types, out);
    }
    buffer_append_text(out, encoder->syntax.close);
}

static void write_document_start(const Schema *schema, Buffer *out) {
    buffer_append_text(out, "{\n\t\"meta\":\n\t[\n");
    VEC_EACH (field, schema) {
        if (field != schema->items) buffer_append_text(out, ",\n");
        buffer_append_text(out, "\t\t{\n\t\t\t\"name\": ");
        cell_write_text(out, field->name, CELL_JSON_UTF8);
        buffer_append_text(out, ",\n\t\t\t\"type\": ");
        cell_write_text(out, field->type->name, CELL_JSON_UTF8);
        buffer_append_text(out, "\n\t\t}");
    }
    buffer_append_text(out, "\n\t],\n\n\t\"data\":\n\t[\n");
}

static void begin(Encoder *base, Buffer *out) {
    RowEncoder *encoder = (RowEncoder *)base;
    if (encoder->syntax.is_document) write_document_start(encoder->schema, out);
    if (encoder->variant & ROWS_WITH_NAMES) write_header(encoder, false, out);
    if (encoder->variant & ROWS_WITH_TYPES) write_header(encoder, true, out);
}

TEMPLATE void append_padded(Buffer *out, Str first, Str second) {
    char *at = buffer_reserve(out, first.size + second.size);
    lanes_copy(lanes_copy(at, first.data, first.size), second.data, second.size);
    out->size += first.size + second.size;
}

static void encode_rows(Encoder *base, const Batch *batch, Buffer *out, uint64_t *row_ends) {
    RowEncoder *encoder = (RowEncoder *)base;
    OutputColumn *columns = encoder->columns;
    size_t count = encoder->schema->count;
    if (!batch->rows) return;
    for (size_t i = 0; i < count; i++)
        cells_fill(&columns[i].cells, batch->columns[i], encoder->syntax.style, encoder->settings);
    Str between = str_from(encoder->syntax.between_rows), close = buffer_str(&encoder->close);
    for (size_t row = 0; row < batch->rows; row++) {
        if (between.size && encoder->rows + row) buffer_append_str(out, between);
        for (size_t i = 0; i < count; i++)
            append_padded(out, (Str){columns[i].lead.data, columns[i].lead.size}, cells_at(&columns[i].cells, row));
        lanes_copy(buffer_reserve(out, close.size), close.data, close.size);
        out->size += close.size;
        if (row_ends) row_ends[row] = out->size;
    }
    encoder->rows += batch->rows;
}

static void encode(Encoder *base, const Batch *batch, Buffer *out) { encode_rows(base, batch, out, NULL); }

static void end(Encoder *base, const RunStatistics *statistics, Buffer *out) {
    RowEncoder *encoder = (RowEncoder *)base;
    if (!encoder->syntax.is_document) return;
    char elapsed[SPELL_MAX_BYTES + 1];
    *spell_double(elapsed, statistics->elapsed_seconds) = '\0';
    buffer_printf(out,
                  "\n\t],\n\n\t\"rows\": %" PRIu64 ",\n\n\t\"statistics\":\n\t{\n\t\t\"elapsed\": %s,\n"
                  "\t\t\"rows_read\": %" PRIu64 ",\n\t\t\"bytes_read\": %" PRIu64 "\n\t}\n}\n",
                  encoder->rows, elapsed, statistics->read_rows, statistics->read_bytes);
}

static void destroy(Encoder *base) {
    RowEncoder *encoder = (RowEncoder *)base;
    for (size_t i = 0; i < encoder->column_count; i++) {
        buffer_release(&encoder->columns[i].lead);
        cells_release(&encoder->columns[i].cells);
    }
    buffer_release(&encoder->close);
    memory_free(encoder);
}

static void write_key(Buffer *out, const char *name, const RowSyntax *syntax) {
    AUTO(buffer) Buffer key = {0};
    cell_write_text(&key, name, syntax->style);
    for (size_t i = 0; i < key.size; i++) {
        if (key.data[i] == '=' && syntax->after_key[0] == '=') buffer_append_char(out, '\\');
        buffer_append_char(out, key.data[i]);
    }
}

Encoder *row_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings) {
    RowEncoder *encoder = memory_alloc_zeroed(sizeof *encoder + schema->count * sizeof(OutputColumn));
    *encoder = (RowEncoder){.base = {begin, encode, end, destroy},
                            .schema = schema,
                            .settings = settings,
                            .syntax = syntaxes[format->variant & ~(ROWS_WITH_NAMES | ROWS_WITH_TYPES)],
                            .variant = format->variant,
                            .csv_separator = {settings->format_csv_delimiter},
                            .column_count = schema->count};
    RowSyntax *syntax = &encoder->syntax;
    if (!syntax->between_rows[0] && !(format->variant & ROWS_WITH_NAMES)) encoder->base.encode_apart = encode_rows;
    if (syntax->style == CELL_CSV) syntax->separator = encoder->csv_separator;
    buffer_append_text(&encoder->close, syntax->close);
    for (size_t i = 0; i < schema->count; i++) {
        Buffer *lead = &encoder->columns[i].lead;
        buffer_append_text(lead, i ? syntax->separator : syntax->open);
        if (!syntax->after_key) continue;
        write_key(lead, schema->items[i].name, syntax);
        buffer_append_text(lead, syntax->after_key);
    }
    return &encoder->base;
}
