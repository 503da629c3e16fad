#include "engine/tables/patch_rows.h"

#include "engine/columns/compare.h"
#include "engine/json/merge_patch.h"
#include "engine/json/scanner.h"

static Str patch_at(const Column *patches, size_t row) {
    const Column *flat = column_resolve(patches, &row);
    return str_trim(column_string(flat, row));
}

bool check_patches(const Table *table, const Batch *rows, Error *err) {
    for (size_t row = 0; row < rows->rows; row++) {
        Str patch = patch_at(rows->columns[table->merge_patch], row), value;
        JsonScanner scanner = {0};
        if (patch.size && !json_scan_document(&scanner, patch, &value))
            return json_report_fault(&scanner, err) ||
                   WITH_CONTEXT(err, "column %s must hold a JSON patch",
                                excerpt(str_from(table->columns.items[table->merge_patch].name)).text);
    }
    return true;
}

/* One that is not JSON counts as empty. */
static Str stored_document(const Table *table, const Shadow *shadow, size_t place) {
    Str document = patch_at(shadow->rows->columns[table->merge_patch], place), value;
    bool is_suspect = shadow->has_malformed_documents && document.size;
    return !is_suspect || json_scan_document(&(JsonScanner){0}, document, &value) ? document : STR("");
}

/* An empty patch changes nothing. */
static void append_patched(Column *documents, Str document, Str patch, Buffer *scratch) {
    scratch->size = 0;
    if (patch.size)
        json_merge_patch(scratch, document, patch);
    else
        buffer_append_str(scratch, document.size ? document : STR("{}"));
    column_append_string(documents, buffer_str(scratch));
}

static bool is_tombstone(const Table *table, Column *const *columns, size_t row) {
    return table->is_deleted != NOT_FOUND && column_integer(columns[table->is_deleted], row);
}

/* The incoming rows join the shadow for a moment, so that one number names a stored row or an incoming one. Meanwhile
 * each key's place is that of its latest incoming row. */
Batch *apply_patches(const Table *table, Shadow *shadow, const uint32_t *ids, const Batch *rows, uint8_t *doomed,
                     size_t key_count) {
    AUTO(memory) bool *columns = table_inputs_of(table, NULL);
    VEC_EACH (column, &table->stored_columns) columns[*column] = true;
    uint32_t first = shadow_append(shadow, columns, rows, key_count), *places = shadow_places(shadow);
    Column **all = shadow->rows->columns;
    AUTO(memory) uint32_t *winners = NEW_ARRAY(uint32_t, rows->rows);
    AUTO(memory) uint32_t *earlier = NEW_ARRAY(uint32_t, rows->rows);
    AUTO(column) Column *documents = column_new(all[table->merge_patch]->type);
    AUTO(buffer) Buffer scratch = {0};
    for (uint32_t row = 0; row < rows->rows; row++) {
        uint32_t place = earlier[row] = places[ids[row]];
        bool is_incoming = place != NO_ROW && place >= first;
        uint32_t holder = is_incoming ? winners[place - first] : place;
        bool is_late = holder != NO_ROW && table->version != NOT_FOUND &&
                       column_compare(all[table->version], first + row, all[table->version], holder) < 0;
        winners[row] = is_late ? holder : first + row;
        bool has_document = holder != NO_ROW && !is_tombstone(table, all, holder);
        Str document = !has_document ? STR("")
                       : is_incoming ? column_string(documents, place - first)
                                     : stored_document(table, shadow, place);
        bool is_void = is_late && is_tombstone(table, all, first + row);
        append_patched(documents, document, is_void ? STR("") : patch_at(all[table->merge_patch], first + row),
                       &scratch);
        if (doomed && is_late) doomed[row] = false;
        places[ids[row]] = doomed && doomed[row] ? NO_ROW : first + row;
    }
    for (size_t row = rows->rows; row--;) places[ids[row]] = earlier[row];

    Batch *patched = batch_new(rows->column_count, rows->rows);
    for (size_t i = 0; i < rows->column_count; i++) {
        if (!all[i]) continue;
        patched->columns[i] =
            i == table->merge_patch ? column_retain(documents) : column_gather(all[i], winners, rows->rows);
        column_truncate(all[i], first);
    }
    shadow->rows->rows = first;
    return patched;
}
