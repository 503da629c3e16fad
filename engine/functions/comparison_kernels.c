#include "engine/functions/comparison_kernels.h"

#include "engine/columns/compare.h"
#include "engine/functions/text.h"
#include "engine/types/decimal.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every 64-bit integer");

/* The operands, turned round if need be so that a lone constant is on the right. */
typedef struct Comparison {
    Arg a, b;
    unsigned wanted;
    size_t rows;
    uint8_t *out;
} Comparison;

static Comparison begin_comparison(const Call *call, const Arg *args, size_t rows, Column **out) {
    *out = column_new_fixed(type_of(TYPE_UINT8), rows);
    unsigned wanted = (unsigned)call->def->variant;
    if (!arg_is_constant(args[0]) || arg_is_constant(args[1]))
        return (Comparison){args[0], args[1], wanted, rows, (*out)->data};
    unsigned mirrored = (wanted & (OUTCOME_EQUAL | OUTCOME_UNORDERED)) | (wanted & OUTCOME_LESS ? OUTCOME_GREATER : 0) |
                        (wanted & OUTCOME_GREATER ? OUTCOME_LESS : 0);
    return (Comparison){args[1], args[0], mirrored, rows, (*out)->data};
}

static inline unsigned outcome_of_order(int order) {
    return order < 0 ? OUTCOME_LESS : order ? OUTCOME_GREATER : OUTCOME_EQUAL;
}
#define OUTCOME_OF(a, b) \
    ((a) < (b) ? OUTCOME_LESS : (a) > (b) ? OUTCOME_GREATER : (a) == (b) ? OUTCOME_EQUAL : OUTCOME_UNORDERED)

static bool is_inequality(unsigned wanted) { return wanted & OUTCOME_UNORDERED; }

/* ---- Numbers ---- */

#define EACH_ROW(expression) \
    for (size_t i = 0; i < rows; i++) out[i] = (expression)

#define COMPARE_ROWS(wanted, a, b)                                     \
    switch (wanted) {                                                  \
    case OUTCOME_LESS: EACH_ROW((a) < (b)); break;                     \
    case OUTCOME_LESS | OUTCOME_EQUAL: EACH_ROW((a) <= (b)); break;    \
    case OUTCOME_EQUAL: EACH_ROW((a) == (b)); break;                   \
    case OUTCOME_GREATER | OUTCOME_EQUAL: EACH_ROW((a) >= (b)); break; \
    case OUTCOME_GREATER: EACH_ROW((a) > (b)); break;                  \
    default: EACH_ROW((a) != (b));                                     \
    }

KERNEL void compare_alike(const Column *a, const Column *b, unsigned wanted, uint8_t *restrict out, size_t rows) {
    const void *left = a->data, *right = b->data;
    switch (type_number_code(a->type)) {
#define X(T, layout) \
    case NUMBER_CODE(layout, sizeof(T)): COMPARE_ROWS(wanted, ((const T *)left)[i], ((const T *)right)[i]) break;
        EACH_NATIVE_NUMBER(X)
#undef X
    default: UNREACHABLE();
    }
}

KERNEL void compare_floats_with(const Column *a, double b, unsigned wanted, uint8_t *restrict out, size_t rows) {
    const float *singles = a->data;
    const double *doubles = a->data;
    if (a->type->width == sizeof(float)) {
        COMPARE_ROWS(wanted, singles[i], b)
    } else {
        COMPARE_ROWS(wanted, doubles[i], b)
    }
}

/* One wrapping subtraction tests both ends of a range, signed or not. */
KERNEL void test_range(const Column *column, uint64_t low, uint64_t span, uint8_t negate, uint8_t *restrict out,
                       size_t rows) {
    const void *values = column->data;
#define TEST(T) EACH_ROW(((T)(((const T *)values)[i] - (T)low) <= (T)span) ^ negate)
    switch (column->type->width) {
    case sizeof(uint8_t): TEST(uint8_t); break;
    case sizeof(uint16_t): TEST(uint16_t); break;
    case sizeof(uint32_t): TEST(uint32_t); break;
    default: TEST(uint64_t);
    }
#undef TEST
}

/* Beyond every integer of 64 bits, with room to step either way. */
static const Int128 far_away = (Int128)1 << 100;

/* The integers next to a constant that is not NaN, at another scale. They are equal if it is one. */
static void bracket_constant(const Column *constant, unsigned scale, Int128 *below, Int128 *above) {
    if (type_is_float(constant->type)) {
        double value = fmax(-(double)far_away, fmin(column_float(constant, 0), (double)far_away));
        *below = (Int128)floor(value);
        *above = (Int128)ceil(value);
        return;
    }
    unsigned own_scale = constant->type->scale;
    Int128 value = column_wide_integer(constant, 0), whole;
    if (!decimal_rescale(value, own_scale, scale, &whole) || whole > far_away || whole < -far_away) {
        *below = *above = value < 0 ? -far_away : far_away;
        return;
    }
    Int128 rest = own_scale > scale ? value % power_of_ten(own_scale - scale) : 0;
    *below = whole - (rest < 0);
    *above = whole + (rest > 0);
}

/* Against any constant, the rows of an integer column that pass form a range, which is tested at the column's width. */
static void compare_integers_with_constant(const Comparison *c) {
    const Type *type = c->a.column->type;
    bool negate = is_inequality(c->wanted);
    unsigned wanted = negate ? OUTCOME_EQUAL : c->wanted;
    if (type_is_float(c->b.column->type) && isnan(column_float(c->b.column, 0))) {
        memset(c->out, negate, c->rows);
        return;
    }
    Int128 below, above, count = (Int128)1 << 8 * type->width;
    bracket_constant(c->b.column, type->scale, &below, &above);
    Int128 low = type->layout == LAYOUT_SIGNED ? -count / 2 : 0, high = low + count - 1;
    if (!(wanted & OUTCOME_LESS)) low = MAX(low, wanted & OUTCOME_EQUAL ? above : below + 1);
    if (!(wanted & OUTCOME_GREATER)) high = MIN(high, wanted & OUTCOME_EQUAL ? below : above - 1);
    if (low > high)
        memset(c->out, negate, c->rows);
    else
        test_range(c->a.column, (uint64_t)low, (uint64_t)(high - low), negate, c->out, c->rows);
}

static inline Int128 exact_integer(const Column *column, size_t row) {
    if (column->type->width == sizeof(Int128)) return column_wide_integer(column, row);
    int64_t value = column_integer(column, row);
    return column->type->layout == LAYOUT_SIGNED ? (Int128)value : (Int128)(uint64_t)value;
}

static inline long double exact_float(const Column *column, size_t row) {
    if (type_is_float(column->type)) return column_float(column, row);
    int64_t value = column_integer(column, row);
    return column->type->layout == LAYOUT_SIGNED ? (long double)value : (long double)(uint64_t)value;
}

static void compare_as_floats(const Comparison *c) {
    for (size_t i = 0; i < c->rows; i++) {
        long double a = exact_float(c->a.column, i & c->a.mask), b = exact_float(c->b.column, i & c->b.mask);
        c->out[i] = !!(c->wanted & OUTCOME_OF(a, b));
    }
}

/* Only the operand of lesser scale is multiplied, so if it overflows it is the one further from zero. */
static void compare_at_one_scale(const Comparison *c) {
    unsigned a_scale = c->a.column->type->scale, b_scale = c->b.column->type->scale, scale = MAX(a_scale, b_scale);
    for (size_t i = 0; i < c->rows; i++) {
        Int128 a = exact_integer(c->a.column, i & c->a.mask), b = exact_integer(c->b.column, i & c->b.mask);
        Int128 scaled_a = a, scaled_b = b;
        unsigned outcome;
        if (a_scale < scale && !decimal_rescale(a, a_scale, scale, &scaled_a))
            outcome = OUTCOME_OF(a, 0);
        else if (b_scale < scale && !decimal_rescale(b, b_scale, scale, &scaled_b))
            outcome = OUTCOME_OF(0, b);
        else
            outcome = OUTCOME_OF(scaled_a, scaled_b);
        c->out[i] = !!(c->wanted & outcome);
    }
}

bool compare_numbers(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    Comparison c = begin_comparison(call, args, rows, out);
    const Type *a = c.a.column->type, *b = c.b.column->type;
    bool is_native = !arg_is_constant(c.a) && a->width <= sizeof(uint64_t), has_constant = arg_is_constant(c.b);
    if (is_native && has_constant && !type_is_float(a))
        compare_integers_with_constant(&c);
    else if (is_native && has_constant && (type_is_float(b) || exact_float(c.b.column, 0) == arg_float(c.b, 0)))
        compare_floats_with(c.a.column, arg_float(c.b, 0), c.wanted, c.out, rows);
    else if (is_native && !has_constant && type_number_code(a) == type_number_code(b) && a->scale == b->scale)
        compare_alike(c.a.column, c.b.column, c.wanted, c.out, rows);
    else if (type_is_float(a) || type_is_float(b))
        compare_as_floats(&c);
    else
        compare_at_one_scale(&c);
    return true;
}

/* ---- Strings ---- */

/* The first eight bytes of padded text, and zeros where it has no more, as a number with the order of the text. */
static inline uint64_t leading_word(Str text) {
    static const uint8_t kept[2 * sizeof(uint64_t)] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
    uint64_t word, mask;
    memcpy(&word, text.data, sizeof word);
    memcpy(&mask, kept + sizeof mask - MIN(text.size, sizeof mask), sizeof mask);
    return __builtin_bswap64(word & mask);
}

static void order_strings(Comparison c) {
    const Column left = *c.a.column, right = *c.b.column; /* Copies, which no store can be thought to change. */
    uint8_t if_greater = !!(c.wanted & OUTCOME_GREATER);
    for (size_t i = 0; i < c.rows; i++) {
        Str a = column_string(&left, arg_place(c.a, i)), b = column_string(&right, arg_place(c.b, i));
        uint64_t a_word = leading_word(a), b_word = leading_word(b);
        c.out[i] =
            a_word == b_word ? !!(c.wanted & outcome_of_order(str_compare(a, b))) : (a_word < b_word) ^ if_greater;
    }
}

static inline Str without_padding(Str text) {
    while (text.size && !text.data[text.size - 1]) text.size--;
    return text;
}

bool compare_strings(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    Comparison c = begin_comparison(call, args, rows, out);
    bool is_padded = call->arg_types[0]->kind == TYPE_FIXED_STRING || call->arg_types[1]->kind == TYPE_FIXED_STRING;
    bool negate = is_inequality(c.wanted), tests_equality = negate || c.wanted == OUTCOME_EQUAL;
    if (tests_equality && !is_padded && !arg_is_constant(c.a) && !c.a.codes && arg_is_constant(c.b)) {
        text_flag_equal_rows(c.a.column, arg_string(c.b, 0), negate, c.out);
        return true;
    }
    if (!tests_equality && !is_padded) {
        order_strings(c);
        return true;
    }
    for (size_t i = 0; i < rows; i++) {
        Str a = column_string(c.a.column, arg_place(c.a, i)), b = column_string(c.b.column, arg_place(c.b, i));
        if (is_padded) {
            a = without_padding(a);
            b = without_padding(b);
        }
        c.out[i] = tests_equality ? str_equal(a, b) ^ negate : !!(c.wanted & outcome_of_order(str_compare(a, b)));
    }
    return true;
}

bool compare_values(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    Comparison c = begin_comparison(call, args, rows, out);
    for (size_t i = 0; i < rows; i++) {
        int order = column_compare(c.a.column, i & c.a.mask, c.b.column, i & c.b.mask);
        c.out[i] = !!(c.wanted & outcome_of_order(order));
    }
    return true;
}
