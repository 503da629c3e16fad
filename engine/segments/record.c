#include "engine/segments/record.h"

#include "engine/base/hash.h"

RecordLayout record_layout_new(Arena *arena, const TimeZone *zone) {
    Properties *properties = properties_new(arena, zone);
    return (RecordLayout){properties, terms_new(arena, properties)};
}

static uint32_t add_field(RecordLayout *layout, Arena *arena, RecordField field) {
    VEC_EACH (known, &layout->fields)
        if (known->kind == field.kind && field.kind != FIELD_VERDICT &&
            known->properties.count == field.properties.count &&
            !memcmp(known->properties.items, field.properties.items, field.properties.count * sizeof(uint32_t)))
            return (uint32_t)(known - layout->fields.items);
    ARENA_PUSH(arena, &layout->fields, field);
    return (uint32_t)layout->fields.count - 1;
}

uint32_t record_layout_add_property(RecordLayout *layout, Arena *arena, FieldKind kind, const Condition *condition) {
    RecordField field = {kind, condition};
    ARENA_PUSH(arena, &field.properties, properties_want(layout->properties, condition->path, condition->reading));
    return add_field(layout, arena, field);
}

uint32_t record_layout_add_hash(RecordLayout *layout, Arena *arena, const Str *paths, size_t count) {
    RecordField field = {FIELD_HASH};
    for (size_t i = 0; i < count; i++)
        ARENA_PUSH(arena, &field.properties, properties_want(layout->properties, paths[i], READ_STRING));
    return add_field(layout, arena, field);
}

bool record_layout_finish(RecordLayout *layout, Error *err) {
    enum { ARRIVAL_BITS = 32 };
    layout->first_form_bit = (terms_count(layout->terms) + 1) / 2 * 2;
    layout->first_field_word = 1 + words_for(layout->first_form_bit + 2 * layout->fields.count + ARRIVAL_BITS);
    layout->words = layout->first_field_word + layout->fields.count;
    return terms_finish(layout->terms, err);
}

static FieldForm pack_number(Number number, uint64_t *out) {
    double real = (double)number;
    if (real > -0x1p63 && real < 0x1p63 && (Number)(int64_t)number == number) {
        *out = (uint64_t)(int64_t)number;
        return FIELD_SIGNED;
    }
    if (real != number && number > 0 && number <= UINT64_MAX) {
        *out = (uint64_t)number;
        return FIELD_UNSIGNED;
    }
    if (real != number && number < 0 && number >= INT64_MIN) {
        *out = (uint64_t)(int64_t)number;
        return FIELD_SIGNED;
    }
    memcpy(out, &real, sizeof real);
    return FIELD_DOUBLE;
}

static FieldForm fill_field(const RecordField *field, const Value *values, uint64_t *out) {
    VEC_EACH (property, &field->properties)
        if (!values[*property].is_present) return FIELD_MISSING;
    const Value *first = &values[field->properties.items[0]];
    int64_t unused_ns = NEVER;
    if (field->kind == FIELD_NUMBER) return pack_number(first->number, out);
    if (field->kind == FIELD_VERDICT)
        *out = condition_passes(field->condition, first, 0, &unused_ns);
    else
        VEC_EACH (property, &field->properties) *out = hash_combine(*out, hash_bytes(values[*property].text));
    return FIELD_UNSIGNED;
}

void record_fill(const RecordLayout *layout, const Value *values, uint64_t *record) {
    memset(record, 0, layout->words * sizeof *record);
    uint64_t *bits = (uint64_t *)record_terms(record);
    terms_evaluate(layout->terms, values, bits);
    for (size_t i = 0, bit = layout->first_form_bit; i < layout->fields.count; i++, bit += 2)
        bits[bit / 64] |= (uint64_t)fill_field(&layout->fields.items[i], values, &record[layout->first_field_word + i])
                          << bit % 64;
}
