#include "engine/base/base.h"

#include <stdio.h>
#include <stdlib.h>

void assertion_failed(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "riffle: internal error at %s:%d: %s\n", file, line, condition);
    abort();
}

static bool has_avx2;

__attribute__((constructor)) static void detect_cpu(void) {
#if defined(__x86_64__) && !defined(RIFFLE_PORTABLE)
    const char *simd = getenv("RIFFLE_SIMD");
    __builtin_cpu_init();
    has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && !(simd && !strcmp(simd, "off"));
#endif
}

bool cpu_has_avx2(void) { return has_avx2; }
