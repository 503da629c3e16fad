/* The vocabulary that every file uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef __int128 Int128;
typedef unsigned __int128 UInt128;

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#ifndef MIN /* GLib and <sys/param.h> define the same. */
#define MIN(a, b) (((a) < (b)) ? (a) : (b))
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
#endif

/* Calls kind_release(&variable) when the variable leaves its scope. Every release accepts and leaves NULL. */
#define AUTO(kind) __attribute__((cleanup(kind##_release)))

/* Returns false from the caller if the call does. */
#define TRY(call)                            \
    do {                                     \
        if (UNLIKELY(!(call))) return false; \
    } while (0)

/* Moves ownership out of a pointer variable, so that its AUTO finds NULL. */
#define TAKE(pointer) ((__typeof__(pointer))take_pointer(&(pointer)))
static inline void *take_pointer(void *variable) {
    void *value;
    memcpy(&value, variable, sizeof value);
    memset(variable, 0, sizeof value);
    return value;
}

/* For our own bugs, never for bad input. Stays on in release builds, so keep it out of per-row loops. */
#define ASSERT(condition) (LIKELY(condition) ? (void)0 : assertion_failed(#condition, __FILE__, __LINE__))
#define UNREACHABLE() assertion_failed("unreachable", __FILE__, __LINE__)
_Noreturn void assertion_failed(const char *condition, const char *file, int line);

/* A TEMPLATE is specialised by the literal arguments of each call. A KERNEL is compiled once per instruction set and
 * chosen when the program loads; a portable build has the baseline alone. */
#define TEMPLATE static inline __attribute__((always_inline))
#if defined(__x86_64__) && !defined(RIFFLE_PORTABLE) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define KERNEL static __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define KERNEL static
#endif

/* Whether hand-written AVX2 and BMI2 code may run. RIFFLE_SIMD=off in the environment forces the portable paths. */
bool cpu_has_avx2(void);

/* Bytes that may be read or overwritten past the end of every Buffer and column array, so that kernels can move whole
 * vectors. */
enum { PADDING_BYTES = 64 };

enum { MS_PER_SECOND = 1000, NS_PER_MS = 1000 * 1000, NS_PER_SECOND = MS_PER_SECOND * NS_PER_MS };
