/* What the rules need to remember of one JSON object, an event's or an entity's, in a few words:
 *
 *     time | a bit for each term, two for each field's form, and in the last 32 the order of arrival | the fields */
#pragma once

#include "engine/segments/bits.h"
#include "engine/segments/terms.h"

typedef enum FieldKind {
    FIELD_NUMBER,  /* A property, as the condition reads it. */
    FIELD_VERDICT, /* Whether it passes the condition. */
    FIELD_HASH,    /* Of the text of some properties. */
} FieldKind;

typedef struct RecordField {
    FieldKind kind;
    const Condition *condition;
    VEC(uint32_t) properties;
} RecordField;

typedef struct RecordLayout {
    Properties *properties;
    Terms *terms;
    VEC(RecordField) fields;
    size_t first_form_bit, first_field_word, words; /* Set by record_layout_finish. */
} RecordLayout;

RecordLayout record_layout_new(Arena *arena, const TimeZone *zone);
/* Each gives the number of a field, which others may share. */
uint32_t record_layout_add_property(RecordLayout *layout, Arena *arena, FieldKind kind, const Condition *condition);
uint32_t record_layout_add_hash(RecordLayout *layout, Arena *arena, const Str *paths, size_t count);
MUST_USE bool record_layout_finish(RecordLayout *layout, Error *err);

/* Leaves the time and the arrival zero. */
void record_fill(const RecordLayout *layout, const Value *values, uint64_t *record);

static inline int64_t record_time(const uint64_t *record) { return (int64_t)record[0]; }
static inline const uint64_t *record_terms(const uint64_t *record) { return record + 1; }
static inline uint32_t *record_arrival(const RecordLayout *layout, const uint64_t *record) {
    return (uint32_t *)(record + layout->first_field_word) - 1;
}

typedef enum FieldForm { FIELD_MISSING, FIELD_SIGNED, FIELD_UNSIGNED, FIELD_DOUBLE } FieldForm;
static inline FieldForm record_form(const RecordLayout *layout, const uint64_t *record, uint32_t field) {
    size_t bit = layout->first_form_bit + 2 * (size_t)field;
    return (FieldForm)(record_terms(record)[bit / 64] >> bit % 64 & 3);
}
static inline uint64_t record_bits(const RecordLayout *layout, const uint64_t *record, uint32_t field) {
    return record[layout->first_field_word + field];
}
static inline Number record_number(const RecordLayout *layout, const uint64_t *record, uint32_t field) {
    const uint64_t *word = &record[layout->first_field_word + field];
    FieldForm form = record_form(layout, record, field);
    return form == FIELD_SIGNED ? (Number)(int64_t)*word : form == FIELD_DOUBLE ? *(double *)word : (Number)*word;
}
