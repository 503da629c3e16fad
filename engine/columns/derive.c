/* New columns from frozen ones. */
#include "engine/columns/column_internal.h"
#include "engine/columns/key_table.h"

Column *column_flatten(const Column *column) {
    if (column->form == FORM_FLAT) return column_retain(column);
    Column *flat = column_new_reserved(column->type, column->rows);
    column_append_range(flat, column, 0, column->rows);
    return flat;
}

Column *column_gather(const Column *column, const uint32_t *rows, size_t count) {
    if (column->form == FORM_CONSTANT) return column_new_constant(column, 0, count);
    if (column->form == FORM_DICTIONARY) {
        Column *coded = column_new_dictionary(column->values, count);
        gather_values(coded->codes, column->codes, sizeof(uint32_t), rows, count);
        return coded;
    }
    Column *flat = column_new_reserved(column->type, count);
    column_append_rows(flat, column, rows, count);
    return flat;
}

Column *column_slice(const Column *column, size_t begin, size_t count) {
    if (count == column->rows) return column_retain(column);
    if (column->form == FORM_CONSTANT) return column_new_constant(column, 0, count);
    if (column->form == FORM_DICTIONARY) {
        Column *coded = column_new_dictionary(column->values, count);
        memcpy(coded->codes, column->codes + begin, count * sizeof(uint32_t));
        return coded;
    }
    Column *flat = column_new_reserved(column->type, count);
    column_append_range(flat, column, begin, count);
    return flat;
}

/* The values that a piece brings to a joint dictionary: none if the piece before it had the same. */
static const Column *new_values(Column *const *pieces, size_t i) {
    if (pieces[i]->form == FORM_FLAT) return pieces[i];
    return i && pieces[i - 1]->values == pieces[i]->values ? NULL : pieces[i]->values;
}

static bool is_worth_coding(Column *const *pieces, size_t count, size_t rows) {
    size_t value_count = 0;
    for (size_t i = 0; i < count; i++) value_count += new_values(pieces, i) ? new_values(pieces, i)->rows : 0;
    return pieces[0]->type->layout == LAYOUT_STRING && rows && value_count <= rows * 2 / 3;
}

/* NULL if memory is too short for the dictionary. */
static Column *concat_coded(Column *const *pieces, size_t count, size_t rows) {
    AUTO(key_table) KeyTable *dictionary = key_table_new(&pieces[0]->type, 1);
    AUTO(memory) uint32_t *codes = NEW_ARRAY(uint32_t, rows);
    AUTO(memory) uint32_t *recoded = NULL;
    for (size_t i = 0, done = 0; i < count; done += pieces[i++]->rows) {
        const Column *piece = pieces[i], *values = new_values(pieces, i);
        if (values) {
            Error ignored;
            recoded = memory_resize(recoded, values->rows * sizeof *recoded + PADDING_BYTES);
            if (!key_table_insert(dictionary, (Column *const *)&values, values->rows, recoded, &ignored)) return NULL;
        }
        if (piece->form == FORM_DICTIONARY)
            gather_values(codes + done, recoded, sizeof *codes, piece->codes, piece->rows);
        else
            for (size_t row = 0; row < piece->rows; row++) codes[done + row] = recoded[piece->values ? 0 : row];
    }
    Column *coded = column_new_shell(pieces[0]->type, FORM_DICTIONARY, rows);
    coded->values = column_flatten(key_table_keys(dictionary)->columns[0]);
    coded->codes = TAKE(codes);
    coded->row_capacity = rows;
    return coded;
}

Column *column_concat(Column *const *pieces, size_t count) {
    if (count == 1) return column_retain(pieces[0]);
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) rows += pieces[i]->rows;
    Column *joined = is_worth_coding(pieces, count, rows) ? concat_coded(pieces, count, rows) : NULL;
    if (joined) return joined;
    joined = column_new_reserved(pieces[0]->type, rows);
    for (size_t i = 0; i < count; i++) column_append_range(joined, pieces[i], 0, pieces[i]->rows);
    return joined;
}

Column *column_patch(const Column *column, Selection rows, const Column *values) {
    AUTO(column) Column *both = column_concat((Column *[]){(Column *)column, (Column *)values}, 2);
    AUTO(memory) uint32_t *sources = NEW_ARRAY(uint32_t, column->rows);
    for (size_t row = 0; row < column->rows; row++) sources[row] = (uint32_t)row;
    for (size_t i = 0; i < rows.count; i++) sources[rows.rows[i]] = (uint32_t)(column->rows + i);
    return column_gather(both, sources, column->rows);
}

static Column *borrow(const Column *column, const Type *type) {
    ASSERT(type->layout == column->type->layout && type->width == column->type->width);
    Column *view = column_new_shell(type, column->form, column->rows);
    view->lender = column_retain(column->lender ? column->lender : column);
    view->data = column->data;
    view->offsets = column->offsets;
    view->codes = column->codes;
    if (column->form != FORM_FLAT) {
        view->values = column_retype(column->values, type);
        return view;
    }
    for (size_t i = 0; i < type->child_count; i++)
        view->children[i] = column_retype(column->children[i], type->children[i]);
    if (type->nullable) view->nulls = NEW_ZEROED_ARRAY(uint8_t, column->rows);
    if (view->nulls && column->nulls) memcpy(view->nulls, column->nulls, column->rows);
    return view;
}

Column *column_retype(const Column *column, const Type *type) {
    return type == column->type ? column_retain(column) : borrow(column, type);
}

Column *column_add_nulls(const Column *column, const uint8_t *nulls) {
    AUTO(column) Column *flat = column_flatten(column);
    Column *view = borrow(flat, type_nullable(flat->type));
    uint8_t *flags = view->nulls;
    for (size_t row = 0, rows = flags ? view->rows : 0; row < rows; row++) flags[row] |= nulls[row];
    return view;
}
