/* Each test_*.c is a program that defines add_tests. */
#pragma once

#include "engine/base/error.h"

#include <check.h>

void add_tests(TCase *tests);

/* Asserts that a fallible call, which names the local `err`, succeeds or fails with a code. */
#define ASSERT_OK(call)                                                    \
    do {                                                                   \
        if (!(call)) ck_abort_msg("%s: %s", #call, error_text(&err).text); \
    } while (0)
#define ASSERT_FAILS(call, expected)                                            \
    do {                                                                        \
        ck_assert_msg(!(call), "%s succeeded", #call);                          \
        ck_assert_str_eq(error_code_name(err.code), error_code_name(expected)); \
    } while (0)

/* A property test is added with tcase_add_loop_test and seeds this with `_i`, which check prints on failure. */
typedef struct Random {
    uint64_t state;
} Random;
uint64_t random_next(Random *random);
static inline uint64_t random_below(Random *random, uint64_t bound) { return random_next(random) % bound; }
