#include "ingest/fields.h"

#include "engine/types/parse.h"

#include <glib.h>

static bool is_blank(const FieldReader *reader, char byte) {
    return (byte == ' ' || byte == '\t') && byte != reader->separator;
}

static const char *skip_blanks(const FieldReader *reader, const char *at) {
    while (at < reader->end && is_blank(reader, *at)) at++;
    return at;
}

static const char *find_field_end(const FieldReader *reader, const char *at) {
    return lanes_find(at, reader->end, (uint8_t)reader->separator, '\n', '\r');
}

/* The quote that closes a field whose text begins at `at`, or `end`. */
static const char *find_closing_quote(const char *at, const char *end, bool *has_doubled_quotes) {
    for (; (at = lanes_find(at, end, '"', '"', '"')) + 1 < end && at[1] == '"'; at += 2) *has_doubled_quotes = true;
    return at;
}

static TextField read_csv_field(FieldReader *reader) {
    const char *start = skip_blanks(reader, reader->at), *end = reader->end;
    if (start < end && *start == '"') {
        TextField field = {.is_quoted = true};
        const char *quote = find_closing_quote(start + 1, end, &field.has_escapes);
        field.text = (Str){start + 1, (size_t)(quote - start - 1)};
        reader->at = quote < end ? skip_blanks(reader, quote + 1) : end;
        if (quote < end && (reader->at == end || *reader->at == reader->separator || is_line_end(*reader->at)))
            return field;
        /* Reading it as unquoted keeps a stray quote from swallowing the rows that follow. */
        reader->fault = quote < end ? "text follows the quote that closes a field" : "a quote is never closed";
    }
    const char *stop = reader->at = find_field_end(reader, start);
    while (stop > start && is_blank(reader, stop[-1])) stop--;
    return (TextField){{start, (size_t)(stop - start)}};
}

/* Whether an odd run of backslashes stands before `at`. */
static bool is_escaped(const char *start, const char *at) {
    const char *run = at;
    while (run > start && run[-1] == '\\') run--;
    return (at - run) % 2;
}

static TextField read_tab_separated_field(FieldReader *reader) {
    const char *start = reader->at, *stop = find_field_end(reader, start);
    bool has_escapes = reader->variant & INPUT_ESCAPES && memchr(start, '\\', (size_t)(stop - start));
    while (has_escapes && stop < reader->end && is_escaped(start, stop)) stop = find_field_end(reader, stop + 1);
    reader->at = stop;
    return (TextField){{start, (size_t)(stop - start)}, .has_escapes = has_escapes};
}

TextField read_field(FieldReader *reader) {
    TextField field = reader->variant & INPUT_CSV ? read_csv_field(reader) : read_tab_separated_field(reader);
    end_field(reader, reader->at);
    return field;
}

Str field_text(const FieldReader *reader, TextField field, Buffer *scratch) {
    if (!field.has_escapes) return field.text;
    scratch->size = 0;
    char *out = buffer_reserve(scratch, field.text.size);
    if (reader->variant & INPUT_ESCAPES)
        parse_escapes(scratch, field.text);
    else
        for (size_t i = 0; i < field.text.size; i += 1 + (field.text.data[i] == '"'))
            out[scratch->size++] = field.text.data[i];
    return buffer_str(scratch);
}

/* The separator is not known here, but a quote opens a field only after one or at the start of a line. */
static bool opens_field(const char *start, const char *quote) {
    while (quote > start && quote[-1] == ' ') quote--;
    return quote == start || g_ascii_iscntrl(quote[-1]) || g_ascii_ispunct(quote[-1]);
}

/* The next stretch of text outside quotes, up to a quoted field; *rest then starts after that field. */
static Str next_unquoted(const InputFormat *format, const char *start, Str *rest) {
    const char *from = rest->data, *end = from + rest->size;
    const char *quote = format->variant & INPUT_CSV ? lanes_find(from, end, '"', '"', '"') : end;
    while (quote < end && !opens_field(start, quote)) quote = lanes_find(quote + 1, end, '"', '"', '"');
    bool has_doubled_quotes;
    const char *closing = quote < end ? find_closing_quote(quote + 1, end, &has_doubled_quotes) : end;
    *rest = closing < end ? (Str){closing + 1, (size_t)(end - closing - 1)} : (Str){end, 0};
    return (Str){from, (size_t)(quote - from)};
}

size_t text_whole_rows(const InputFormat *format, const DecodeOptions *options, Str bytes) {
    bool returns_end_rows = format->open != lines_open;
    const char *whole = bytes.data, *end = bytes.data + bytes.size;
    for (Str rest = without_byte_order_mark(bytes), all = rest; rest.size;) {
        Str stretch = next_unquoted(format, all.data, &rest);
        for (const char *at = stretch.data + stretch.size; at-- > stretch.data;) {
            /* A carriage return at the very end may be half of a line end. */
            if (*at != '\n' && !(returns_end_rows && *at == '\r' && at + 1 < end)) continue;
            if (format->variant & INPUT_ESCAPES && is_escaped(bytes.data, at)) continue;
            whole = at + 1;
            break;
        }
    }
    return (size_t)(whole - bytes.data);
}

/* What follows the blanks at `at` on its line: a line feed if nothing does. */
static char next_on_line(const char *at, const char *end) {
    while (at < end && (*at == ' ' || *at == '\r')) at++;
    return at < end ? *at : '\n';
}

size_t text_inline_bytes(const InputFormat *format, Str script) {
    const char *end = script.data + script.size;
    for (Str rest = script; rest.size;) {
        Str stretch = next_unquoted(format, script.data, &rest);
        const char *stop = stretch.data + stretch.size;
        for (const char *at = stretch.data; (at = lanes_find(at, stop, '\n', ';', ';')) < stop; at++)
            if (next_on_line(at + 1, end) == '\n') return (size_t)(at - script.data) + (*at == '\n');
    }
    return script.size;
}
