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

/* Moves past the separator or line end at `stop`. */
TEMPLATE void end_field(FieldReader *reader, const char *stop) {
    const char *end = reader->end;
    reader->row_has_more = stop < end && *stop == reader->separator;
    reader->at = stop == end ? end : stop + 1 + (*stop == '\r' && stop + 1 < end && stop[1] == '\n');
}

/* Reads a field and what ends it. */
TextField read_field(FieldReader *reader);
/* The field with its escapes resolved: in place if it has none, else in `scratch`, which is overwritten. */
Str field_text(const FieldReader *reader, TextField field, Buffer *scratch);
