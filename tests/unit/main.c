#include "engine/base/hash.h"
#include "tests/unit/unit.h"

uint64_t random_next(Random *random) {
    random->state += 0x9e3779b97f4a7c15ULL;
    return XXH3_64bits(&random->state, sizeof random->state);
}

int main(int argc, char **argv) {
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 120);
    add_tests(tests);
    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
