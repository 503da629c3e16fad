#include "engine/base/bitpack.h"

#if defined(__x86_64__) && !defined(RIFFLE_PORTABLE)
#include <immintrin.h>
#define HAS_AVX2_KERNELS
#endif

/* ---- Packing ---- */

enum { PUT_BITS_MAX = 56 };

typedef struct BitWriter {
    uint8_t *next;
    uint64_t pending;
    unsigned pending_bits; /* Below 8. */
} BitWriter;

TEMPLATE void put_bits(BitWriter *writer, uint64_t value, unsigned bits) {
    writer->pending |= value << writer->pending_bits;
    memcpy(writer->next, &writer->pending, sizeof writer->pending);
    unsigned filled = writer->pending_bits + bits;
    writer->next += filled / 8;
    writer->pending >>= filled & ~7U;
    writer->pending_bits = filled % 8;
}

TEMPLATE uint64_t excess_at(const void *values, size_t width, size_t index, uint64_t base) {
    if (width == sizeof(uint32_t)) return (uint32_t)(((const uint32_t *)values)[index] - base);
    return ((const uint64_t *)values)[index] - base;
}

/* Each put waits for the one before it, so `group` values are joined first, which waits for nothing. */
TEMPLATE void pack_groups(const void *values, size_t width, size_t count, uint64_t base, unsigned bits, unsigned group,
                          BitWriter *writer) {
    size_t i = 0;
    for (; i + group <= count; i += group) {
        uint64_t joined = 0;
#pragma GCC unroll 8
        for (unsigned j = 0; j < group; j++) joined |= excess_at(values, width, i + j, base) << (j * bits);
        put_bits(writer, joined, group * bits);
    }
    for (; i < count; i++) put_bits(writer, excess_at(values, width, i, base), bits);
}

TEMPLATE void pack(const void *values, size_t width, size_t count, uint64_t base, unsigned bits, void *packed) {
    BitWriter writer = {.next = packed};
    if (bits == 0) return;
    if (bits <= PUT_BITS_MAX / 8)
        pack_groups(values, width, count, base, bits, 8, &writer);
    else if (bits <= PUT_BITS_MAX / 4)
        pack_groups(values, width, count, base, bits, 4, &writer);
    else if (bits <= PUT_BITS_MAX / 2)
        pack_groups(values, width, count, base, bits, 2, &writer);
    else if (bits <= PUT_BITS_MAX)
        pack_groups(values, width, count, base, bits, 1, &writer);
    else
        for (size_t i = 0; i < count; i++) {
            uint64_t excess = excess_at(values, width, i, base);
            put_bits(&writer, (uint32_t)excess, 32);
            put_bits(&writer, excess >> 32, bits - 32);
        }
}

KERNEL void pack_any(const void *values, size_t width, size_t count, uint64_t base, unsigned bits, void *packed) {
    if (width == sizeof(uint32_t))
        pack(values, sizeof(uint32_t), count, base, bits, packed);
    else
        pack(values, sizeof(uint64_t), count, base, bits, packed);
}

void bitpack_pack32(const uint32_t *values, size_t count, uint32_t base, unsigned bits, void *packed) {
    pack_any(values, sizeof *values, count, base, bits, packed);
}

void bitpack_pack64(const uint64_t *values, size_t count, uint64_t base, unsigned bits, void *packed) {
    pack_any(values, sizeof *values, count, base, bits, packed);
}

/* ---- Unpacking ---- */

#ifdef HAS_AVX2_KERNELS
#define AVX2 __attribute__((target("avx2")))
enum { LANE_BITS_MAX = 25 }; /* What a 32-bit lane holds wherever in a byte it starts. */

/* Eight values fill `bits` bytes. Each half of a vector loads four of them; a shuffle moves the bytes of each value to
 * its lane, and a shift and a mask finish the job. */
typedef struct Unpacker {
    __m256i shuffle, shifts, mask;
    size_t upper_half_start;
} Unpacker;

AVX2 TEMPLATE Unpacker unpacker_for(unsigned bits) {
    int skipped = (int)(4 * bits & ~7U);
    __m256i starts = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)bits));
    starts = _mm256_sub_epi32(starts, _mm256_setr_epi32(0, 0, 0, 0, skipped, skipped, skipped, skipped));
    __m256i first_bytes = _mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101));
    return (Unpacker){.shuffle = _mm256_add_epi32(first_bytes, _mm256_set1_epi32(0x03020100)),
                      .shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7)),
                      .mask = _mm256_set1_epi32((int)bitpack_mask(bits)),
                      .upper_half_start = (size_t)skipped / 8};
}

AVX2 TEMPLATE __m256i unpack_eight(const Unpacker *unpacker, const uint8_t *packed) {
    __m256i bytes = _mm256_loadu2_m128i((const void *)(packed + unpacker->upper_half_start), (const void *)packed);
    __m256i lanes = _mm256_shuffle_epi8(bytes, unpacker->shuffle);
    return _mm256_and_si256(_mm256_srlv_epi32(lanes, unpacker->shifts), unpacker->mask);
}

/* These return how many values they unpacked. */
AVX2 static size_t unpack32_avx2(const uint8_t *packed, size_t count, uint32_t base, unsigned bits, uint32_t *values) {
    Unpacker unpacker = unpacker_for(bits);
    __m256i bases = _mm256_set1_epi32((int)base);
    size_t i = 0;
    for (; i + 8 <= count; i += 8, packed += bits)
        _mm256_storeu_si256((void *)(values + i), _mm256_add_epi32(unpack_eight(&unpacker, packed), bases));
    return i;
}

AVX2 static size_t unpack64_avx2(const uint8_t *packed, size_t count, uint64_t base, unsigned bits, uint64_t *values) {
    Unpacker unpacker = unpacker_for(bits);
    __m256i bases = _mm256_set1_epi64x((int64_t)base);
    size_t i = 0;
    for (; i + 8 <= count; i += 8, packed += bits) {
        __m256i eight = unpack_eight(&unpacker, packed);
        __m256i lower = _mm256_cvtepu32_epi64(_mm256_castsi256_si128(eight));
        __m256i upper = _mm256_cvtepu32_epi64(_mm256_extracti128_si256(eight, 1));
        _mm256_storeu_si256((void *)(values + i), _mm256_add_epi64(lower, bases));
        _mm256_storeu_si256((void *)(values + i + 4), _mm256_add_epi64(upper, bases));
    }
    return i;
}
#endif

void bitpack_unpack32(const void *packed, size_t count, uint32_t base, unsigned bits, uint32_t *values) {
    size_t i = 0;
#ifdef HAS_AVX2_KERNELS
    if (bits <= LANE_BITS_MAX && cpu_has_avx2()) i = unpack32_avx2(packed, count, base, bits, values);
#endif
    for (; i < count; i++) values[i] = (uint32_t)bitpack_get(packed, i, bits) + base;
}

void bitpack_unpack64(const void *packed, size_t count, uint64_t base, unsigned bits, uint64_t *values) {
    size_t i = 0;
#ifdef HAS_AVX2_KERNELS
    if (bits <= LANE_BITS_MAX && cpu_has_avx2()) i = unpack64_avx2(packed, count, base, bits, values);
#endif
    for (; i < count; i++) values[i] = bitpack_get(packed, i, bits) + base;
}
