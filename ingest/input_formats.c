#include "ingest/input_formats.h"

#include "ingest/decoders.h"

/* clang-format off */
#define JSON_FORMAT(name, open, variant) {name, open, json_whole_rows, json_inline_bytes, variant}
#define TEXT_FORMAT(name, open, variant) {name, open, text_whole_rows, text_inline_bytes, variant}
#define ROW_BINARY_FORMAT(name, open, variant) {name, open, row_binary_whole_rows, binary_inline_bytes, variant}
#define WITH_HEADERS(FORMAT, name, open, variant)               \
    FORMAT(name, open, variant),                                \
    FORMAT(name "WithNames", open, variant | INPUT_WITH_NAMES), \
    FORMAT(name "WithNamesAndTypes", open, variant | INPUT_WITH_NAMES | INPUT_WITH_TYPES)
/* clang-format on */

static const InputFormat formats[] = {
    JSON_FORMAT("JSONEachRow", json_objects_open, 0),
    JSON_FORMAT("JSONLines", json_objects_open, 0),
    JSON_FORMAT("NDJSON", json_objects_open, 0),
    JSON_FORMAT("JSONAsString", json_as_string_open, 0),
    JSON_FORMAT("JSONAsObject", json_as_string_open, 0),
    WITH_HEADERS(JSON_FORMAT, "JSONCompactEachRow", json_arrays_open, INPUT_JSON_ARRAYS),
    WITH_HEADERS(TEXT_FORMAT, "CSV", delimited_open, INPUT_CSV),
    WITH_HEADERS(TEXT_FORMAT, "TabSeparated", delimited_open, INPUT_ESCAPES),
    WITH_HEADERS(TEXT_FORMAT, "TSV", delimited_open, INPUT_ESCAPES),
    WITH_HEADERS(TEXT_FORMAT, "TabSeparatedRaw", delimited_open, 0),
    WITH_HEADERS(TEXT_FORMAT, "TSVRaw", delimited_open, 0),
    TEXT_FORMAT("LineAsString", lines_open, 0),
    WITH_HEADERS(ROW_BINARY_FORMAT, "RowBinary", row_binary_open, 0),
    ROW_BINARY_FORMAT("RowBinaryWithDefaults", row_binary_open, INPUT_WITH_DEFAULTS),
    {"Native", native_open, native_whole_rows, binary_inline_bytes},
};

const InputFormat *input_format_at(size_t index) { return index < COUNT_OF(formats) ? &formats[index] : NULL; }

bool input_format_find(const char *name, const InputFormat **out, Error *err) {
    for (size_t i = 0; (*out = input_format_at(i)); i++)
        if (str_equal_ignoring_case(str_from(name), str_from(formats[i].name))) return true;
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(formats); i++) suggestion_offer(&suggestion, formats[i].name);
    error_set(err, ERR_UNKNOWN_FORMAT, "no input format named %s", excerpt(str_from(name)).text);
    error_set_hint(err, "use JSONEachRow, JSONCompactEachRow, JSONAsString, CSV, TabSeparated, RowBinary or Native");
    return WITH_SUGGESTION(err, &suggestion);
}

bool input_check_is_text(Str start, Error *err) {
    static const struct {
        const char *magic, *what, *mend;
    } signatures[] = {
        {"\xff\xfe", "UTF-16 text", "convert it to UTF-8, as with iconv -f UTF-16 -t UTF-8"},
        {"\xfe\xff", "UTF-16 text", "convert it to UTF-8, as with iconv -f UTF-16 -t UTF-8"},
        {"\x1f\x8b", "compressed with gzip", "decompress it first"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd", "decompress it first"},
        {"PK\x03\x04", "a ZIP archive or a spreadsheet", "unpack it, or export it as CSV"},
    };
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (!str_starts_with(start, str_from(signatures[i].magic))) continue;
        error_set(err, ERR_INCORRECT_DATA, "the input is %s", signatures[i].what);
        return WITH_HINT(err, "%s", signatures[i].mend);
    }
    return true;
}
