#include "ingest/header.h"

#include <glib.h>

void field_map_in_order(FieldMap *map, const RowBuilder *builder) {
    map->count = 0;
    for (size_t i = 0; i < builder->slot_count; i++) VEC_PUSH(map, &builder->slots[i]);
}

static Str skip_word_gaps(Str name) {
    while (name.size && (g_ascii_isspace(name.data[0]) || name.data[0] == '_' || name.data[0] == '-'))
        name = str_slice(name, 1, name.size);
    return name;
}

static bool reads_alike(Str a, Str b) {
    for (;; a = str_slice(a, 1, a.size), b = str_slice(b, 1, b.size)) {
        a = skip_word_gaps(a);
        b = skip_word_gaps(b);
        if (!a.size || !b.size) return a.size == b.size;
        if (g_ascii_tolower(a.data[0]) != g_ascii_tolower(b.data[0])) return false;
    }
}

Slot *header_find_column(const RowBuilder *builder, Str name) {
    Slot *alike = NULL;
    size_t alike_count = 0;
    for (Slot *slot = builder->slots; name.size && slot < builder->slots + builder->slot_count; slot++) {
        Str column = str_from(slot->field.name);
        if (str_equal(column, name)) return slot;
        if (!reads_alike(column, name)) continue;
        alike = slot;
        alike_count++;
    }
    return alike_count == 1 ? alike : NULL;
}

static bool is_exact(const Slot *slot, Str name) { return str_equal(str_from(slot->field.name), name); }

bool field_map_by_names(FieldMap *map, RowBuilder *builder, const Column *names) {
    AUTO(memory) bool *named_exactly = NEW_ZEROED_ARRAY(bool, builder->slot_count);
    AUTO(memory) bool *mapped = NEW_ZEROED_ARRAY(bool, builder->slot_count);
    map->count = 0;
    for (size_t i = 0; i < names->rows; i++) {
        Slot *slot = header_find_column(builder, column_string(names, i));
        if (slot && is_exact(slot, column_string(names, i))) named_exactly[slot - builder->slots] = true;
        VEC_PUSH(map, slot);
    }
    for (size_t i = 0; i < names->rows; i++) {
        Slot *slot = map->items[i];
        Str name = column_string(names, i);
        if (!slot || (named_exactly[slot - builder->slots] && !is_exact(slot, name))) {
            map->items[i] = NULL;
            if (name.size) tally_add_name(&builder->base.tallies.unknown_keys, name);
        } else if (mapped[slot - builder->slots]) {
            return FAIL(&builder->why, ERR_INCORRECT_DATA, "the header names the column %s twice", excerpt(name).text);
        } else {
            mapped[slot - builder->slots] = true;
        }
    }
    if (memchr(mapped, true, builder->slot_count)) return true;
    error_set(&builder->why, ERR_INCORRECT_DATA, "the header, which begins with %s, names no column",
              excerpt(names->rows ? column_string(names, 0) : STR("")).text);
    return WITH_HINT(&builder->why, "the columns are %s; for input with no header, use the format without WithNames",
                     row_column_list(builder).text);
}

bool field_map_check_types(const FieldMap *map, RowBuilder *builder, const Column *types) {
    if (types->rows != map->count) return refuse_field_count(builder, map->count, types->rows);
    for (size_t i = 0; i < map->count; i++) {
        const Slot *slot = map->items[i];
        Str name = column_string(types, i);
        if (!slot || str_equal(name, str_from(slot->field.type->name))) continue;
        error_set(&builder->why, ERR_INCORRECT_DATA, "the header gives the type %s, but it is %s", excerpt(name).text,
                  slot->field.type->name);
        return row_blame(builder, slot);
    }
    return true;
}

bool refuse_field_count(RowBuilder *builder, size_t expected, size_t found) {
    return FAIL(&builder->why, ERR_INCORRECT_NUMBER_OF_COLUMNS, "expected %zu fields in the row, but found %zu",
                expected, found);
}
