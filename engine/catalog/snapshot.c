#include "engine/catalog/snapshot.h"

Snapshot *snapshot_new(const Catalog *catalog) {
    Snapshot *snapshot = NEW(Snapshot);
    snapshot->refs = 1;
    snapshot_set_catalog(snapshot, catalog);
    return snapshot;
}

Snapshot *snapshot_copy(const Snapshot *snapshot) {
    Snapshot *copy = NEW(Snapshot);
    size_t count = snapshot->catalog->objects.count;
    copy->refs = 1;
    copy->version = snapshot->version;
    copy->catalog = catalog_retain(snapshot->catalog);
    copy->data = NEW_ARRAY(TableData *, count);
    for (size_t i = 0; i < count; i++) copy->data[i] = table_data_retain(snapshot->data[i]);
    VEC_EACH (note, &snapshot->notes) {
        ref_retain(&(*note)->refs);
        VEC_PUSH(&copy->notes, *note);
    }
    return copy;
}

Snapshot *snapshot_retain(const Snapshot *snapshot) {
    ref_retain(&((Snapshot *)snapshot)->refs);
    return (Snapshot *)snapshot;
}

static void note_release(Note **note) {
    Note *dying = TAKE(*note);
    if (ref_drop(&dying->refs)) memory_free(dying);
}

static void release_tables(Snapshot *snapshot) {
    for (size_t i = 0; snapshot->catalog && i < snapshot->catalog->objects.count; i++)
        table_data_release(&snapshot->data[i]);
    memory_release((void *)&snapshot->data);
    catalog_release(&snapshot->catalog);
}

void snapshot_release(Snapshot **snapshot) {
    Snapshot *dying = TAKE(*snapshot);
    if (!dying || !ref_drop(&dying->refs)) return;
    release_tables(dying);
    VEC_EACH (note, &dying->notes) note_release(note);
    vec_release(&dying->notes);
    memory_free(dying);
}

static const Object *same_object(const Snapshot *snapshot, const Object *object) {
    if (object->planning.catalog == snapshot->catalog) return object;
    return snapshot->catalog ? catalog_by_id(snapshot->catalog, object->definition.id) : NULL;
}

const TableData *snapshot_data(const Snapshot *snapshot, const Object *object) {
    object = same_object(snapshot, object);
    return object ? snapshot->data[object->index] : NULL;
}

TableData *snapshot_edit_data(Snapshot *snapshot, const Object *object) {
    TableData **data = &snapshot->data[same_object(snapshot, object)->index];
    if ((*data)->refs > 1) {
        AUTO(table_data) TableData *shared = *data;
        *data = table_data_copy(shared);
    }
    return *data;
}

void snapshot_set_catalog(Snapshot *snapshot, const Catalog *catalog) {
    TableData **data = NEW_ARRAY(TableData *, catalog->objects.count);
    VEC_EACH (object, &catalog->objects) {
        const TableData *kept = snapshot_data(snapshot, *object);
        data[(*object)->index] = kept ? table_data_retain(kept) : table_data_new();
    }
    Catalog *retained = catalog_retain(catalog);
    release_tables(snapshot);
    snapshot->catalog = retained;
    snapshot->data = data;
}

size_t snapshot_seek_note(const Snapshot *snapshot, Str key) {
    size_t low = 0, high = snapshot->notes.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (str_compare(snapshot->notes.items[middle]->key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Note *snapshot_note(const Snapshot *snapshot, Str key) {
    size_t place = snapshot_seek_note(snapshot, key);
    bool is_there = place < snapshot->notes.count && str_equal(snapshot->notes.items[place]->key, key);
    return is_there ? snapshot->notes.items[place] : NULL;
}

void snapshot_set_note(Snapshot *snapshot, Str key, Str value) {
    Note *note = memory_alloc(sizeof *note + key.size + value.size);
    char *bytes = memcpy(note + 1, key.data, key.size);
    if (value.size) memcpy(bytes + key.size, value.data, value.size);
    *note = (Note){1, {bytes, key.size}, {bytes + key.size, value.size}};
    size_t place = snapshot_seek_note(snapshot, key);
    if (snapshot_note(snapshot, key)) {
        note_release(&snapshot->notes.items[place]);
    } else {
        VEC_PUSH(&snapshot->notes, NULL);
        Note **notes = snapshot->notes.items;
        memmove((void *)(notes + place + 1), (void *)(notes + place),
                (snapshot->notes.count - 1 - place) * sizeof *notes);
    }
    snapshot->notes.items[place] = note;
}

void snapshot_erase_note(Snapshot *snapshot, Str key) {
    if (!snapshot_note(snapshot, key)) return;
    size_t place = snapshot_seek_note(snapshot, key);
    Note **notes = snapshot->notes.items;
    note_release(&notes[place]);
    memmove((void *)(notes + place), (void *)(notes + place + 1), (--snapshot->notes.count - place) * sizeof *notes);
}
