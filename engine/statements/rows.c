#include "engine/statements/rows.h"

Schema schema_from_text(Arena *arena, const char *fields) {
    const Type *tuple;
    Error err;
    ASSERT(type_parse(str_from(arena_printf(arena, "Tuple(%s)", fields)), &tuple, &err));
    Schema schema = {0};
    for (size_t i = 0; i < tuple->child_count; i++)
        ARENA_PUSH(arena, &schema, (Field){tuple->field_names[i], tuple->children[i]});
    return schema;
}

static Column *next_column(Rows *rows) {
    Column *column = rows->batch->columns[rows->column++];
    if (rows->column == rows->batch->column_count) {
        rows->column = 0;
        rows->batch->rows++;
    }
    return column;
}

void rows_add_bytes(Rows *rows, Str bytes) { column_append_string(next_column(rows), bytes); }
void rows_add_text(Rows *rows, const char *text) { rows_add_bytes(rows, str_from(text ? text : "")); }
void rows_add_number(Rows *rows, uint64_t number) { column_append_integer(next_column(rows), number); }
void rows_add_float(Rows *rows, double number) { column_append_float(next_column(rows), number); }

void rows_add_optional(Rows *rows, bool present, uint64_t number) {
    if (present)
        rows_add_number(rows, number);
    else
        column_append_defaults(next_column(rows), 1);
}

void rows_add_time(Rows *rows, int64_t ns) { rows_add_optional(rows, ns, (uint64_t)(ns / NS_PER_SECOND)); }
