/* What every decoder is built on: its columns, and rows that are added whole or not at all.
 *
 * A decoder begins a row, claims and fills the slots that the row names, and then commits or refuses it. */
#pragma once

#include "engine/formats.h"
#include "ingest/slot.h"

typedef struct RowBuilder {
    Decoder base;
    size_t capacity_rows;
    uint64_t attempt; /* Counts the rows begun, refused ones too. */
    size_t filled;    /* Slots of this row that have their value. */
    size_t skipped;   /* Values of this row that belong to no column. */
    uint64_t batch;   /* Counts from 1. A tally's names are looked through once in each. */
    const TimeZone *zone;
    Buffer scratch;
    size_t slot_count;
    Slot *slots;
    Error why; /* Of the row that is being refused. */
} RowBuilder;

/* Sets base.take. The names in the schema are borrowed. */
void row_builder_init(RowBuilder *builder, const DecodeOptions *options);
void row_builder_release(RowBuilder *builder);
void row_builder_grow(RowBuilder *builder);
void row_fill_gaps(RowBuilder *builder);

TEMPLATE void row_begin(RowBuilder *builder) {
    if (UNLIKELY(builder->base.rows == builder->capacity_rows)) row_builder_grow(builder);
    builder->attempt++;
    builder->filled = builder->skipped = 0;
}

TEMPLATE bool row_has(const RowBuilder *builder, const Slot *slot) { return slot->named_in == builder->attempt; }
/* The caller must then put one value in the slot, unless it is unwanted. */
TEMPLATE void row_claim(RowBuilder *builder, Slot *slot) {
    slot->named_in = builder->attempt;
    builder->filled++;
}

/* Slots that were not claimed get their defaults. The row was read from the bytes between `begin` and `end`. */
TEMPLATE void row_commit(RowBuilder *builder, const char *begin, const char *end) {
    if (UNLIKELY(builder->base.spans)) VEC_PUSH(builder->base.spans, (Str){begin, (size_t)(end - begin)});
    if (UNLIKELY(builder->filled != builder->slot_count)) row_fill_gaps(builder);
    builder->base.tallies.unknown_keys.count += builder->skipped;
    builder->base.rows++;
}
/* Undoes the row and reports `why`. False if decoding must stop. */
MUST_USE bool row_refuse(RowBuilder *builder, Str bytes, Refusals refusals);

/* These take a claimed slot that is wanted. Text must be padded. */
void row_put_null(RowBuilder *builder, Slot *slot);
MUST_USE bool row_put_text(RowBuilder *builder, Slot *slot, Str text);
/* Adds the slot's name to `why`, and yields false. */
bool row_blame(RowBuilder *builder, const Slot *slot);

void tally_add_name(Tally *tally, Str name);
/* "a, b, c", cut short if there are many, for hints. */
typedef struct ColumnList {
    char text[160];
} ColumnList;
ColumnList row_column_list(const RowBuilder *builder);
