#include "engine/aggregates/events.h"

bool expect_conditions(const Aggregate *aggregate, size_t first_argument, Error *err) {
    for (size_t i = first_argument; i < aggregate->argument_count; i++)
        TRY(aggregate_expect(aggregate, i, type_without_bool(aggregate->arguments[i])->kind == TYPE_UINT8,
                             "a condition", err));
    return true;
}

bool events_bind(Aggregate *aggregate, Error *err) {
    const Type *time = aggregate->arguments[0];
    bool is_time = time->layout == LAYOUT_UNSIGNED && (type_is_integer(time) || type_is_time(time));
    if (!aggregate_expect(aggregate, 0, is_time, "a Date, a DateTime or an unsigned integer", err))
        return WITH_HINT(err, "convert it with toDateTime or toUInt64");
    aggregate->state_bytes = sizeof(List);
    return expect_conditions(aggregate, 1, err);
}

KERNEL void mark_condition(const uint8_t *flags, size_t count, uint32_t bit, uint32_t *restrict conditions) {
    for (size_t i = 0; i < count; i++) conditions[i] |= flags[i] ? bit : 0;
}

void gather_conditions(Column *const *columns, size_t column_count, size_t begin, size_t count, uint32_t *conditions) {
    memset(conditions, 0, count * sizeof *conditions);
    for (size_t i = 0; i < column_count; i++)
        mark_condition(column_slot(columns[i], begin), count, UINT32_C(1) << i, conditions);
}

void events_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                bool keep_all) {
    uint64_t strip[STRIP_ROWS];
    uint32_t conditions[STRIP_ROWS], kept_groups[STRIP_ROWS];
    Event events[STRIP_ROWS];
    for (size_t first = 0; first < rows; first += STRIP_ROWS) {
        size_t count = MIN(rows - first, (size_t)STRIP_ROWS), kept = 0;
        const uint64_t *times = column_widen_integers(args[0], first, count, strip);
        gather_conditions(args + 1, aggregate->argument_count - 1, first, count, conditions);
        for (size_t i = 0; i < count; i++) {
            events[kept] = (Event){times[i], conditions[i]};
            kept_groups[kept] = groups ? groups[first + i] : 0;
            kept += keep_all | (conditions[i] != 0);
        }
        for (size_t begin = 0, end; begin < kept; begin = end) {
            end = group_run_end(kept_groups, begin, kept);
            Str run = {(const char *)(events + begin), (end - begin) * sizeof(Event)};
            list_append(state_at(into, kept_groups[begin]), into.arena, run, end - begin);
        }
    }
}

bool events_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                  Error *err) {
    for (size_t i = 0; i < rows; i++)
        TRY(list_append_list(state_of_row(into, groups, i), into.arena, const_state_at(from, i), err));
    return true;
}

bool events_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    uint64_t count = reader_varint(in), conditions = 0;
    TRY(state_check(aggregate, in, count <= in->rest.size / sizeof(Event), err));
    Str bytes = reader_bytes(in, count * sizeof(Event));
    for (size_t i = 0; i < count; i++) conditions |= ((const Event *)bytes.data)[i].conditions;
    if (count) list_append(state, arena, bytes, count);
    return state_check(aggregate, in, !(conditions >> (aggregate->argument_count - 1)), err);
}

static size_t ordered_run_end(const Event *events, size_t begin, size_t count) {
    size_t end = MIN(begin + 1, count);
    while (end < count && events[end - 1].time <= events[end].time) end++;
    return end;
}

/* Events mostly come as a few ordered runs, one from each part, so this merges the runs that it finds. */
const Event *events_in_order(const List *list, Buffer *scratch) {
    size_t count = list->count;
    scratch->size = 0;
    Event *events = (Event *)buffer_reserve(scratch, 2 * count * sizeof(Event)), *spare = events + count;
    list_copy_items(list, scratch);
    while (ordered_run_end(events, 0, count) < count) {
        for (size_t begin = 0, end; begin < count; begin = end) {
            size_t middle = ordered_run_end(events, begin, count), left = begin, right = middle;
            end = ordered_run_end(events, middle, count);
            for (size_t i = begin; i < end; i++) {
                bool takes_left = right == end || (left < middle && events[left].time <= events[right].time);
                spare[i] = events[takes_left ? left++ : right++];
            }
        }
        Event *merged = spare;
        spare = events;
        events = merged;
    }
    return events;
}
