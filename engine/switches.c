/* The note "stopped consuming " or "stopped producing " holds "1" or "0" for all tables. The same key with a table's
 * name after it overrides that. */
#include "engine/switches.h"

static Buffer key_of(Switch which, const Source *table) {
    Buffer key = {0};
    buffer_append_text(&key, which == SWITCH_CONSUMING ? "stopped consuming " : "stopped producing ");
    if (table) buffer_printf(&key, "%s.%s", table->database, table->name);
    return key;
}

bool switch_is_off(const Snapshot *snapshot, Switch which, const Source *table) {
    AUTO(buffer) Buffer key = key_of(which, table);
    const Note *note = snapshot_note(snapshot, buffer_str(&key));
    return note ? str_equal(note->value, STR("1")) : table && switch_is_off(snapshot, which, NULL);
}

void switch_set(Snapshot *draft, Switch which, const Source *table, bool is_off) {
    AUTO(buffer) Buffer key = key_of(which, table);
    size_t place = snapshot_seek_note(draft, buffer_str(&key));
    while (!table && place < draft->notes.count && str_starts_with(draft->notes.items[place]->key, buffer_str(&key)))
        snapshot_erase_note(draft, draft->notes.items[place]->key);
    snapshot_set_note(draft, buffer_str(&key), is_off ? STR("1") : STR("0"));
}
