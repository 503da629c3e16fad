#include "sinks/formats/output_formats.h"

#include "sinks/formats/encoders.h"

static void encode_nothing(Encoder *encoder, const Batch *batch, Buffer *out) {}
static void destroy_null_encoder(Encoder *encoder) { memory_free(encoder); }

static Encoder *null_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings) {
    Encoder *encoder = NEW(Encoder);
    *encoder = (Encoder){encoder_begin_silently, encode_nothing, encoder_end_silently, destroy_null_encoder};
    return encoder;
}

#define TEXT_TYPE "text/plain; charset=UTF-8"
#define TSV_TYPE "text/tab-separated-values; charset=UTF-8"
#define BINARY_TYPE "application/octet-stream"
#define JSON_TYPE "application/json; charset=UTF-8"
#define JSON_LINES_TYPE "application/x-ndjson; charset=UTF-8"

/* clang-format off */
#define WITH_HEADERS(name, content_type, content_type_with_header, syntax)                    \
    {name, content_type, row_encoder_open, syntax},                                           \
    {name "WithNames", content_type_with_header, row_encoder_open, syntax | ROWS_WITH_NAMES}, \
    {name "WithNamesAndTypes", content_type_with_header, row_encoder_open, syntax | ROWS_WITH_NAMES | ROWS_WITH_TYPES}
/* clang-format on */

static const OutputFormat formats[] = {
    WITH_HEADERS("TabSeparated", TSV_TYPE, TSV_TYPE, ROWS_TSV),
    WITH_HEADERS("TSV", TSV_TYPE, TSV_TYPE, ROWS_TSV),
    WITH_HEADERS("TabSeparatedRaw", TSV_TYPE, TSV_TYPE, ROWS_TSV_RAW),
    WITH_HEADERS("TSVRaw", TSV_TYPE, TSV_TYPE, ROWS_TSV_RAW),
    WITH_HEADERS("Raw", TSV_TYPE, TSV_TYPE, ROWS_TSV_RAW),
    WITH_HEADERS("CSV", "text/csv; charset=UTF-8; header=absent", "text/csv; charset=UTF-8; header=present", ROWS_CSV),
    WITH_HEADERS("JSONCompactEachRow", TEXT_TYPE, TEXT_TYPE, ROWS_JSON_COMPACT_LINES),
    {"JSONEachRow", JSON_LINES_TYPE, row_encoder_open, ROWS_JSON_LINES},
    {"JSONLines", JSON_LINES_TYPE, row_encoder_open, ROWS_JSON_LINES},
    {"NDJSON", JSON_LINES_TYPE, row_encoder_open, ROWS_JSON_LINES},
    {"JSON", JSON_TYPE, row_encoder_open, ROWS_JSON},
    {"JSONCompact", JSON_TYPE, row_encoder_open, ROWS_JSON_COMPACT},
    {"TSKV", TSV_TYPE, row_encoder_open, ROWS_TSKV},
    {"Native", BINARY_TYPE, native_encoder_open},
    {"RowBinary", BINARY_TYPE, row_binary_encoder_open},
    {"RowBinaryWithNames", BINARY_TYPE, row_binary_encoder_open, ROWS_WITH_NAMES},
    {"RowBinaryWithNamesAndTypes", BINARY_TYPE, row_binary_encoder_open, ROWS_WITH_NAMES | ROWS_WITH_TYPES},
    {"Values", TEXT_TYPE, row_encoder_open, ROWS_VALUES},
    {"Vertical", TEXT_TYPE, vertical_encoder_open},
    {"Pretty", TEXT_TYPE, pretty_encoder_open, TABLE_RULED},
    {"PrettyNoEscapes", TEXT_TYPE, pretty_encoder_open, TABLE_RULED},
    {"PrettyCompact", TEXT_TYPE, pretty_encoder_open, TABLE_COMPACT},
    {"PrettyCompactNoEscapes", TEXT_TYPE, pretty_encoder_open, TABLE_COMPACT},
    {"PrettyCompactMonoBlock", TEXT_TYPE, pretty_encoder_open, TABLE_COMPACT},
    {"Null", TEXT_TYPE, null_encoder_open},
};

const OutputFormat *output_format_at(size_t index) { return index < COUNT_OF(formats) ? &formats[index] : NULL; }

bool output_format_find(const char *name, const OutputFormat **out, Error *err) {
    for (size_t i = 0; (*out = output_format_at(i)); i++)
        if (str_equal_ignoring_case(str_from(name), str_from(formats[i].name))) return true;
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(formats); i++) suggestion_offer(&suggestion, formats[i].name);
    error_set(err, ERR_UNKNOWN_FORMAT, "no output format named %s", excerpt(str_from(name)).text);
    error_set_hint(err, "use TabSeparated, CSV, JSON, JSONEachRow, Values, Vertical or PrettyCompact");
    return WITH_SUGGESTION(err, &suggestion);
}
