#include "ingest/string_table.h"

/* A collision costs a mispredicted branch, so a table is kept very sparse while that is cheap. */
enum { FIRST_ENTRIES = 64, SMALL_TABLE_ENTRIES = 1024, SMALL_TABLE_SPREAD = 16, LARGE_TABLE_SPREAD = 2 };

StringTable string_table_new(const Type *type) {
    return (StringTable){NEW_ZEROED_ARRAY(StringEntry, FIRST_ENTRIES), FIRST_ENTRIES - 1, column_new(type)};
}

void string_table_release(StringTable *table) {
    memory_release(&table->entries);
    column_release(&table->strings);
}

static void place(StringTable *table, StringEntry entry) {
    size_t at = string_home(table, entry);
    while (table->entries[at].size_plus_one) at = (at + 1) & table->mask;
    table->entries[at] = entry;
}

static void grow(StringTable *table) {
    AUTO(memory) StringEntry *old = table->entries;
    size_t old_count = table->mask + 1;
    table->entries = NEW_ZEROED_ARRAY(StringEntry, 2 * old_count);
    table->mask = 2 * old_count - 1;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].size_plus_one) place(table, old[i]);
}

uint32_t string_table_add(StringTable *table, Str text) {
    size_t spread = table->mask + 1 < SMALL_TABLE_ENTRIES ? SMALL_TABLE_SPREAD : LARGE_TABLE_SPREAD;
    if (table->strings->rows * spread > table->mask) grow(table);
    StringEntry entry = string_fingerprint(text);
    entry.code = (uint32_t)table->strings->rows;
    place(table, entry);
    column_append_string(table->strings, text);
    return entry.code;
}
