/* The note "stopped consuming " or "stopped producing " holds "1" or "0" for all tables. The same key with a table's
 * name after it overrides that. "started producing" is there once any table was started since the last switch_stand_by.
 */
#include "engine/switches.h"

#define STARTED_NOTE STR("started producing")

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
    if (which == SWITCH_PRODUCING && !is_off) snapshot_set_note(draft, STARTED_NOTE, STR(""));
}

void switch_stand_by(Snapshot *draft) {
    switch_set(draft, SWITCH_PRODUCING, NULL, true);
    snapshot_erase_note(draft, STARTED_NOTE);
}

bool switch_was_started(const Snapshot *snapshot) { return snapshot_note(snapshot, STARTED_NOTE); }

typedef struct Move {
    const Source *from, *to;
    bool is_off;
} Move;

static void move_switch(Snapshot *draft, Switch which, Move *moves, size_t count) {
    for (size_t i = 0; i < count; i++) {
        moves[i].is_off = switch_is_off(draft, which, moves[i].from);
        AUTO(buffer) Buffer key = key_of(which, moves[i].from);
        snapshot_erase_note(draft, buffer_str(&key));
    }
    for (size_t i = 0; i < count; i++) {
        AUTO(buffer) Buffer key = key_of(which, moves[i].to);
        bool name_has_own = snapshot_note(draft, buffer_str(&key)),
             name_is_off = switch_is_off(draft, which, moves[i].to);
        if (name_is_off != moves[i].is_off && !(name_has_own && name_is_off))
            switch_set(draft, which, moves[i].to, moves[i].is_off);
    }
}

void switches_follow_renames(Snapshot *draft, const Catalog *before) {
    AUTO(vec) VEC(Move) moves = {0};
    VEC_EACH (object, &before->objects) {
        const Object *now = catalog_by_id(draft->catalog, (*object)->definition.id);
        const Source *from = (*object)->source, *to = now ? now->source : NULL;
        if (from && to && (strcmp(from->database, to->database) != 0 || strcmp(from->name, to->name) != 0))
            VEC_PUSH(&moves, (Move){from, to});
    }
    move_switch(draft, SWITCH_CONSUMING, moves.items, moves.count);
    move_switch(draft, SWITCH_PRODUCING, moves.items, moves.count);
}
