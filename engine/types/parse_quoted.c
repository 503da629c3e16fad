/* Values as they are written inside arrays. The column's type bounds the recursion. */
#include "engine/types/parse_scalar.h"

typedef struct QuotedReader {
    Str rest;
    ParseRules rules;
    const TimeZone *zone;
    Buffer unquoted;
    Error *err;
} QuotedReader;

static bool read_value(QuotedReader *reader, Column *column);

static bool accept(QuotedReader *reader, char mark) {
    reader->rest = str_trim(reader->rest);
    return take_byte(&reader->rest, mark);
}

static bool fail_expecting(QuotedReader *reader, ErrorCode code, const char *expected, const Column *column) {
    return reader->err && FAIL(reader->err, code, "expected %s for %s, but found %s", expected, column->type->name,
                               reader->rest.size ? excerpt(reader->rest).text : "the end of the text");
}

static bool expect(QuotedReader *reader, char mark, const Column *column) {
    if (accept(reader, mark)) return true;
    bool is_in_array = column->type->kind == TYPE_ARRAY && reader->rest.size;
    ErrorCode code = is_in_array ? ERR_CANNOT_READ_ARRAY_FROM_TEXT : ERR_CANNOT_PARSE_INPUT_ASSERTION_FAILED;
    return fail_expecting(reader, code, (char[]){'\'', mark, '\'', '\0'}, column);
}

static bool read_entry(QuotedReader *reader, Column *map) {
    Column *entries = map->children[0];
    TRY(read_value(reader, entries->children[0]) && expect(reader, ':', map) &&
        read_value(reader, entries->children[1]));
    column_end_nested(entries);
    return true;
}

static bool read_elements(QuotedReader *reader, Column *column) {
    bool is_map = column->type->kind == TYPE_MAP;
    char close = is_map ? '}' : ']';
    TRY(expect(reader, is_map ? '{' : '[', column));
    while (!accept(reader, close)) {
        TRY(is_map ? read_entry(reader, column) : read_value(reader, column->children[0]));
        if (accept(reader, ',')) continue;
        TRY(expect(reader, close, column));
        break;
    }
    column_end_nested(column);
    return true;
}

static bool read_fields(QuotedReader *reader, Column *column) {
    TRY(expect(reader, '(', column));
    for (size_t i = 0; i < column->type->child_count; i++)
        TRY((!i || expect(reader, ',', column)) && read_value(reader, column->children[i]));
    accept(reader, ',');
    TRY(expect(reader, ')', column));
    column_end_nested(column);
    return true;
}

/* The text up to the next mark of the syntax. */
static Str peek_bare(const QuotedReader *reader) {
    Str bare = {reader->rest.data, 0};
    while (bare.size < reader->rest.size && !strchr(",:[](){}' \t\r\n", bare.data[bare.size])) bare.size++;
    return bare;
}

static bool read_value(QuotedReader *reader, Column *column) {
    const Type *type = column->type;
    reader->rest = str_trim(reader->rest);
    Str bare = peek_bare(reader);
    if (str_equal_ignoring_case(bare, STR("NULL"))) {
        reader->rest = str_slice(reader->rest, bare.size, reader->rest.size);
        column_append_defaults(column, 1);
        return true;
    }
    if (type->layout == LAYOUT_ARRAY) return read_elements(reader, column);
    if (type->layout == LAYOUT_TUPLE) return read_fields(reader, column);

    bool may_be_quoted = !type_is_number(type) || type->kind == TYPE_BOOL || reader->rules == PARSE_INPUT;
    if (may_be_quoted && str_starts_with(reader->rest, STR("'"))) {
        reader->unquoted.size = 0;
        if (!parse_quoted_text(&reader->rest, &reader->unquoted))
            return fail_expecting(reader, ERR_CANNOT_PARSE_QUOTED_STRING, "a closing quote", column);
        return parse_value(column, buffer_str(&reader->unquoted), reader->rules, reader->zone, reader->err);
    }
    if (type->layout == LAYOUT_STRING)
        return fail_expecting(reader, ERR_CANNOT_PARSE_QUOTED_STRING, "a string in single quotes", column);
    if (!bare.size) return fail_expecting(reader, ERR_CANNOT_READ_ARRAY_FROM_TEXT, "a value", column);
    reader->rest = str_slice(reader->rest, bare.size, reader->rest.size);
    return parse_value(column, bare, reader->rules, reader->zone, reader->err);
}

bool parse_quoted_value(Column *column, Str text, ParseRules rules, const TimeZone *zone, Error *err) {
    QuotedReader reader = {.rest = text, .rules = rules, .zone = zone, .err = err};
    size_t rows = column->rows;
    bool is_read = read_value(&reader, column) &&
                   (!str_trim(reader.rest).size || fail_expecting(&reader, ERR_CANNOT_PARSE_TEXT, "no more", column));
    if (!is_read) column_truncate(column, rows);
    buffer_release(&reader.unquoted);
    return is_read;
}
