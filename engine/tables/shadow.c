#include "engine/tables/shadow.h"

enum { SPARE_ROWS = 4096 };

void shadow_release(Shadow *shadow) {
    batch_release(&shadow->rows);
    buffer_release(&shadow->places);
}

static void drop_superseded_rows(Shadow *shadow, size_t key_count) {
    uint32_t *places = shadow_places(shadow);
    AUTO(selection) Selection kept = {NEW_ARRAY(uint32_t, key_count)};
    for (size_t key = 0; key < key_count; key++) {
        if (places[key] == NO_ROW) continue;
        kept.rows[kept.count] = places[key];
        places[key] = (uint32_t)kept.count++;
    }
    for (size_t i = 0; i < shadow->rows->column_count; i++) {
        AUTO(column) Column *before = shadow->rows->columns[i];
        if (before) shadow->rows->columns[i] = column_gather(before, kept.rows, kept.count);
    }
    shadow->rows->rows = kept.count;
}

uint32_t shadow_append(Shadow *shadow, const bool *columns, const Batch *rows, size_t key_count) {
    size_t new_bytes = key_count * sizeof(uint32_t) - shadow->places.size;
    memset(buffer_reserve(&shadow->places, new_bytes), 0xff, new_bytes);
    shadow->places.size += new_bytes;
    if (!shadow->rows) shadow->rows = batch_new(rows->column_count, 0);
    if (shadow->rows->rows > key_count + key_count / 2 + SPARE_ROWS) drop_superseded_rows(shadow, key_count);
    for (size_t i = 0; i < rows->column_count; i++) {
        if (!columns[i]) continue;
        if (!shadow->rows->columns[i]) shadow->rows->columns[i] = column_new(rows->columns[i]->type);
        column_append_range(shadow->rows->columns[i], rows->columns[i], 0, rows->rows);
    }
    shadow->rows->rows += rows->rows;
    return (uint32_t)(shadow->rows->rows - rows->rows);
}
