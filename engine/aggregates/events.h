/* What windowFunnel and the sequence functions share. Their arguments are a time and some conditions, and their state
 * is a List of Events, stored as they lie. */
#pragma once

#include "engine/aggregates/list.h"

enum { EVENT_CONDITIONS_MAX = 32 };

typedef struct __attribute__((packed)) Event {
    uint64_t time;
    uint32_t conditions; /* Bit i is set if condition i held. */
} Event;

/* Checks the arguments, and sets the size of the state. */
MUST_USE bool events_bind(Aggregate *aggregate, Error *err);
/* Rows that meet no condition are left out unless `keep_all`. */
void events_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                bool keep_all);
bool events_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                  Error *err);
bool events_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err);
/* The list's events by time, and otherwise as they came. They last until the next use of `scratch`. */
const Event *events_in_order(const List *list, Buffer *scratch);

/* Sets bit i of conditions[row] if flat column i is not zero there. */
void gather_conditions(Column *const *columns, size_t column_count, size_t begin, size_t count, uint32_t *conditions);
MUST_USE bool expect_conditions(const Aggregate *aggregate, size_t first_argument, Error *err);
