#include "engine/functions/hash_algorithms.h"

static uint64_t load(const char *bytes, size_t count) {
    uint64_t value = 0;
    memcpy(&value, bytes, count);
    return value;
}

static uint64_t load64(const char *bytes) { return load(bytes, sizeof(uint64_t)); }

/* ---- CityHash ---- */

static const uint64_t K0 = 0xc3a5c85c97cb3127, K1 = 0xb492b66fbe98f273, K2 = 0x9ae16a3b2f90404f,
                      K3 = 0xc949d7c7509e6557;

typedef struct Pair {
    uint64_t first, second;
} Pair;

static uint64_t shift_mix(uint64_t value) { return value ^ value >> 47; }

static uint64_t city_up_to_16(const char *start, size_t size) {
    if (size > 8) {
        uint64_t tail = load64(start + size - 8);
        return city_mix(load64(start), rotate_right(tail + size, (unsigned)size)) ^ tail;
    }
    if (size >= 4) return city_mix(size + (load(start, 4) << 3), load(start + size - 4, 4));
    if (!size) return K2;
    uint64_t front = load(start, 1) + (load(start + size / 2, 1) << 8), back = size + (load(start + size - 1, 1) << 2);
    return shift_mix(front * K2 ^ back * K3) * K2;
}

static uint64_t city_up_to_32(const char *start, size_t size) {
    uint64_t a = load64(start) * K1, b = load64(start + 8);
    uint64_t c = load64(start + size - 8) * K2, d = load64(start + size - 16) * K0;
    return city_mix(rotate_right(a - b, 43) + rotate_right(c, 30) + d, a + rotate_right(b ^ K3, 20) - c + size);
}

/* One half of the hash of 33 to 64 bytes, which takes in the two words at `middle`. */
static Pair city_half(uint64_t a, uint64_t z, const char *middle) {
    uint64_t b = rotate_right(a + z, 52), c = rotate_right(a, 37);
    a += load64(middle);
    c += rotate_right(a, 7);
    a += load64(middle + 8);
    return (Pair){a + z, b + rotate_right(a, 31) + c};
}

static uint64_t city_up_to_64(const char *start, size_t size) {
    const char *end = start + size;
    Pair v = city_half(load64(start) + (size + load64(end - 16)) * K0, load64(start + 24), start + 8);
    Pair w = city_half(load64(start + 16) + load64(end - 32), load64(end - 8), end - 24);
    uint64_t mixed = shift_mix((v.first + w.second) * K2 + (w.first + v.second) * K0);
    return shift_mix(mixed * K0 + v.second) * K2;
}

static Pair city_weak_32(const char *start, uint64_t a, uint64_t b) {
    uint64_t last = load64(start + 24), seeded = a + load64(start);
    uint64_t total = seeded + load64(start + 8) + load64(start + 16);
    return (Pair){total + last, rotate_right(b + seeded + last, 21) + rotate_right(total, 44) + seeded};
}

static uint64_t city_long(const char *start, size_t size) {
    const char *end = start + size;
    uint64_t x = load64(start), y = load64(end - 16) ^ K1, z = load64(end - 56) ^ K0;
    Pair v = city_weak_32(end - 64, size, y), w = city_weak_32(end - 32, size * K1, K0);
    z += shift_mix(v.second) * K1;
    x = rotate_right(z + x, 39) * K1;
    y = rotate_right(y, 33) * K1;
    for (const char *chunk = start; end - chunk > 64; chunk += 64) {
        uint64_t next_z = (rotate_right(x + y + v.first + load64(chunk + 16), 37) * K1) ^ w.second;
        y = (rotate_right(y + v.second + load64(chunk + 48), 42) * K1) ^ v.first;
        x = rotate_right(z ^ w.first, 33);
        z = next_z;
        v = city_weak_32(chunk, v.second * K1, z + w.first);
        w = city_weak_32(chunk + 32, x + w.second, y);
    }
    return city_mix(city_mix(v.first, w.first) + shift_mix(y) * K1 + z, city_mix(v.second, w.second) + x);
}

uint64_t city_hash64(Str bytes) {
    if (bytes.size <= 16) return city_up_to_16(bytes.data, bytes.size);
    if (bytes.size <= 32) return city_up_to_32(bytes.data, bytes.size);
    return bytes.size <= 64 ? city_up_to_64(bytes.data, bytes.size) : city_long(bytes.data, bytes.size);
}

/* ---- SipHash ---- */

TEMPLATE void sip_rounds(uint64_t v[4], size_t rounds) {
    for (size_t i = 0; i < rounds; i++) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate_right(v[1], 64 - 13) ^ v[0];
        v[3] = rotate_right(v[3], 64 - 16) ^ v[2];
        v[0] = rotate_right(v[0], 32) + v[3];
        v[2] += v[1];
        v[1] = rotate_right(v[1], 64 - 17) ^ v[2];
        v[3] = rotate_right(v[3], 64 - 21) ^ v[0];
        v[2] = rotate_right(v[2], 32);
    }
}

TEMPLATE void sip_absorb(uint64_t v[4], uint64_t word) {
    v[3] ^= word;
    sip_rounds(v, 2);
    v[0] ^= word;
}

uint64_t sip_hash64(Str bytes) {
    uint64_t v[4] = {0x736f6d6570736575, 0x646f72616e646f6d, 0x6c7967656e657261, 0x7465646279746573};
    size_t whole = bytes.size - bytes.size % 8;
    for (size_t i = 0; i < whole; i += 8) sip_absorb(v, load64(bytes.data + i));
    sip_absorb(v, (whole < bytes.size ? load(bytes.data + whole, bytes.size - whole) : 0) | (uint64_t)bytes.size << 56);
    v[2] ^= 0xff;
    sip_rounds(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
