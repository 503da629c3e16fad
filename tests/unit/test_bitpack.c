#include "engine/base/bitpack.h"
#include "tests/unit/unit.h"

enum { COUNT_MAX = 70, GUARD = 0x5a };

static bool bit_at(const uint8_t *packed, size_t bit) { return packed[bit / 8] >> bit % 8 & 1; }

/* `_i` is the number of bits. Lengths that are not a multiple of 8 take the portable loop as well as the vectors. */
START_TEST(wide_values_lie_bit_by_bit_and_come_back) {
    Random random = {(uint64_t)_i};
    unsigned bits = (unsigned)_i;
    size_t wrong = 0;
    for (size_t count = 0; count < COUNT_MAX; count++) {
        uint64_t base = random_next(&random), values[COUNT_MAX], back[COUNT_MAX];
        uint8_t packed[sizeof values + PADDING_BYTES];
        memset(packed, GUARD, sizeof packed);
        for (size_t i = 0; i < count; i++) values[i] = base + (random_next(&random) & bitpack_mask(bits));
        back[count] = GUARD;
        bitpack_pack64(values, count, base, bits, packed);
        bitpack_unpack64(packed, count, base, bits, back);
        for (size_t bit = 0; bit < count * bits; bit++)
            wrong += bit_at(packed, bit) != ((values[bit / bits] - base) >> bit % bits & 1);
        for (size_t i = 0; i < count; i++)
            wrong += back[i] != values[i] || bitpack_get(packed, i, bits) != values[i] - base;
        wrong += back[count] != GUARD;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(narrow_values_pack_like_wide_ones) {
    Random random = {(uint64_t)_i};
    unsigned bits = (unsigned)_i;
    size_t wrong = 0;
    for (size_t count = 0; count < COUNT_MAX; count++) {
        uint32_t base = (uint32_t)random_next(&random), values[COUNT_MAX], back[COUNT_MAX];
        uint8_t packed[sizeof values + PADDING_BYTES] = {0};
        for (size_t i = 0; i < count; i++) values[i] = base + (uint32_t)(random_next(&random) & bitpack_mask(bits));
        back[count] = GUARD;
        bitpack_pack32(values, count, base, bits, packed);
        bitpack_unpack32(packed, count, base, bits, back);
        for (size_t i = 0; i < count; i++)
            wrong += back[i] != values[i] || bitpack_get(packed, i, bits) != values[i] - base;
        wrong += back[count] != GUARD;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, wide_values_lie_bit_by_bit_and_come_back, 0, 65);
    tcase_add_loop_test(tests, narrow_values_pack_like_wide_ones, 0, 33);
}
