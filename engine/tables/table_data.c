#include "engine/tables/table_data.h"

#include "engine/columns/compare.h"
#include "engine/tables/key_index.h"

TablePart table_part_copy(const TablePart *part) {
    part_retain(part->part);
    if (part->dead) ref_retain(&part->dead->refs);
    if (part->key_ids) column_retain(part->key_ids);
    return *part;
}

static void dead_rows_release(DeadRows **dead) {
    DeadRows *dying = TAKE(*dead);
    if (dying && ref_drop(&dying->refs)) memory_free(dying);
}

void table_part_release(TablePart *part) {
    part_release(&part->part);
    dead_rows_release(&part->dead);
    column_release(&part->key_ids);
}

void part_list_release(PartList *list) {
    VEC_EACH (part, list) table_part_release(part);
    vec_release(list);
}

void table_part_own_dead_rows(TablePart *part, int64_t now_ns) {
    size_t bitmap_bytes = dead_rows_words(part->part->rows) * sizeof(uint64_t);
    DeadRows *own = memory_alloc(sizeof *own + bitmap_bytes);
    own->refs = 1;
    own->count = part->dead ? part->dead->count : 0;
    own->since_ns = part->dead ? part->dead->since_ns : now_ns;
    if (part->dead)
        memcpy(own->bits, part->dead->bits, bitmap_bytes);
    else
        memset(own->bits, 0, bitmap_bytes);
    dead_rows_release(&part->dead);
    part->dead = own;
}

size_t part_find_field(const Schema *schema, const char *name, size_t likely_place) {
    bool is_there = likely_place < schema->count && !strcmp(schema->items[likely_place].name, name);
    return is_there ? likely_place : schema_find(schema, name);
}

const Column *table_part_summary(const Table *table, const TablePart *part, size_t column) {
    const Field *field = &table->summary.items[column];
    size_t found = part_find_field(&part->part->summary_schema, field->name, column);
    if (found == NOT_FOUND) return NULL;
    const Type *type = part->part->summary_schema.items[found].type;
    bool is_widened_enum =
        type->kind == TYPE_ENUM && field->type->kind == TYPE_ENUM && type->width == field->type->width;
    return type == field->type || is_widened_enum ? part->part->summary->columns[found] : NULL;
}

const Column *table_part_partition(const Table *table, const TablePart *part) {
    if (table->partition == NOT_FOUND) return NULL;
    return table_part_summary(table, part, table->columns.items[table->partition].bounds);
}

int table_part_compare_partitions(const Table *table, const TablePart *a, const TablePart *b) {
    if (table->partition == NOT_FOUND) return 0;
    return column_compare(table_part_partition(table, a), 0, table_part_partition(table, b), 0);
}

bool table_part_is_up_to_date(const Table *table, const TablePart *part) {
    return schema_equal(&table->stored, &part->part->schema) &&
           schema_equal(&table->summary, &part->part->summary_schema);
}

typedef struct FreshPart {
    Part part;
    Arena *schema_arena;
    Batch *rows;
    uint64_t granule_starts[2];
} FreshPart;

static bool read_fresh(const Part *part, size_t granule, size_t column, const Selection *rows, Column **out,
                       Error *err) {
    const Column *values = ((const FreshPart *)part)->rows->columns[column];
    *out = rows ? column_gather(values, rows->rows, rows->count) : column_retain(values);
    return true;
}

static void destroy_fresh(Part *part) {
    FreshPart *fresh = (FreshPart *)part;
    arena_release(&fresh->schema_arena);
    batch_release(&fresh->rows);
    memory_free(fresh);
}

Batch *table_stored_columns(const Table *table, const Batch *rows) {
    Batch *stored = batch_new(table->stored.count, rows->rows);
    for (size_t i = 0; i < table->stored.count; i++)
        stored->columns[i] = column_retain(rows->columns[table->stored_columns.items[i]]);
    return stored;
}

Part *fresh_part_new(const Table *table, const Batch *rows) {
    static const PartOps ops = {read_fresh, destroy_fresh};
    FreshPart *fresh = NEW(FreshPart);
    fresh->schema_arena = arena_retain(table->stored_arena);
    fresh->rows = table_stored_columns(table, rows);
    fresh->granule_starts[1] = rows->rows;
    fresh->part = (Part){.refs = 1,
                         .ops = &ops,
                         .rows = rows->rows,
                         .bytes = batch_bytes(fresh->rows),
                         .schema = table->stored,
                         .granule_count = 1,
                         .granule_starts = fresh->granule_starts};
    return &fresh->part;
}

void follower_state_release(FollowerState **state) {
    FollowerState *dying = TAKE(*state);
    if (dying && ref_drop(&dying->refs)) dying->destroy(dying);
}

void derived_rows_release(DerivedRows **rows) {
    DerivedRows *dying = TAKE(*rows);
    if (dying && ref_drop(&dying->refs)) dying->destroy(dying);
}

TableData *table_data_new(void) {
    TableData *data = NEW(TableData);
    data->refs = 1;
    return data;
}

TableData *table_data_copy(const TableData *data) {
    TableData *copy = table_data_new();
    VEC_EACH (part, &data->parts) VEC_PUSH(&copy->parts, table_part_copy(part));
    if (data->key_index) copy->key_index = key_index_retain(data->key_index);
    copy->derived = data->derived;
    if (copy->derived) ref_retain(&copy->derived->refs);
    copy->follower_state = data->follower_state;
    if (copy->follower_state) ref_retain(&copy->follower_state->refs);
    return copy;
}

TableData *table_data_retain(const TableData *data) {
    ref_retain(&((TableData *)data)->refs);
    return (TableData *)data;
}

void table_data_release(TableData **data) {
    TableData *dying = TAKE(*data);
    if (!dying || !ref_drop(&dying->refs)) return;
    part_list_release(&dying->parts);
    key_index_release(&dying->key_index);
    follower_state_release(&dying->follower_state);
    derived_rows_release(&dying->derived);
    memory_free(dying);
}

TablePart *table_data_find(const TableData *data, const Part *part) {
    VEC_EACH (candidate, &data->parts) {
        if (candidate->part == part) return candidate;
    }
    return NULL;
}

void table_data_append(TableData *data, TablePart part) {
    part.arrival = data->parts.count ? data->parts.items[data->parts.count - 1].arrival + 1 : 0;
    VEC_PUSH(&data->parts, part);
}

TableSize table_data_size(const TableData *data) {
    TableSize size = {data->derived ? data->derived->count : 0};
    VEC_EACH (part, &data->parts) {
        size.rows += table_part_live_rows(part);
        size.stored_parts += !table_part_is_fresh(part);
        *(table_part_is_fresh(part) ? &size.fresh_bytes : &size.stored_bytes) += part->part->bytes;
    }
    return size;
}
