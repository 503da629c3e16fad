/* Aggregates that choose one row: min, max, argMin, argMax, any and anyLast.
 *
 * A state is one Held per argument, each stored as a varint length and the bytes. The last argument of min, max, argMin
 * and argMax ranks the rows. If it is a number of up to 8 bytes it is held as a rank, of which the greatest wins. */
#include "engine/aggregates/common.h"
#include "engine/aggregates/packed.h"

typedef enum Rule { RULE_LEAST, RULE_GREATEST, RULE_FIRST, RULE_LAST } Rule;

typedef struct Choice {
    Rule rule;
    bool has_rank;
} Choice;

/* A packed value, or nothing if `size` is 0. */
typedef struct Held {
    union {
        uint64_t rank; /* Or a short value, while there is no capacity. */
        char *data;
    };
    uint32_t size, capacity;
} Held;

static Str held_bytes(const Held *held) {
    return (Str){held->capacity ? held->data : (const char *)&held->rank, held->size};
}

static bool hold(Held *held, Arena *arena, Str bytes, Error *err) {
    if (bytes.size > MAX(held->capacity, sizeof held->rank)) {
        if (bytes.size > UINT32_MAX / 2) return FAIL(err, ERR_TOO_LARGE_STRING_SIZE, "a value is larger than 2 GiB");
        size_t capacity = MAX(bytes.size, 2 * (size_t)MIN(held->capacity, UINT32_MAX / 2));
        held->data = arena_resize(arena, held->capacity ? held->data : NULL, held->capacity, capacity);
        held->capacity = (uint32_t)capacity;
    }
    memcpy((char *)held_bytes(held).data, bytes.data, bytes.size);
    held->size = (uint32_t)bytes.size;
    return true;
}

static bool hold_row(Held *held, Arena *arena, const Type *type, const Column *column, size_t row, Buffer *scratch,
                     Error *err) {
    column = column_resolve(column, &row);
    if (type->width && type->width <= sizeof held->rank) {
        memcpy(&held->rank, column_slot(column, row), sizeof held->rank);
        held->size = type->width;
        return true;
    }
    scratch->size = 0;
    packed_append(scratch, type, column, row);
    return hold(held, arena, buffer_str(scratch), err);
}

/* ---- Ranked by a number ---- */

static uint64_t rank_flip(const Choice *choice) { return choice->rule == RULE_LEAST ? UINT64_MAX : 0; }

/* NaN gets the lowest rank, so it wins only where there is nothing else. */
static void widen_ranks(const Choice *choice, const Column *column, size_t begin, size_t count, uint64_t *ranks) {
    uint64_t flip = rank_flip(choice);
    bool is_float = type_is_float(column->type);
    widen_order_keys(column, begin, count, ranks);
    for (size_t i = 0; i < count; i++) ranks[i] = is_float && order_key_is_nan(ranks[i]) ? 0 : ranks[i] ^ flip;
}

KERNEL uint64_t greatest_rank(const uint64_t *ranks, size_t count) {
    uint64_t greatest = 0;
    for (size_t i = 0; i < count; i++) greatest = MAX(greatest, ranks[i]);
    return greatest;
}

static void raise_rank(Held *held, uint64_t rank) {
    held->rank = MAX(held->rank, rank);
    held->size = sizeof rank;
}

static bool extreme_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                        size_t rows, Error *err) {
    uint64_t ranks[STRIP_ROWS];
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        widen_ranks(aggregate->data, args[0], begin, count, ranks);
        if (!groups) raise_rank(state_at(into, 0), greatest_rank(ranks, count));
        for (size_t i = 0; groups && i < count; i++) raise_rank(state_at(into, groups[begin + i]), ranks[i]);
    }
    return true;
}

static bool extreme_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from,
                          size_t rows, Error *err) {
    for (size_t begin = 0, end; begin < rows; begin = end) {
        end = group_run_end(groups, begin, rows);
        Held best = {0};
        for (size_t row = begin; row < end; row++) {
            const Held *other = const_state_at(from, row);
            best.rank = MAX(best.rank, other->rank);
            best.size |= other->size;
        }
        if (best.size) raise_rank(state_of_row(into, groups, begin), best.rank);
    }
    return true;
}

static bool extreme_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    for (size_t i = 0; i < rows; i++) {
        const Held *held = const_state_at(states, i);
        if (held->size)
            append_order_key(out, held->rank ^ rank_flip(aggregate->data));
        else
            column_append_defaults(out, 1);
    }
    return true;
}

static bool ranked_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                       size_t rows, Error *err) {
    AUTO(buffer) Buffer scratch = {0};
    AUTO(column) Column *keys = column_flatten(args[1]);
    uint64_t ranks[STRIP_ROWS];
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        widen_ranks(aggregate->data, keys, begin, count, ranks);
        for (size_t i = 0; i < count; i++) {
            Held *state = state_of_row(into, groups, begin + i);
            if (state[1].size && ranks[i] <= state[1].rank) continue;
            raise_rank(&state[1], ranks[i]);
            TRY(hold_row(state, into.arena, aggregate->arguments[0], args[0], begin + i, &scratch, err));
        }
    }
    return true;
}

/* ---- Any type ---- */

/* Whether a row whose last argument is `challenger` takes the place of the one that is held. */
static bool displaces(const Aggregate *aggregate, Str challenger, const Held *state) {
    const Choice *choice = aggregate->data;
    size_t last = aggregate->argument_count - 1;
    if (!state[last].size || choice->rule == RULE_LAST) return true;
    if (choice->rule == RULE_FIRST) return false;
    if (choice->has_rank) return *(const uint64_t *)challenger.data > state[last].rank;
    int order = packed_compare(aggregate->arguments[last], challenger.data, held_bytes(&state[last]).data);
    return choice->rule == RULE_LEAST ? order < 0 : order > 0;
}

/* Most strings lose, and are spared being packed. */
static bool string_loses(const Aggregate *aggregate, Str challenger, const Held *held) {
    Str packed = held_bytes(held);
    if (!packed.size || packed.data[0] & 0x80) return false; /* Its length takes more than one byte. */
    Str text = str_slice(packed, 1, packed.size);
    int order = challenger.size && text.size ? (uint8_t)challenger.data[0] - (uint8_t)text.data[0] : 0;
    if (!order) order = str_compare(challenger, text);
    return ((const Choice *)aggregate->data)->rule == RULE_LEAST ? order >= 0 : order <= 0;
}

static bool compared_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                         size_t rows, Error *err) {
    size_t last = aggregate->argument_count - 1;
    AUTO(buffer) Buffer scratch = {0};
    const Column *flat = args[last];
    bool is_string = flat->type->kind == TYPE_STRING && !flat->nulls;
    for (size_t row = 0; row < rows; row++) {
        Held *state = state_of_row(into, groups, row);
        if (is_string && string_loses(aggregate, column_string(flat, row), &state[last])) continue;
        scratch.size = 0;
        packed_append(&scratch, aggregate->arguments[last], flat, row);
        Str key = buffer_str(&scratch);
        if (!displaces(aggregate, key, state)) continue;
        TRY(hold(&state[last], into.arena, key, err));
        if (last) TRY(hold_row(state, into.arena, aggregate->arguments[0], args[0], row, &scratch, err));
    }
    return true;
}

static bool positional_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                           size_t rows, Error *err) {
    bool keeps_last = ((const Choice *)aggregate->data)->rule == RULE_LAST;
    AUTO(buffer) Buffer scratch = {0};
    for (size_t begin = 0, end; begin < rows; begin = end) {
        end = group_run_end(groups, begin, rows);
        Held *state = state_of_row(into, groups, begin);
        if (keeps_last || !state->size)
            TRY(hold_row(state, into.arena, aggregate->arguments[0], args[0], keeps_last ? end - 1 : begin, &scratch,
                         err));
    }
    return true;
}

static bool choice_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                         Error *err) {
    size_t last = aggregate->argument_count - 1;
    for (size_t row = 0; row < rows; row++) {
        Held *state = state_of_row(into, groups, row);
        const Held *other = const_state_at(from, row);
        if (!other->size || !displaces(aggregate, held_bytes(&other[last]), state)) continue;
        for (size_t i = 0; i <= last; i++) TRY(hold(&state[i], into.arena, held_bytes(&other[i]), err));
    }
    return true;
}

static bool choice_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    for (size_t i = 0; i < rows; i++) {
        const Held *held = const_state_at(states, i);
        if (held->size)
            packed_read(aggregate->arguments[0], held_bytes(held).data, out);
        else
            column_append_defaults(out, 1);
    }
    return true;
}

static void choice_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    for (size_t i = 0; i < aggregate->argument_count; i++)
        buffer_append_sized(out, held_bytes((const Held *)state + i));
}

static bool choice_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    const Choice *choice = aggregate->data;
    Held *held = state;
    for (size_t i = 0; i < aggregate->argument_count; i++) {
        Str bytes = reader_sized(in);
        Reader value = {bytes};
        bool is_rank = choice->has_rank && i == aggregate->argument_count - 1;
        if (bytes.size) packed_skip(is_rank ? type_of(TYPE_UINT64) : aggregate->arguments[i], &value);
        TRY(state_check(aggregate, in, !value.failed && !value.rest.size && (!i || !bytes.size == !held->size), err));
        TRY(hold(&held[i], arena, bytes, err));
    }
    return true;
}

static const AggregateOps extreme_ops = {false, extreme_add, extreme_merge, extreme_finish, choice_save, choice_load};
static const AggregateOps ranked_ops = {true, ranked_add, choice_merge, choice_finish, choice_save, choice_load};
static const AggregateOps compared_ops = {false, compared_add, choice_merge, choice_finish, choice_save, choice_load};
static const AggregateOps positional_ops = {true,          positional_add, choice_merge,
                                            choice_finish, choice_save,    choice_load};

static bool bind_choice(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    const Type *key = aggregate->arguments[aggregate->argument_count - 1];
    Choice *choice = ARENA_NEW(binding->arena, Choice);
    choice->rule = (Rule)binding->def->variant;
    choice->has_rank = choice->rule <= RULE_GREATEST && key->width && key->width <= sizeof(uint64_t);
    if (choice->has_rank)
        aggregate->ops = aggregate->argument_count == 1 ? &extreme_ops : &ranked_ops;
    else
        aggregate->ops = choice->rule <= RULE_GREATEST ? &compared_ops : &positional_ops;
    aggregate->data = choice;
    aggregate->result = aggregate->arguments[0];
    aggregate->state_bytes = aggregate->argument_count * sizeof(Held);
    return aggregate_expect_values(aggregate, err);
}

const AggregateDef choice_aggregates[] = {
    {.name = "min",
     .args_min = 1,
     .args_max = 1,
     .flags = AGGREGATE_ANY_CASE | AGGREGATE_SIMPLE,
     .bind = bind_choice,
     .variant = RULE_LEAST,
     .doc = "The least value.",
     .example = {"min(number)", "0"}},
    {.name = "max",
     .args_min = 1,
     .args_max = 1,
     .flags = AGGREGATE_ANY_CASE | AGGREGATE_SIMPLE,
     .bind = bind_choice,
     .variant = RULE_GREATEST,
     .doc = "The greatest value.",
     .example = {"max(number)", "4"}},
    {.name = "argMin",
     .aliases = {"min_by"},
     .args_min = 2,
     .args_max = 2,
     .bind = bind_choice,
     .variant = RULE_LEAST,
     .doc = "The first argument, from the row where the second is least.",
     .example = {"argMin(number, 9 - number)", "4"}},
    {.name = "argMax",
     .aliases = {"max_by"},
     .args_min = 2,
     .args_max = 2,
     .bind = bind_choice,
     .variant = RULE_GREATEST,
     .doc = "The first argument, from the row where the second is greatest.",
     .example = {"argMax(number, number % 3)", "2"}},
    {.name = "any",
     .aliases = {"any_value", "first_value"},
     .args_min = 1,
     .args_max = 1,
     .flags = AGGREGATE_SIMPLE,
     .bind = bind_choice,
     .variant = RULE_FIRST,
     .doc = "The first value met.",
     .example = {"any(number)", "0"}},
    {.name = "anyLast",
     .aliases = {"last_value"},
     .args_min = 1,
     .args_max = 1,
     .flags = AGGREGATE_SIMPLE,
     .bind = bind_choice,
     .variant = RULE_LAST,
     .doc = "The last value met.",
     .example = {"anyLast(number)", "4"}},
    {0},
};
