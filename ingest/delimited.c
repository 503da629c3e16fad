/* CSV and TabSeparated. */
#include "ingest/delimited.h"

#include "engine/types/parse.h"

#include <glib.h>

static bool is_null(TextField field, const Type *type) {
    if (field.is_quoted || field.text.size > strlen("NULL")) return false;
    return str_equal(field.text, STR("\\N")) ||
           (!type_is_text(type) && str_equal_ignoring_case(field.text, STR("NULL")));
}

/* An empty field stands for a column's default, except where it is the only way to write an empty string. */
static bool is_left_out(const FieldReader *reader, TextField field, const Type *type) {
    return !field.text.size && !(type_is_text(type) && (field.is_quoted || !(reader->variant & INPUT_CSV)));
}

/* In TabSeparated, the escapes inside an array belong to its quoted strings. */
static Str value_text(RowBuilder *builder, const FieldReader *reader, TextField field, const Type *type) {
    return type->child_count && !field.is_quoted ? field.text : field_text(reader, field, &builder->scratch);
}

static bool is_split_tuple(const FieldReader *reader, TextField field, const Type *type) {
    return reader->variant & INPUT_CSV && type->kind == TYPE_TUPLE && !str_starts_with(field.text, STR("("));
}

/* Reads a tuple whose fields are fields of the row, from `first` onwards. */
static bool read_split_tuple(RowBuilder *builder, FieldReader *reader, TextField first, Column *tuple) {
    for (size_t i = 0; i < tuple->type->child_count; i++) {
        if (i && !reader->row_has_more)
            return FAIL(&builder->why, ERR_INCORRECT_NUMBER_OF_COLUMNS, "the row ends inside the tuple");
        TextField field = i ? read_field(reader) : first;
        Column *child = tuple->children[i];
        if (is_split_tuple(reader, field, child->type))
            TRY(read_split_tuple(builder, reader, field, child));
        else if (is_null(field, child->type) || is_left_out(reader, field, child->type))
            column_append_defaults(child, 1);
        else
            TRY(parse_value(child, value_text(builder, reader, field, child->type), PARSE_INPUT, builder->zone,
                            &builder->why));
    }
    column_end_nested(tuple);
    return true;
}

/* A spreadsheet's days since 1900, for the years 2000 to 2049. As an epoch they would be after 2069, or on its first
 * day. */
static bool check_not_serial_date(Str text, Error *err) {
    enum { SERIAL_DIGITS = 5 };
    if (text.size < SERIAL_DIGITS || (text.size > SERIAL_DIGITS && text.data[SERIAL_DIGITS] != '.')) return true;
    for (size_t i = 0; i < SERIAL_DIGITS; i++)
        if (!g_ascii_isdigit(text.data[i])) return true;
    if (memcmp(text.data, "36526", SERIAL_DIGITS) < 0 || memcmp(text.data, "54788", SERIAL_DIGITS) > 0) return true;
    error_set(err, ERR_CANNOT_PARSE_DATE, "%s could be an epoch or a spreadsheet's serial date", excerpt(text).text);
    return WITH_HINT(err, "write dates as YYYY-MM-DD");
}

static bool put_field(RowBuilder *builder, FieldReader *reader, Slot *slot, TextField field) {
    const Type *type = slot->field.type;
    bool is_split = is_split_tuple(reader, field, type);
    if (!is_split && is_left_out(reader, field, type)) return true;
    row_claim(builder, slot);
    if (slot->kind == SLOT_UNWANTED) {
        for (size_t i = 1; is_split && i < delimited_field_count(reader->variant, type) && reader->row_has_more; i++)
            read_field(reader);
        return true;
    }
    if (is_split)
        return read_split_tuple(builder, reader, field, slot_open(slot, builder->base.rows)) ||
               row_blame(builder, slot);
    if (type_is_time(type) && !check_not_serial_date(field.text, &builder->why)) return row_blame(builder, slot);
    if (!is_null(field, type)) return row_put_text(builder, slot, value_text(builder, reader, field, type));
    row_put_null(builder, slot);
    return true;
}

/* The end of an unquoted string, or its first backslash; NULL if it is empty or has blanks around it. */
TEMPLATE const char *find_plain_end(const FieldReader *reader, const char *start) {
    for (const char *at = start;; at += LANE_COUNT) {
        Lanes lanes = lanes_load(at);
        unsigned stops = LANES_MASK((lanes == (uint8_t)reader->separator) | (lanes < ' ') | (lanes == '\\'));
        if (!stops && at + LANE_COUNT < reader->end) continue;
        const char *stop = MIN(at + __builtin_ctz(stops | 1 << LANE_COUNT), reader->end);
        return stop > start && *start != ' ' && stop[-1] != ' ' ? stop : NULL;
    }
}

/* The fast path, for a value that needs no unescaping and is plainly not NULL. If it declines, nothing has changed. */
TEMPLATE bool take_usual_field(RowBuilder *builder, FieldReader *reader, Slot *slot) {
    const char *end = reader->end, *stop;
    bool is_csv = reader->variant & INPUT_CSV, is_quoted = is_csv && *reader->at == '"';
    const char *start = reader->at + is_quoted;
    if (!slot_is_string(slot))
        stop = slot_scan(slot, builder->base.rows, start, true);
    else if (is_quoted)
        stop = lanes_find_padded(start, end, '"');
    else
        stop = find_plain_end(reader, start);
    if (!stop || stop + is_quoted > end || (is_quoted && *stop != '"')) return false;
    const char *after = stop + is_quoted;
    if (after < end && *after != reader->separator && !is_line_end(*after)) return false;
    if (slot_is_string(slot)) slot_put_string(slot, builder->base.rows, (Str){start, (size_t)(stop - start)});
    row_claim(builder, slot);
    end_field(reader, after);
    return true;
}

/* Reads to the end of the row, and counts the fields up to the last that is not empty. */
static size_t skip_row(FieldReader *reader) {
    size_t count = 0;
    for (size_t seen = 1; reader->row_has_more; seen++)
        if (read_field(reader).text.size) count = seen;
    return count;
}

TEMPLATE bool read_row(DelimitedDecoder *decoder, FieldReader *reader) {
    RowBuilder *builder = &decoder->builder;
    size_t count = decoder->fields.count;
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(!reader->row_has_more)) return refuse_field_count(builder, count, i);
        Slot *slot = decoder->fields.items[i];
        if (LIKELY(slot && decoder->separator_ends_scalars && take_usual_field(builder, reader, slot))) continue;
        TextField field = read_field(reader);
        if (slot)
            TRY(put_field(builder, reader, slot, field));
        else
            builder->skipped++;
    }
    size_t extra = UNLIKELY(reader->row_has_more) ? skip_row(reader) : 0;
    return !extra || refuse_field_count(builder, count, count + extra);
}

/* Whether a row of empty fields is data: where the columns are strings, that is how empty strings are written. */
static bool empty_fields_are_data(const DelimitedDecoder *decoder, size_t count) {
    if (decoder->variant & INPUT_CSV || count != decoder->fields.count) return false;
    VEC_EACH (slot, &decoder->fields)
        if (*slot && !type_is_text((*slot)->field.type)) return false;
    return true;
}

/* Passes over a line of nothing but blanks and separators. */
static bool skip_blank_row(const DelimitedDecoder *decoder, FieldReader *reader) {
    const char *at = reader->at;
    size_t count = 1;
    for (; at < reader->end && (*at == ' ' || *at == '\t' || *at == reader->separator); at++)
        count += *at == reader->separator;
    if ((at < reader->end && !is_line_end(*at)) || empty_fields_are_data(decoder, count)) return false;
    skip_row(reader);
    return true;
}

static bool refuse_row(DelimitedDecoder *decoder, FieldReader *reader, const char *start, Refusals refusals) {
    Error *why = &decoder->builder.why;
    FieldReader again = *reader;
    again.at = start;
    again.row_has_more = true;
    skip_row(&again);
    *reader = again;
    Str row = {start, (size_t)(reader->at - start)};
    while (row.size && is_line_end(row.data[row.size - 1])) row.size--;
    if (reader->fault) {
        error_set(why, ERR_INCORRECT_DATA, "%s in %s", reader->fault, excerpt(row).text);
        error_set_hint(why, "a quote inside a quoted field is written twice");
    } else if (!why->hint[0] && !memchr(row.data, reader->separator, row.size) && decoder->fields.count > 1) {
        error_set_hint(why, "the row %s has no separator %s", excerpt(row).text,
                       excerpt((Str){&reader->separator, 1}).text);
    }
    return row_refuse(&decoder->builder, row, refusals);
}

KERNEL bool decode(Decoder *base, Str bytes, Refusals refusals) {
    DelimitedDecoder *decoder = (DelimitedDecoder *)base;
    Str rows = without_byte_order_mark(bytes);
    base->header_bytes = 0;
    if (decoder->messages_have_headers && !delimited_read_header(decoder, &rows))
        return row_refuse(&decoder->builder, bytes, refusals);
    base->header_bytes = decoder->messages_have_headers ? bytes.size - rows.size : 0;
    FieldReader reader = field_reader(rows, decoder->variant, decoder->separator);
    for (const char *start; (start = reader.at) < reader.end;) {
        reader.row_has_more = true;
        reader.fault = NULL;
        if (((uint8_t)*start <= ' ' || *start == reader.separator) && skip_blank_row(decoder, &reader)) continue;
        row_begin(&decoder->builder);
        if (LIKELY(read_row(decoder, &reader) && !reader.fault))
            row_commit(&decoder->builder, start, reader.at);
        else
            TRY(refuse_row(decoder, &reader, start, refusals));
    }
    return true;
}

static void destroy(Decoder *base) {
    DelimitedDecoder *decoder = (DelimitedDecoder *)base;
    row_builder_release(&decoder->builder);
    vec_release(&decoder->fields);
    memory_free(decoder);
}

bool delimited_open(const InputFormat *format, const DecodeOptions *options, Decoder **out, size_t *header_bytes,
                    Error *err) {
    DelimitedDecoder *decoder = NEW(DelimitedDecoder);
    AUTO(decoder) Decoder *opened = &decoder->builder.base;
    *opened = (Decoder){.decode = decode, .destroy = destroy};
    row_builder_init(&decoder->builder, options);
    field_map_in_order(&decoder->fields, &decoder->builder);
    decoder->variant = format->variant;
    decoder->separator = format->variant & INPUT_CSV ? options->settings->format_csv_delimiter : '\t';
    decoder->guesses_separator = decoder->separator == ',';
    decoder->separator_ends_scalars = strchr(USUAL_SEPARATORS, decoder->separator);
    decoder->messages_have_headers = !options->head.size && format->variant & INPUT_WITH_NAMES;
    Str rows = options->head;
    if (rows.size && !delimited_read_header(decoder, &rows)) {
        *err = decoder->builder.why;
        return false;
    }
    *header_bytes = options->head.size - rows.size;
    *out = TAKE(opened);
    return true;
}
