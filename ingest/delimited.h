/* CSV and TabSeparated: what the decoder and its search for a header share. */
#pragma once

#include "ingest/fields.h"
#include "ingest/header.h"

#define USUAL_SEPARATORS ",;\t|"

typedef struct DelimitedDecoder {
    RowBuilder builder;
    FieldMap fields;
    intptr_t variant;
    char separator;
    bool guesses_separator;      /* CSV, unless a setting chose one. */
    bool separator_ends_scalars; /* Unlike a space or a dot, it cannot be part of a number or a time. */
    bool messages_have_headers;
} DelimitedDecoder;

/* How many fields a value takes: CSV gives each field of a tuple its own. */
size_t delimited_field_count(intptr_t variant, const Type *type);

/* Works out the separator and the order of the fields from the start of the input, and takes the header, and any title
 * above it, off `input`. Failure leaves its reason in builder.why. */
MUST_USE bool delimited_read_header(DelimitedDecoder *decoder, Str *input);
