/* The format Native: a block for each batch. engine/binary_layout.h has the layout. */
#include "engine/columns/key_table.h"
#include "sinks/formats/binary.h"
#include "sinks/formats/encoders.h"

/* From this client_protocol_version on, a byte after each type says that the column is not sparse. */
enum { VERSION_WITH_SERIALIZATION_FLAG = 54454 };
/* Field 1: no overflow rows. Field 2: no bucket. Field 0: the end. */
#define BLOCK_INFO STR("\x01\x00\x02\xff\xff\xff\xff\x00")

typedef struct NativeEncoder {
    Encoder base;
    const Schema *schema;
    const Settings *settings;
    Buffer prefix; /* Of the column that is being written. */
} NativeEncoder;

static void write_filler(size_t rows, Buffer *out) {
    memset(buffer_reserve(out, rows), NATIVE_FILLER, rows);
    out->size += rows;
}

/* Leaves out the NULL flags. */
static void write_scalars(const Column *flat, Buffer *out) {
    const Type *type = flat->type;
    if (type->kind == TYPE_NOTHING) {
        write_filler(flat->rows, out);
    } else if (type->layout < LAYOUT_STATE) {
        buffer_append(out, flat->data, flat->rows * type->width);
        binary_swap_values(type, out->data + out->size - flat->rows * type->width, flat->rows);
    } else {
        for (size_t row = 0; row < flat->rows; row++) binary_write_scalar(out, flat, row);
    }
}

/* As in ClickHouse, the dictionary begins with NULL, if the type has it, and the default. */
static bool number_values(KeyTable *table, const Type *type, const Column *column, uint32_t *ids) {
    AUTO(column) Column *reserved = column_new(type);
    AUTO(column) Column *zero = column_new_defaults(type->plain, 1);
    if (type->nullable) column_append_defaults(reserved, 1);
    column_append_row(reserved, zero, 0);
    uint32_t reserved_ids[2];
    Error no_memory;
    return key_table_insert(table, &reserved, reserved->rows, reserved_ids, &no_memory) &&
           key_table_insert(table, (Column *const *)&column, column->rows, ids, &no_memory);
}

/* Needs no hash table: an entry for each row, after the one for NULL. */
static Column *number_rows(const Type *type, const Column *column, uint32_t *ids) {
    Column *entries = column_new(type);
    column_append_defaults(entries, 1);
    column_append_range(entries, column, 0, column->rows);
    for (uint32_t row = 1; row < entries->rows; row++) ids[row - 1] = column_is_null(entries, row) ? 0 : row;
    return entries;
}

static void write_dictionary(const Type *type, const Column *column, Buffer *out) {
    if (!column->rows) return;
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, column->rows);
    AUTO(key_table) KeyTable *table = key_table_new(&type, 1);
    /* An encoder cannot fail, so at the memory limit the column goes uncoded, and the statement's next check ends it.
     */
    AUTO(column) Column *entries = number_values(table, type, column, ids)
                                       ? column_flatten(key_table_keys(table)->columns[0])
                                       : number_rows(type, column, ids);
    unsigned width_log2 = (entries->rows > UINT8_MAX + 1) + (entries->rows > UINT16_MAX + 1);
    buffer_append_uint64(out, NATIVE_DICTIONARY_FLAGS + width_log2);
    buffer_append_uint64(out, entries->rows);
    write_scalars(entries, out);
    buffer_append_uint64(out, column->rows);
    char *indexes = buffer_reserve(out, column->rows << width_log2);
    for (size_t row = 0; row < column->rows; row++) memcpy(indexes + (row << width_log2), &ids[row], sizeof *ids);
    out->size += column->rows << width_log2;
}

static void write_json(NativeEncoder *encoder, const Column *flat, Buffer *out) {
    if (encoder->settings->output_format_native_write_json_as_string) {
        buffer_append_uint64(&encoder->prefix, NATIVE_JSON_AS_STRING);
        write_scalars(flat, out);
        return;
    }
    AUTO(memory) Str *objects = NEW_ARRAY(Str, flat->rows);
    for (size_t row = 0; row < flat->rows; row++) objects[row] = column_string(flat, row);
    json_write_native(&encoder->prefix, out, objects, flat->rows);
}

static void write_data(NativeEncoder *encoder, const Type *type, const Column *column, Buffer *out) {
    if (type->low_cardinality) {
        buffer_append_uint64(&encoder->prefix, NATIVE_DICTIONARY_VERSION);
        write_dictionary(type, column, out);
        return;
    }
    AUTO(column) Column *flat = column_flatten(column);
    if (type->nullable) buffer_append(out, flat->nulls, flat->rows);
    if (type->layout == LAYOUT_ARRAY) buffer_append(out, flat->offsets + 1, flat->rows * sizeof *flat->offsets);
    for (size_t i = 0; i < type->child_count; i++) write_data(encoder, type->children[i], flat->children[i], out);
    if (type->child_count) return;
    if (type->layout == LAYOUT_TUPLE)
        write_filler(flat->rows, out);
    else if (type->kind == TYPE_JSON)
        write_json(encoder, flat, out);
    else
        write_scalars(flat, out);
}

static void write_column(NativeEncoder *encoder, const Field *field, const Column *column, Buffer *out) {
    uint64_t version = encoder->settings->client_protocol_version;
    const Type *type = field->type;
    bool hides_zone = !version && type->kind == TYPE_DATETIME && type == type->plain;
    buffer_append_sized(out, str_from(field->name));
    buffer_append_sized(out, str_from(hides_zone ? type_of(TYPE_DATETIME)->name : type->name));
    if (version >= VERSION_WITH_SERIALIZATION_FLAG) buffer_append_char(out, 0);

    Buffer *prefix = &encoder->prefix;
    size_t begin = out->size;
    prefix->size = 0;
    write_data(encoder, type, column, out);
    if (!prefix->size) return;
    buffer_reserve(out, prefix->size);
    memmove(out->data + begin + prefix->size, out->data + begin, out->size - begin);
    memcpy(out->data + begin, prefix->data, prefix->size);
    out->size += prefix->size;
}

static void encode(Encoder *base, const Batch *batch, Buffer *out) {
    NativeEncoder *encoder = (NativeEncoder *)base;
    if (!batch->rows) return;
    if (encoder->settings->client_protocol_version) buffer_append_str(out, BLOCK_INFO);
    buffer_append_varint(out, encoder->schema->count);
    buffer_append_varint(out, batch->rows);
    for (size_t i = 0; i < encoder->schema->count; i++)
        write_column(encoder, &encoder->schema->items[i], batch->columns[i], out);
}

static void destroy(Encoder *base) {
    buffer_release(&((NativeEncoder *)base)->prefix);
    memory_free(base);
}

Encoder *native_encoder_open(const OutputFormat *format, const Schema *schema, const Settings *settings) {
    NativeEncoder *encoder = NEW(NativeEncoder);
    *encoder = (NativeEncoder){{encoder_begin_silently, encode, encoder_end_silently, destroy}, schema, settings};
    return &encoder->base;
}
