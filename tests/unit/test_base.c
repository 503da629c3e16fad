#include "engine/base/buffer.h"
#include "engine/base/vec.h"
#include "tests/unit/unit.h"

START_TEST(varints_round_trip_and_short_input_fails) {
    const uint64_t values[] = {0, 127, 128, 1ULL << 35, UINT64_MAX};
    AUTO(buffer) Buffer bytes = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++) buffer_append_varint(&bytes, values[i]);
    Reader reader = {buffer_str(&bytes)};
    for (size_t i = 0; i < COUNT_OF(values); i++) ck_assert_uint_eq(reader_varint(&reader), values[i]);
    Error err;
    ASSERT_OK(reader_check(&reader, "the list", &err));
    reader_varint(&reader);
    ASSERT_FAILS(reader_check(&reader, "the list", &err), ERR_CORRUPTED_DATA);
}
END_TEST

START_TEST(arena_arrays_keep_their_items_and_give_back_old_blocks) {
    AUTO(arena) Arena *arena = arena_new();
    VEC(size_t) evens = {0}, odds = {0};
    for (size_t i = 0; i < 65536; i++) {
        ARENA_PUSH(arena, &evens, 2 * i);
        ARENA_PUSH(arena, &odds, 2 * i + 1);
    }
    size_t wrong = 0;
    for (size_t i = 0; i < 65536; i++) wrong += evens.items[i] != 2 * i || odds.items[i] != 2 * i + 1;
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_lt(arena_bytes(arena), sizeof(size_t) * 2 * 65536 + 16384);
}
END_TEST

START_TEST(an_error_names_place_cause_and_mend) {
    Error err;
    Suggestion suggestion = {.wanted = "lenght"};
    suggestion_offer(&suggestion, "left");
    suggestion_offer(&suggestion, "length");
    error_set(&err, ERR_UNKNOWN_FUNCTION, "no function named %s", excerpt(STR("lenght\n")).text);
    error_suggest(&err, &suggestion);
    error_set_position(&err, 10);
    error_locate(&err, "views.sql", STR("SELECT\né lenght"));
    ck_assert_str_eq(
        error_text(&err).text,
        "UNKNOWN_FUNCTION at views.sql:2:3: no function named 'lenght\\x0A'. Hint: did you mean 'length'?");
}
END_TEST

START_TEST(memory_past_the_limit_is_refused) {
    Error err;
    memory_set_limit(64 << 20);
    ASSERT_OK(memory_admit(1, 1 << 20, &err));
    ASSERT_FAILS(memory_admit(SIZE_MAX, 8, &err), ERR_MEMORY_LIMIT_EXCEEDED);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, varints_round_trip_and_short_input_fails);
    tcase_add_test(tests, arena_arrays_keep_their_items_and_give_back_old_blocks);
    tcase_add_test(tests, an_error_names_place_cause_and_mend);
    tcase_add_test(tests, memory_past_the_limit_is_refused);
}
