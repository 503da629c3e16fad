/* groupArray, and the functions that are read off it. The state is a list of packed values. */
#include "engine/aggregates/list.h"
#include "engine/aggregates/packed.h"
#include "engine/columns/sort.h"
#include "engine/types/print.h"
#include "engine/types/timezone.h"

static bool array_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                      Error *err) {
    AUTO(packed_rows) PackedRows packed = packed_rows(aggregate->arguments, args, 1, rows);
    uint64_t limit = aggregate_limit(aggregate);
    for (size_t begin = 0, end; begin < rows; begin = end) {
        end = group_run_end(groups, begin, rows);
        List *list = state_of_row(into, groups, begin);
        size_t count = MIN(end - begin, limit - list->count);
        if (count) list_append(list, into.arena, packed_range(&packed, begin, begin + count), count);
    }
    return true;
}

static void append_until_full(const Aggregate *aggregate, List *list, Arena *arena, Reader *values, uint64_t count) {
    Str start = values->rest;
    size_t taken = 0;
    for (; taken < count && list->count + taken < aggregate_limit(aggregate) && values->rest.size; taken++)
        packed_skip(aggregate->arguments[0], values);
    if (taken && !values->failed) list_append(list, arena, str_slice(start, 0, start.size - values->rest.size), taken);
}

static bool array_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                        Error *err) {
    for (size_t row = 0; row < rows; row++) {
        List *list = state_of_row(into, groups, row);
        const List *other = const_state_at(from, row);
        if (other->count <= aggregate_limit(aggregate) - list->count) {
            TRY(list_append_list(list, into.arena, other, err));
            continue;
        }
        for (const ListChunk *chunk = other->first; chunk; chunk = chunk->next)
            append_until_full(aggregate, list, into.arena, &(Reader){list_chunk_items(chunk)}, other->count);
    }
    return true;
}

static bool array_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    enum { GATHERED_BYTES = 64 << 10 }; /* Chunks are unpacked many at a time, while they are in the cache. */
    AUTO(buffer) Buffer gathered = {0};
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        const List *list = const_state_at(states, row);
        if (row + 1 < rows) __builtin_prefetch(((const List *)const_state_at(states, row + 1))->first);
        list_copy_items(list, &gathered);
        count += list->count;
        size_t slot = column_add_row(out);
        out->offsets[slot + 1] = out->offsets[slot] + list->count;
        if (gathered.size < GATHERED_BYTES && row + 1 < rows) continue;
        TRY(memory_admit(gathered.size, 2, err));
        packed_read_all(aggregate->arguments[0], buffer_str(&gathered), count, out->children[0]);
        gathered.size = count = 0;
    }
    return true;
}

static bool array_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    uint64_t count = reader_varint(in);
    append_until_full(aggregate, state, arena, in, count);
    return state_check(aggregate, in, ((List *)state)->count == count, err);
}

static bool bind_group_array(const AggregateBinding *binding, Error *err) {
    static const AggregateOps limited = {false, array_add, array_merge, array_finish, list_save, array_load};
    static const AggregateOps whole = {false, array_add, array_merge, array_finish, list_save, array_load, list_splice};
    binding->aggregate->ops = binding->aggregate->parameter_count ? &limited : &whole;
    binding->aggregate->state_bytes = sizeof(List);
    return bind_limited_array(binding, err);
}

/* ---- Functions that keep every value, and choose among them or join them at the end ---- */

typedef enum Reading { READ_SMALLEST, READ_LAST, READ_JOINED } Reading;

typedef struct ArrayReader {
    uint64_t kept_max; /* First, for aggregate_limit. */
    Reading reading;
    uint64_t count;
    Str separator;
} ArrayReader;

static void read_values(const ArrayReader *reader, const Column *values, Buffer *text, Column *out) {
    size_t count = MIN(values->rows, reader->count);
    if (reader->reading == READ_JOINED) {
        text->size = 0;
        for (size_t i = 0; i < values->rows; i++) {
            if (i) buffer_append_str(text, reader->separator);
            print_value(text, values, i, timezone_system());
        }
        column_append_string(out, buffer_str(text));
        return;
    }
    if (reader->reading == READ_LAST) {
        column_append_range(out->children[0], values, values->rows - count, count);
    } else {
        AUTO(selection) Selection order = sort_rows(&(SortKey){values}, 1, values->rows);
        column_append_rows(out->children[0], values, order.rows, count);
    }
    column_end_nested(out);
}

static bool reader_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    const ArrayReader *reader = aggregate->data;
    AUTO(column) Column *values = column_new(aggregate->arguments[0]);
    AUTO(buffer) Buffer bytes = {0};
    for (size_t row = 0; row < rows; row++) {
        const List *list = const_state_at(states, row);
        bytes.size = 0;
        list_copy_items(list, &bytes);
        TRY(memory_admit(bytes.size, 2, err) && memory_admit(list->count, reader->separator.size, err));
        column_truncate(values, 0);
        packed_read_all(values->type, buffer_str(&bytes), list->count, values);
        read_values(reader, values, &bytes, out);
    }
    return true;
}

static bool bind_reader(const AggregateBinding *binding, Error *err) {
    static const AggregateOps ops = {false, array_add, array_merge, reader_finish, list_save, array_load};
    Aggregate *aggregate = binding->aggregate;
    ArrayReader *reader = ARENA_NEW(binding->arena, ArrayReader);
    *reader = (ArrayReader){UINT64_MAX, (Reading)binding->def->variant};
    aggregate->ops = &ops;
    aggregate->state_bytes = sizeof(List);
    aggregate->data = reader;
    TRY(aggregate_expect_values(aggregate, err));
    if (reader->reading != READ_JOINED) {
        aggregate->result = type_array(aggregate->arguments[0]);
        return aggregate_integer_parameter(aggregate, 0, 1, UINT64_MAX, &reader->count, err);
    }
    aggregate->result = type_of(TYPE_STRING);
    if (!aggregate->parameter_count) return true;
    if (aggregate->parameters[0].kind != LITERAL_STRING)
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "the separator of %s must be a string", aggregate->name);
    reader->separator = aggregate->parameters[0].text;
    return aggregate->parameter_count == 1 ||
           aggregate_integer_parameter(aggregate, 1, 1, UINT64_MAX, &reader->kept_max, err);
}

#define READER(function, reading) \
    .name = function, .args_min = 1, .args_max = 1, .bind = bind_reader, .variant = reading

const AggregateDef group_array_aggregates[] = {
    {.name = "groupArray",
     .aliases = {"array_agg"},
     .args_min = 1,
     .args_max = 1,
     .parameters_max = 1,
     .bind = bind_group_array,
     .doc = "The values as an array; groupArray(n) keeps the first n.",
     .example = {"groupArray(3)(number)", "[0,1,2]"}},
    {READER("groupArraySorted", READ_SMALLEST), .parameters_min = 1, .parameters_max = 1,
     .doc = "groupArraySorted(n)(x): the n smallest values, in order.",
     .example = {"groupArraySorted(2)(9 - number)", "[5,6]"}},
    {READER("groupArrayLast", READ_LAST), .parameters_min = 1, .parameters_max = 1,
     .doc = "groupArrayLast(n)(x): the last n values.", .example = {"groupArrayLast(2)(number)", "[3,4]"}},
    {READER("groupConcat", READ_JOINED), .aliases = {"group_concat", "string_agg"}, .parameters_max = 2,
     .doc = "groupConcat(separator, n)(x): the values as one string, or only the first n.",
     .example = {"groupConcat('-', 3)(number)", "0-1-2"}},
    {0},
};
