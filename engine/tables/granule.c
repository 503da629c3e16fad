#include "engine/tables/granule.h"

#include "engine/functions/cast.h"

bool granule_has_dead_rows(const TablePart *part, size_t index) {
    if (!part->dead) return false;
    size_t begin = part->part->granule_starts[index], last = part->part->granule_starts[index + 1] - 1;
    for (size_t word = begin / 64; word <= last / 64; word++) {
        uint64_t bits = part->dead->bits[word];
        if (word == begin / 64) bits &= UINT64_MAX << begin % 64;
        if (word == last / 64) bits &= UINT64_MAX >> (63 - last % 64);
        if (bits) return true;
    }
    return false;
}

static Selection live_rows(const DeadRows *dead, size_t begin, size_t end) {
    Selection live = {NEW_ARRAY(uint32_t, end - begin), 0};
    for (size_t first = begin / 64 * 64; first < end; first += 64) {
        uint64_t bits = ~dead->bits[first / 64];
        if (first < begin) bits &= UINT64_MAX << (begin - first);
        if (end - first < 64) bits &= (1ULL << (end - first)) - 1;
        for (; bits; bits &= bits - 1)
            live.rows[live.count++] = (uint32_t)(first + (size_t)__builtin_ctzll(bits) - begin);
    }
    return live;
}

Granule granule_open(const Table *table, const Exec *exec, const TablePart *part, size_t index) {
    size_t begin = part->part->granule_starts[index], end = part->part->granule_starts[index + 1];
    Selection picked =
        granule_has_dead_rows(part, index) ? live_rows(part->dead, begin, end) : (Selection){NULL, end - begin};
    if (exec->progress) exec->progress->read_rows += picked.count;
    return (Granule){table, exec, part, index, picked, batch_new(table->columns.count, picked.count)};
}

void granule_release(Granule *granule) {
    selection_release(&granule->picked);
    batch_release(&granule->rows);
}

static Column *read_key_ids(const Granule *granule) {
    const Column *all = granule->part->key_ids;
    if (!all) return NULL;
    Column *ids = column_new_fixed(all->type, granule->picked.count);
    for (size_t row = 0; row < ids->rows; row++)
        ((uint32_t *)ids->data)[row] = ((const uint32_t *)all->data)[granule_part_row(granule, row)];
    return ids;
}

bool granule_load(Granule *granule, size_t column, Error *err) {
    const Table *table = granule->table;
    const TableColumn *wanted = &table->columns.items[column];
    const Part *part = granule->part->part;
    Column **slot = &granule->rows->columns[column];
    if (*slot) return true;
    if (column == table->key_id || !granule->picked.count) {
        *slot = column == table->key_id ? read_key_ids(granule) : column_new(wanted->type);
        return true;
    }
    size_t stored = wanted->stored_name ? part_find_field(&part->schema, wanted->stored_name, column) : NOT_FOUND;
    if (stored == NOT_FOUND)
        return granule_load_inputs(granule, wanted->default_value, err) &&
               table_default_values(table, granule->exec, column, granule->rows, slot, err);
    AUTO(column) Column *values = NULL;
    TRY(part->ops->read(part, granule->index, stored, granule->picked.rows ? &granule->picked : NULL, &values, err));
    if (granule->exec->progress) granule->exec->progress->read_bytes += column_bytes(values);
    if (values->type != wanted->type) return cast_column(values, wanted->type, CAST_PLAIN, table->zone, slot, err);
    *slot = TAKE(values);
    return true;
}

bool granule_load_all(Granule *granule, const bool *wanted, Error *err) {
    const Table *table = granule->table;
    for (size_t i = 0; i < table->columns.count; i++)
        if (wanted ? wanted[i] : table->columns.items[i].stored_name || i == table->key_id)
            TRY(granule_load(granule, i, err));
    return true;
}

bool granule_load_inputs(Granule *granule, const Expr *expr, Error *err) {
    AUTO(memory) bool *inputs = table_inputs_of(granule->table, expr);
    return granule_load_all(granule, inputs, err);
}

void granule_keep(Granule *granule, Selection rising_rows) {
    if (rising_rows.count == granule->picked.count) return;
    AUTO(batch) Batch *before = TAKE(granule->rows);
    granule->rows = batch_select(before, rising_rows);
    uint32_t *picked = granule->picked.rows;
    if (picked)
        for (size_t i = 0; i < rising_rows.count; i++) picked[i] = picked[rising_rows.rows[i]];
    else
        picked = memcpy(NEW_ARRAY(uint32_t, rising_rows.count), rising_rows.rows, rising_rows.count * sizeof *picked);
    granule->picked = (Selection){picked, rising_rows.count};
}

Selection granule_find_part_rows(const Granule *granule, Selection places) {
    size_t next = 0, first = granule->part->part->granule_starts[granule->index];
    for (size_t end = places.count; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (places.rows[middle] < first)
            next = middle + 1;
        else
            end = middle;
    }
    Selection found = {NEW_ARRAY(uint32_t, granule->picked.count)};
    for (uint32_t row = 0; row < granule->picked.count && next < places.count; row++) {
        size_t place = granule_part_row(granule, row);
        while (next < places.count && places.rows[next] < place) next++;
        if (next < places.count && places.rows[next] == place) found.rows[found.count++] = row;
    }
    return found;
}

bool granule_filter(Granule *granule, const Expr *condition, Error *err) {
    if (!granule->picked.count) return true;
    TRY(granule_load_inputs(granule, condition, err));
    AUTO(selection) Selection passing = {0};
    TRY(expr_select(condition, granule->exec, granule->rows, &passing, err));
    granule_keep(granule, passing);
    return true;
}
