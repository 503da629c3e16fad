/* Comparing and mapping strings byte by byte. */
#include "engine/functions/text.h"

enum { EDIT_BYTES_MAX = 1 << 16, BYTE_VALUES = 256 };

SIGNATURE(bind_edit_distance, "s", type_of(TYPE_UINT64))

/* One row of the table of distances between prefixes is kept. */
static uint32_t count_edits(Str from, Str to, uint32_t *costs) {
    for (uint32_t j = 0; j <= to.size; j++) costs[j] = j;
    for (size_t i = 0; i < from.size; i++) {
        uint32_t diagonal = costs[0]++;
        for (size_t j = 0; j < to.size; j++) {
            uint32_t replaced = diagonal + (from.data[i] != to.data[j]);
            diagonal = costs[j + 1];
            costs[j + 1] = MIN(replaced, MIN(diagonal, costs[j]) + 1);
        }
    }
    return costs[to.size];
}

static bool run_edit_distance(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                              Error *err) {
    AUTO(column) Column *distances = column_new_reserved(call->result, rows);
    AUTO(buffer) Buffer costs = {0};
    for (size_t row = 0; row < rows; row++) {
        Str from = arg_string(args[0], row), to = arg_string(args[1], row);
        if (MAX(from.size, to.size) > EDIT_BYTES_MAX)
            return FAIL(err, ERR_TOO_LARGE_STRING_SIZE, "%s takes strings of up to %d bytes", call->def->name,
                        EDIT_BYTES_MAX);
        if (from.size * to.size > EDIT_BYTES_MAX) TRY(exec_check(exec, err));
        column_append_integer(
            distances, count_edits(from, to, (uint32_t *)buffer_reserve(&costs, (to.size + 1) * sizeof(uint32_t))));
    }
    *out = TAKE(distances);
    return true;
}

enum { DELETED = -1 };

static bool bind_translate(const Planning *planning, Call *call, Error *err) {
    TRY(call_signature(call, "sSS", type_of(TYPE_STRING), err));
    Str from = column_string(call->constants[1], 0), to = column_string(call->constants[2], 0);
    if (to.size > from.size || !text_is_ascii(from) || !text_is_ascii(to))
        return FAIL(err, ERR_BAD_ARGUMENTS, "translate takes two ASCII lists, of which the second is no longer");
    int16_t *replacements = ARENA_ARRAY(planning->arena, int16_t, BYTE_VALUES);
    for (int byte = 0; byte < BYTE_VALUES; byte++) replacements[byte] = (int16_t)byte;
    for (size_t i = 0; i < from.size; i++)
        replacements[(uint8_t)from.data[i]] = (int16_t)(i < to.size ? to.data[i] : DELETED);
    call->data = replacements;
    return true;
}

ROW_KERNEL(run_translate) {
    const int16_t *replacements = row.call->data;
    Str text = row_string(row, 0);
    char *start = column_begin_string(out, text.size), *to = start;
    for (size_t i = 0; i < text.size; i++) {
        int16_t replacement = replacements[(uint8_t)text.data[i]];
        if (replacement != DELETED) *to++ = (char)replacement;
    }
    return yield_written(out, (size_t)(to - start));
}

const FunctionDef string_distance_functions[] = {
    {.name = "editDistance",
     .aliases = {"levenshteinDistance"},
     .args_min = 2,
     .args_max = 2,
     .bind = bind_edit_distance,
     .run = run_edit_distance,
     .doc = "The fewest bytes to insert, delete or replace to turn one string into another.",
     .example = {"editDistance('riffle', 'rifles')", "2"}},
    {.name = "translate",
     .args_min = 3,
     .args_max = 3,
     .bind = bind_translate,
     .run = run_translate,
     .doc = "Replaces each character of one list by its partner in another, or deletes it if it has none.",
     .example = {"translate('a-b.c', '-.', '_')", "a_bc"}},
    {0},
};
