/* Splitting CSV and TabSeparated text into rows and fields. The text needs no padding. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/json/lanes.h"
#include "ingest/decoders.h"

typedef struct FieldReader {
    const char *at, *end;
    intptr_t variant; /* INPUT_CSV, INPUT_ESCAPES or neither. */
    char separator;
    bool row_has_more;
    const char *fault; /* Set if the quotes in this row are broken. */
} FieldReader;

typedef struct TextField {
    Str text; /* Without its quotes or, in CSV, the blanks around it. */
    bool is_quoted, has_escapes;
} TextField;

static inline bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

static inline FieldReader field_reader(Str text, intptr_t variant, char separator) {
    return (FieldReader){text.data, text.data + text.size, variant, separator};
}

/* Each leaves the reader on the separator or line end after the field. */
TextField read_csv_field(FieldReader *reader);
TextField read_escaped_field(FieldReader *reader);

/* Reads a field and what ends it. */
TEMPLATE TextField read_field(FieldReader *reader) {
    const char *start = reader->at, *end = reader->end;
    const char *stop = lanes_find(start, end, (uint8_t)reader->separator, '\n', '\r');
    TextField field = {{start, (size_t)(stop - start)}};
    bool is_csv = reader->variant & INPUT_CSV;
    if (is_csv && stop > start && ((uint8_t)*start <= '"' || (uint8_t)stop[-1] <= ' ')) {
        field = read_csv_field(reader);
        stop = reader->at;
    } else if (reader->variant & INPUT_ESCAPES &&
               lanes_find(start, MIN(stop + LANE_COUNT, end), '\\', '\\', '\\') < stop) {
        field = read_escaped_field(reader);
        stop = reader->at;
    }
    reader->row_has_more = stop < end && *stop == reader->separator;
    reader->at = stop == end ? end : stop + 1 + (*stop == '\r' && stop + 1 < end && stop[1] == '\n');
    return field;
}

/* The field with its escapes resolved: in place if it has none, else in `scratch`, which is overwritten. */
Str field_text(const FieldReader *reader, TextField field, Buffer *scratch);
