/* Numbers distinct strings, for dictionaries and for the keys of rows. Every text given here must be padded. */
#pragma once

#include "engine/base/hash.h"
#include "engine/columns/column.h"
#include "engine/json/lanes.h"

/* A string of up to LANE_COUNT bytes is its own fingerprint; a longer one has its hash there, and is then compared. */
typedef struct StringEntry {
    uint64_t low, high;
    uint32_t size_plus_one; /* Zero in an empty entry. */
    uint32_t code;
} StringEntry;

typedef struct StringTable {
    StringEntry *entries;
    size_t mask;
    Column *strings; /* Row `code` is that string. The owner may add rows of its own, such as a NULL. */
} StringTable;

#define NO_CODE UINT32_MAX

StringTable string_table_new(const Type *type);
void string_table_release(StringTable *table);
uint32_t string_table_add(StringTable *table, Str text); /* It must not be there yet. */

TEMPLATE StringEntry string_fingerprint(Str text) {
    if (UNLIKELY(text.size > LANE_COUNT)) return (StringEntry){hash_bytes(text), text.size, LANE_COUNT + 2};
    static const uint64_t window[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    uint64_t words[2], kept[2];
    memcpy(words, text.data, sizeof words);
    memcpy(kept, (const char *)window + LANE_COUNT - text.size, sizeof kept);
    return (StringEntry){words[0] & kept[0], words[1] & kept[1], (uint32_t)text.size + 1};
}

TEMPLATE size_t string_home(const StringTable *table, StringEntry entry) {
    return hash_integer(entry.low + entry.high * 0xff51afd7ed558ccdULL) & table->mask;
}

TEMPLATE uint32_t string_table_find(const StringTable *table, Str text) {
    StringEntry wanted = string_fingerprint(text);
    for (size_t at = string_home(table, wanted);; at = (at + 1) & table->mask) {
        const StringEntry *entry = &table->entries[at];
        bool matches =
            entry->low == wanted.low && entry->high == wanted.high && entry->size_plus_one == wanted.size_plus_one;
        if (LIKELY(matches && (text.size <= LANE_COUNT || str_equal(column_string(table->strings, entry->code), text))))
            return entry->code;
        if (!entry->size_plus_one) return NO_CODE;
    }
}
