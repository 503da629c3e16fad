#include "ingest/row_builder.h"

#include "engine/types/parse.h"

#include <glib.h>

enum { FIRST_CAPACITY_ROWS = 64 };

static Column *take_absent(Slot *slot, size_t rows) {
    if (!slot->absent) return NULL;
    Column *flags = column_new_fixed(type_of(TYPE_UINT8), rows);
    memcpy(flags->data, slot->absent, rows);
    return flags;
}

static Batch *take(Decoder *decoder, Batch **absent) {
    RowBuilder *builder = (RowBuilder *)decoder;
    Batch *batch = batch_new(builder->slot_count, decoder->rows);
    if (absent) *absent = batch_new(builder->slot_count, decoder->rows);
    for (size_t i = 0; i < builder->slot_count; i++) {
        Slot *slot = &builder->slots[i];
        batch->columns[i] = slot_take(slot, decoder->rows);
        if (absent) (*absent)->columns[i] = take_absent(slot, decoder->rows);
        memory_release(&slot->absent);
        slot->in_missing_tally = slot->in_null_tally = false;
    }
    decoder->rows = 0;
    builder->batch++;
    return batch;
}

void row_builder_init(RowBuilder *builder, const DecodeOptions *options) {
    const Schema *schema = options->schema;
    builder->base.take = take;
    builder->batch = 1;
    builder->zone = options->settings->zone;
    builder->slot_count = schema->count;
    builder->slots = NEW_ARRAY(Slot, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        slot_init(&builder->slots[i], schema->items[i], !options->wanted || options->wanted[i], builder->zone);
}

void row_builder_release(RowBuilder *builder) {
    for (size_t i = 0; i < builder->slot_count; i++) slot_release(&builder->slots[i]);
    memory_release(&builder->slots);
    buffer_release(&builder->scratch);
}

void row_builder_grow(RowBuilder *builder) {
    size_t old_rows = builder->capacity_rows, rows = MAX(2 * old_rows, (size_t)FIRST_CAPACITY_ROWS);
    builder->capacity_rows = rows;
    for (Slot *slot = builder->slots; slot < builder->slots + builder->slot_count; slot++) {
        slot_reserve(slot, rows);
        if (!slot->absent) continue;
        slot->absent = memory_resize(slot->absent, rows);
        memset(slot->absent + old_rows, 0, rows - old_rows);
    }
}

void tally_add_name(Tally *tally, Str name) {
    if (tally->name_count == TALLY_NAMES_MAX) return;
    char *next = tally->names[tally->name_count];
    const char *valid_end;
    g_utf8_validate_len(name.data, MIN(name.size, (size_t)TALLY_NAME_BYTES - 1), &valid_end);
    *(char *)mempcpy(next, name.data, (size_t)(valid_end - name.data)) = '\0';
    size_t first = 0;
    while (strcmp(tally->names[first], next) != 0) first++;
    tally->name_count += first == tally->name_count;
}

static void count_gap(Tally *tally, const Slot *slot, bool *is_named) {
    tally->count++;
    if (!*is_named) tally_add_name(tally, str_from(slot->field.name));
    *is_named = true;
}

void row_fill_gaps(RowBuilder *builder) {
    InputTallies *tallies = &builder->base.tallies;
    for (Slot *slot = builder->slots; slot < builder->slots + builder->slot_count; slot++) {
        if (!row_has(builder, slot))
            count_gap(&tallies->missing_keys, slot, &slot->in_missing_tally);
        else if (slot->null_in == builder->attempt)
            count_gap(&tallies->null_values, slot, &slot->in_null_tally);
        else
            continue;
        if (slot->kind == SLOT_UNWANTED) continue;
        slot_put_default(slot, builder->base.rows);
        if (!slot->absent) slot->absent = memory_alloc_zeroed(builder->capacity_rows);
        slot->absent[builder->base.rows] = 1;
    }
}

bool row_refuse(RowBuilder *builder, Str bytes, Refusals refusals) {
    for (size_t i = 0; i < builder->slot_count; i++) slot_undo(&builder->slots[i], builder->base.rows);
    return refusals.refuse(refusals.context, bytes, &builder->why);
}

void row_put_null(RowBuilder *builder, Slot *slot) {
    if (slot->field.type->nullable) {
        slot_put_default(slot, builder->base.rows);
        return;
    }
    slot->null_in = builder->attempt;
    builder->filled--;
}

bool row_put_text(RowBuilder *builder, Slot *slot, Str text) {
    if (slot_is_string(slot)) {
        slot_put_string(slot, builder->base.rows, text);
        return true;
    }
    return parse_value(slot_open(slot, builder->base.rows), text, PARSE_INPUT, builder->zone, &builder->why) ||
           row_blame(builder, slot);
}

bool row_blame(RowBuilder *builder, const Slot *slot) {
    return WITH_CONTEXT(&builder->why, "column %s", excerpt(str_from(slot->field.name)).text);
}

ColumnList row_column_list(const RowBuilder *builder) {
    ColumnList list = {""};
    for (size_t i = 0; i < builder->slot_count; i++) {
        const char *name = builder->slots[i].field.name;
        bool fits = strlen(list.text) + strlen(name) + 2 * sizeof ", ..." < sizeof list.text;
        if (i) g_strlcat(list.text, ", ", sizeof list.text);
        g_strlcat(list.text, fits ? name : "...", sizeof list.text);
        if (!fits) break;
    }
    return list;
}
