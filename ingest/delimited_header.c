#include "ingest/delimited.h"

enum { TITLE_ROWS_MAX = 10 };

size_t delimited_field_count(intptr_t variant, const Type *type) {
    if (!(variant & INPUT_CSV) || type->kind != TYPE_TUPLE || !type->child_count) return 1;
    size_t count = 0;
    for (size_t i = 0; i < type->child_count; i++) count += delimited_field_count(variant, type->children[i]);
    return count;
}

/* One row that may be a header. */
typedef struct Heading {
    Column *names;
    size_t filled, known; /* The fields that are not empty, and those that name a column. */
    size_t fields;
    FieldReader after;
} Heading;

static void heading_release(Heading *heading) { column_release(&heading->names); }

/* The tuple column that a heading such as `point.x` is the first field of. */
static const Slot *tuple_of(const DelimitedDecoder *decoder, Str name) {
    const RowBuilder *builder = &decoder->builder;
    for (const Slot *slot = builder->slots; slot < builder->slots + builder->slot_count; slot++) {
        Str column = str_from(slot->field.name);
        if (decoder->variant & INPUT_CSV && slot->field.type->kind == TYPE_TUPLE && name.size > column.size &&
            str_starts_with(name, column) && name.data[column.size] == '.')
            return slot;
    }
    return NULL;
}

static Heading read_heading(DelimitedDecoder *decoder, FieldReader reader) {
    Heading heading = {column_new(type_of(TYPE_STRING))};
    size_t tuple_fields_left = 0;
    do {
        Str name = str_trim(field_text(&reader, read_field(&reader), &decoder->builder.scratch));
        heading.fields++;
        if (tuple_fields_left && tuple_fields_left--) continue;
        const Slot *tuple = tuple_of(decoder, name);
        if (tuple) {
            name = str_from(tuple->field.name);
            tuple_fields_left = delimited_field_count(decoder->variant, tuple->field.type) - 1;
        }
        column_append_string(heading.names, name);
        heading.filled += name.size > 0;
        heading.known += header_find_column(&decoder->builder, name) != NULL;
    } while (reader.row_has_more);
    heading.after = reader;
    return heading;
}

static bool is_header(const DelimitedDecoder *decoder, const Heading *heading, bool is_below_title) {
    if (!heading->known) return false;
    if (heading->known == heading->filled || heading->known >= decoder->builder.slot_count) {
        /* A row of data may hold one word that happens to be a column's name. */
        return decoder->variant & INPUT_WITH_NAMES || heading->known > 1 || heading->names->rows == 1;
    }
    return decoder->variant & INPUT_WITH_NAMES && (!is_below_title || heading->known > 1);
}

/* Rows above a header are a title only if each has fewer fields than it, so that no data is passed over. Gives the
 * header that names the most columns, or one without names. */
static Heading find_header(DelimitedDecoder *decoder, FieldReader reader) {
    Heading best = {0};
    size_t widest_above = 0;
    for (size_t row = 0; row <= TITLE_ROWS_MAX && reader.at < reader.end; row++) {
        AUTO(heading) Heading heading = read_heading(decoder, reader);
        reader = heading.after;
        if (heading.filled > widest_above && heading.known > best.known && is_header(decoder, &heading, widest_above)) {
            heading_release(&best);
            best = heading;
            heading.names = NULL;
        }
        widest_above = MAX(widest_above, heading.filled);
        if (widest_above >= decoder->builder.slot_count) break;
    }
    return best;
}

static Heading read_first_row(DelimitedDecoder *decoder, FieldReader reader) {
    while (reader.at < reader.end && is_line_end(*reader.at)) reader.at++;
    return read_heading(decoder, reader);
}

/* Higher is better: a header beats a first row that merely has the right number of fields. */
static size_t score_separator(DelimitedDecoder *decoder, Str input, char separator) {
    FieldReader reader = field_reader(input, decoder->variant, separator);
    AUTO(heading) Heading header = find_header(decoder, reader);
    if (header.names) return 1 + header.known;
    AUTO(heading) Heading first = read_first_row(decoder, reader);
    size_t expected = 0;
    for (size_t i = 0; i < decoder->builder.slot_count; i++)
        expected += delimited_field_count(decoder->variant, decoder->builder.slots[i].field.type);
    return first.fields == expected && !first.after.fault && expected > 1;
}

static void choose_separator(DelimitedDecoder *decoder, Str *input) {
    const size_t declared_at = strlen("sep=");
    if (str_starts_with(*input, STR("sep=")) && input->size > declared_at + 1 &&
        is_line_end(input->data[declared_at + 1]) && strchr(USUAL_SEPARATORS, input->data[declared_at])) {
        decoder->separator = input->data[declared_at];
        *input = str_slice(*input, declared_at + 1, input->size);
        return;
    }
    decoder->separator = USUAL_SEPARATORS[0];
    size_t best = 0;
    for (const char *separator = USUAL_SEPARATORS; *separator && best <= decoder->builder.slot_count; separator++) {
        size_t score = score_separator(decoder, *input, *separator);
        if (score > best) decoder->separator = *separator;
        best = MAX(best, score);
    }
}

/* The types under the names are required in a format with types, and otherwise passed over if they are there. */
static bool read_types(DelimitedDecoder *decoder, const Heading *header, FieldReader *reader) {
    bool is_required = decoder->variant & INPUT_WITH_TYPES;
    if (!is_required && decoder->variant & INPUT_WITH_NAMES) return true;
    AUTO(heading) Heading types = read_heading(decoder, *reader);
    bool has_split_tuples = header->fields != header->names->rows;
    bool agrees =
        has_split_tuples ? is_required : field_map_check_types(&decoder->fields, &decoder->builder, types.names);
    if (agrees) *reader = types.after;
    return agrees || !is_required;
}

bool delimited_read_header(DelimitedDecoder *decoder, Str *input) {
    TRY(input_check_is_text(*input, &decoder->builder.why));
    *input = without_byte_order_mark(*input);
    if (!str_trim(*input).size) return true;
    if (decoder->guesses_separator) choose_separator(decoder, input);
    FieldReader reader = field_reader(*input, decoder->variant, decoder->separator);
    AUTO(heading) Heading header = find_header(decoder, reader);
    if (!header.names && !(decoder->variant & INPUT_WITH_NAMES)) return true;
    if (!header.names) header = read_first_row(decoder, reader);
    reader = header.after;
    TRY(field_map_by_names(&decoder->fields, &decoder->builder, header.names) && read_types(decoder, &header, &reader));
    *input = (Str){reader.at, (size_t)(reader.end - reader.at)};
    return true;
}
