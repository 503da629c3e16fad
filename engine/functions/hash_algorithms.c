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

typedef struct CityState {
    uint64_t x, y, z;
    Pair v, w;
} CityState;

TEMPLATE void city_absorb_64(CityState *s, const char *chunk) {
    uint64_t next_z = (rotate_right(s->x + s->y + s->v.first + load64(chunk + 16), 37) * K1) ^ s->w.second;
    s->y = (rotate_right(s->y + s->v.second + load64(chunk + 48), 42) * K1) ^ s->v.first;
    s->x = rotate_right(s->z ^ s->w.first, 33);
    s->z = next_z;
    s->v = city_weak_32(chunk, s->v.second * K1, s->z + s->w.first);
    s->w = city_weak_32(chunk + 32, s->x + s->w.second, s->y);
}

static uint64_t city_long(const char *start, size_t size) {
    const char *end = start + size;
    CityState s = {load64(start), load64(end - 16) ^ K1, load64(end - 56) ^ K0};
    s.v = city_weak_32(end - 64, size, s.y);
    s.w = city_weak_32(end - 32, size * K1, K0);
    s.z += shift_mix(s.v.second) * K1;
    s.x = rotate_right(s.z + s.x, 39) * K1;
    s.y = rotate_right(s.y, 33) * K1;
    for (const char *chunk = start; end - chunk > 64; chunk += 64) city_absorb_64(&s, chunk);
    return city_mix(city_mix(s.v.first, s.w.first) + shift_mix(s.y) * K1 + s.z, city_mix(s.v.second, s.w.second) + s.x);
}

uint64_t city_hash64(Str bytes) {
    if (bytes.size <= 16) return city_up_to_16(bytes.data, bytes.size);
    if (bytes.size <= 32) return city_up_to_32(bytes.data, bytes.size);
    return bytes.size <= 64 ? city_up_to_64(bytes.data, bytes.size) : city_long(bytes.data, bytes.size);
}

static Pair city128_short(const char *start, size_t size, uint64_t a, uint64_t b) {
    uint64_t c, d;
    if (size <= 16) {
        a = shift_mix(a * K1) * K1;
        c = b * K1 + city_up_to_16(start, size);
        d = shift_mix(a + (size >= 8 ? load64(start) : c));
    } else {
        c = city_mix(load64(start + size - 8) + K1, a);
        d = city_mix(b + size, c + load64(start + size - 16));
        a += d;
        for (size_t at = 0; at + 16 < size; at += 16) {
            a = (a ^ shift_mix(load64(start + at) * K1) * K1) * K1;
            c = (c ^ shift_mix(load64(start + at + 8) * K1) * K1) * K1;
            b ^= a;
            d ^= c;
        }
    }
    a = city_mix(a, c);
    b = city_mix(d, b);
    return (Pair){a ^ b, city_mix(b, a)};
}

static Pair city128_seeded(const char *start, size_t size, uint64_t low_seed, uint64_t high_seed) {
    if (size < 128) return city128_short(start, size, low_seed, high_seed);
    CityState s = {low_seed, high_seed, size * K1};
    s.v.first = rotate_right(s.y ^ K1, 49) * K1 + load64(start);
    s.v.second = rotate_right(s.v.first, 42) * K1 + load64(start + 8);
    s.w = (Pair){rotate_right(s.y + s.z, 35) * K1 + s.x, rotate_right(s.x + load64(start + 88), 53) * K1};
    size_t tail = size % 128;
    for (size_t at = 0; at < size - tail; at += 64) city_absorb_64(&s, start + at);
    s.y += rotate_right(s.w.first, 37) * K0 + s.z;
    s.x += rotate_right(s.v.first + s.z, 49) * K0;
    for (size_t done = 0; done < tail; done += 32) {
        const char *chunk = start + size - done - 32;
        s.y = rotate_right(s.y - s.x, 42) * K0 + s.v.second;
        s.w.first += load64(chunk + 16);
        s.x = rotate_right(s.x, 49) * K0 + s.w.first;
        s.w.first += s.v.first;
        s.v = city_weak_32(chunk, s.v.first, s.v.second);
    }
    uint64_t x = city_mix(s.x, s.v.first), y = city_mix(s.y, s.w.first);
    return (Pair){city_mix(x + s.v.second, s.w.second) + y, city_mix(x + s.w.second, y + s.v.second)};
}

UInt128 city_hash128(Str bytes) {
    const char *start = bytes.data;
    size_t size = bytes.size;
    Pair hash = size >= 16  ? city128_seeded(start + 16, size - 16, load64(start) ^ K3, load64(start + 8))
                : size >= 8 ? city128_seeded(start, 0, load64(start) ^ size * K0, load64(start + size - 8) ^ K1)
                            : city128_seeded(start, size, K0, K1);
    return (UInt128)hash.second << 64 | hash.first;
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
