/* uniq, uniqCombined and uniqHLL12. A state is the set of 40-bit hashes seen, until that outgrows a limit, and from
 * then on HyperLogLog registers. Either way it depends only on the set of values, not on how they were split and
 * merged.
 *
 * Stored as the byte 0 and an IdSet, or the byte 1 and one byte for each register. */
#include "engine/aggregates/id_run.h"
#include "engine/aggregates/id_set.h"
#include "engine/aggregates/row_hash.h"
#include "engine/base/bitpack.h"
#include "engine/functions/hash_algorithms.h"

#include <math.h>

enum { HASH_BITS = 40, PRECISION_MIN = 12, PRECISION_MAX = 20, REGISTERS_PER_EXACT_ID = 16, UNIQ_PRECISION = 16 };

typedef struct Shape {
    unsigned precision;
    size_t register_count, exact_max;
} Shape;

typedef struct Sketch {
    IdSet hashes;
    uint8_t *registers;
} Sketch;

static void record_hashes(const Shape *shape, uint8_t *registers, const uint64_t *hashes, size_t count) {
    unsigned rest_bits = HASH_BITS - shape->precision;
    for (size_t i = 0; i < count; i++) {
        uint8_t *cell = &registers[hashes[i] >> rest_bits & (shape->register_count - 1)];
        uint8_t rank = (uint8_t)(1 + __builtin_ctzll(hashes[i] | UINT64_C(1) << rest_bits));
        *cell = MAX(*cell, rank);
    }
}

static void record_set(const Shape *shape, uint8_t *registers, const IdSet *set) {
    AUTO(id_scratch) IdScratch scratch = {0};
    size_t count;
    const uint64_t *hashes = id_set_members(set, &scratch, &count);
    record_hashes(shape, registers, hashes, count);
}

static void use_registers(const Shape *shape, Sketch *sketch, Arena *arena) {
    if (sketch->registers) return;
    sketch->registers = arena_alloc(arena, shape->register_count);
    record_set(shape, sketch->registers, &sketch->hashes);
    id_set_clear(&sketch->hashes, arena);
}

static void use_registers_if_large(const Shape *shape, Sketch *sketch, Arena *arena) {
    if (id_set_count_at_least(&sketch->hashes) > shape->exact_max) use_registers(shape, sketch, arena);
}

static uint64_t *hashes_of_rows(const Aggregate *aggregate, Column *const *args, size_t rows) {
    uint64_t *hashes = NEW_ARRAY(uint64_t, rows);
    if (aggregate_takes_one_word(aggregate)) {
        AUTO(column) Column *flat = column_flatten(args[0]);
        widen_order_keys(flat, 0, rows, hashes);
        for (size_t i = 0; i < rows; i++) hashes[i] = int_hash64(hashes[i]) & bitpack_mask(HASH_BITS);
    } else {
        AUTO(memory) RowHash *wide = hash_rows(aggregate, args, rows);
        for (size_t i = 0; i < rows; i++) hashes[i] = wide[i].low & bitpack_mask(HASH_BITS);
    }
    return hashes;
}

static bool sketch_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                       size_t rows, Error *err) {
    const Shape *shape = aggregate->data;
    AUTO(memory) uint64_t *hashes = hashes_of_rows(aggregate, args, rows);
    for (size_t row = 0; row < rows; row++) {
        Sketch *sketch = state_of_row(into, groups, row);
        if (sketch->registers) {
            record_hashes(shape, sketch->registers, &hashes[row], 1);
            continue;
        }
        bool may_compact = id_set_is_full(&sketch->hashes);
        id_set_add(&sketch->hashes, into.arena, hashes[row]);
        if (may_compact) use_registers_if_large(shape, sketch, into.arena);
    }
    return true;
}

KERNEL void raise_registers(uint8_t *restrict registers, const uint8_t *other, size_t count) {
    for (size_t i = 0; i < count; i++) registers[i] = MAX(registers[i], other[i]);
}

static bool sketch_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                         Error *err) {
    const Shape *shape = aggregate->data;
    for (size_t row = 0; row < rows; row++) {
        Sketch *sketch = state_of_row(into, groups, row);
        const Sketch *other = const_state_at(from, row);
        if (other->registers) {
            use_registers(shape, sketch, into.arena);
            raise_registers(sketch->registers, other->registers, shape->register_count);
        } else if (sketch->registers) {
            record_set(shape, sketch->registers, &other->hashes);
        } else {
            id_set_merge(&sketch->hashes, into.arena, &other->hashes);
            use_registers_if_large(shape, sketch, into.arena);
        }
        TRY(memory_admit(0, 0, err));
    }
    return true;
}

/* Ertl's improved estimator, which needs no table of biases. Its series stands in for the registers that are zero. */
static uint64_t estimate(const Shape *shape, const uint8_t *registers) {
    size_t ranks[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < shape->register_count; i++) ranks[registers[i]]++;
    if (ranks[0] == shape->register_count) return 0;
    double count = (double)shape->register_count, power = (double)ranks[0] / count, series = power;
    for (int k = 0; power > 0; k++) {
        power *= power;
        series += ldexp(power, k);
    }
    double harmonic = count * series;
    for (int rank = 1; rank <= UINT8_MAX; rank++) harmonic += ldexp((double)ranks[rank], -rank);
    return (uint64_t)llround(count * count / (2 * M_LN2) / harmonic);
}

/* What a state comes to once its hashes are counted: registers, or NULL and the hashes. */
typedef struct Settled {
    const uint8_t *registers;
    const uint64_t *hashes;
    size_t count;
    IdScratch scratch;
    Buffer room;
} Settled;

static void settled_release(Settled *settled) {
    id_scratch_release(&settled->scratch);
    buffer_release(&settled->room);
}

static void settle(const Shape *shape, const Sketch *sketch, Settled *settled) {
    if ((settled->registers = sketch->registers)) return;
    settled->hashes = id_set_members(&sketch->hashes, &settled->scratch, &settled->count);
    if (settled->count <= shape->exact_max) return;
    uint8_t *registers = memset(buffer_reserve(&settled->room, shape->register_count), 0, shape->register_count);
    record_hashes(shape, registers, settled->hashes, settled->count);
    settled->registers = registers;
}

static bool sketch_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    AUTO(settled) Settled settled = {0};
    for (size_t i = 0; i < rows; i++) {
        settle(aggregate->data, const_state_at(states, i), &settled);
        column_append_integer(out, settled.registers ? estimate(aggregate->data, settled.registers) : settled.count);
    }
    return true;
}

static void sketch_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    const Shape *shape = aggregate->data;
    AUTO(settled) Settled settled = {0};
    settle(shape, state, &settled);
    buffer_append_char(out, settled.registers != NULL);
    if (settled.registers)
        buffer_append(out, settled.registers, shape->register_count);
    else
        id_run_encode(settled.hashes, settled.count, out);
}

static bool sketch_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    const Shape *shape = aggregate->data;
    Sketch *sketch = state;
    uint64_t has_registers = reader_varint(in);
    if (!has_registers) {
        id_set_load(&sketch->hashes, arena, in);
        return state_check(aggregate, in, true, err);
    }
    Str bytes = reader_bytes(in, shape->register_count);
    uint8_t highest = 0;
    for (size_t i = 0; i < bytes.size; i++) highest = MAX(highest, (uint8_t)bytes.data[i]);
    TRY(state_check(aggregate, in, has_registers == 1 && highest <= HASH_BITS - shape->precision + 1, err));
    sketch->registers = arena_copy(arena, bytes.data, bytes.size);
    return true;
}

static bool bind_sketch(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    uint64_t precision = (uint64_t)binding->def->variant;
    if (aggregate->parameter_count)
        TRY(aggregate_integer_parameter(aggregate, 0, PRECISION_MIN, PRECISION_MAX, &precision, err));
    Shape *shape = ARENA_NEW(binding->arena, Shape);
    *shape = (Shape){(unsigned)precision, (size_t)1 << precision};
    /* ClickHouse's uniq is exact for longer than its other sketches, and people rely on that. */
    shape->exact_max = shape->register_count / (binding->def->variant == UNIQ_PRECISION ? 1 : REGISTERS_PER_EXACT_ID);
    aggregate->data = shape;
    aggregate->result = type_of(TYPE_UINT64);
    aggregate->state_bytes = sizeof(Sketch);
    return aggregate_expect_values(aggregate, err);
}

static const AggregateOps sketch_ops = {true, sketch_add, sketch_merge, sketch_finish, sketch_save, sketch_load};

#define SKETCH(function, precision)                                                                      \
    .name = function, .args_min = 1, .args_max = AGGREGATE_ARGUMENTS_MAX, .flags = AGGREGATE_NEVER_NULL, \
    .bind = bind_sketch, .ops = &sketch_ops, .variant = precision

const AggregateDef sketch_aggregates[] = {
    {SKETCH("uniq", UNIQ_PRECISION),
     .doc = "The number of distinct values: exact up to 65,536, then with a standard error of 0.4%.",
     .example = {"uniq(number % 3)", "3"}},
    {SKETCH("uniqCombined", 17), .parameters_max = 1,
     .doc = "The number of distinct values, estimated with 2^n registers; n is 17 unless given.",
     .example = {"uniqCombined(14)(number % 3)", "3"}},
    {SKETCH("uniqCombined64", 17), .parameters_max = 1, .doc = "The same as uniqCombined.",
     .example = {"uniqCombined64(number % 3)", "3"}},
    {SKETCH("uniqHLL12", 12), .doc = "The number of distinct values, estimated in 4 KiB with a standard error of 1.6%.",
     .example = {"uniqHLL12(number % 3)", "3"}},
    {0},
};
