#include "sinks/parts/float_codec.h"

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                       1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
enum {
    AS_BITS = COUNT_OF(powers_of_ten),
    SAMPLES = 32,
    DIGIT_COST_BITS = 3,  /* What each further digit adds to every value. */
    PATCH_COST_BITS = 16, /* Besides the value itself. */
    PATCH_SHARE = 4,      /* At most one value in this many is patched. */
};

/* Adding 1.5 * 2^52 rounds a double to an integer and leaves it in the low bits. Unlike a cast, that vectorises and is
 * defined for every input. It holds for integers below 2^51. */
#define ROUNDER 0x1.8p52
#define SCALED_LIMIT (UINT64_C(1) << 51)

typedef union DoubleBits {
    double value;
    uint64_t bits;
} DoubleBits;

typedef union FloatBits {
    float value;
    uint32_t bits;
} FloatBits;

TEMPLATE uint64_t bits_at(const void *values, size_t width, size_t index) {
    return width == sizeof(float) ? ((const uint32_t *)values)[index] : ((const uint64_t *)values)[index];
}

TEMPLATE uint64_t scale_up(uint64_t bits, size_t width, double power) {
    double value =
        width == sizeof(float) ? (FloatBits){.bits = (uint32_t)bits}.value : (DoubleBits){.bits = bits}.value;
    return (DoubleBits){value * power + ROUNDER}.bits - (DoubleBits){ROUNDER}.bits;
}

TEMPLATE uint64_t scale_down(uint64_t scaled, size_t width, double power) {
    double value = ((DoubleBits){.bits = scaled + (DoubleBits){ROUNDER}.bits}.value - ROUNDER) / power;
    return width == sizeof(float) ? (FloatBits){(float)value}.bits : (DoubleBits){value}.bits;
}

TEMPLATE bool comes_back(uint64_t bits, uint64_t scaled, size_t width, double power) {
    return (scaled + SCALED_LIMIT < 2 * SCALED_LIMIT) & (scale_down(scaled, width, power) == bits);
}

static size_t choose_digits(const void *values, size_t count, size_t width) {
    size_t samples = MIN(count, SAMPLES), best = AS_BITS, best_cost = samples * 8 * width * 3 / 4;
    for (size_t digits = 0; digits < AS_BITS && samples * digits * DIGIT_COST_BITS < best_cost; digits++) {
        size_t cost = samples * digits * DIGIT_COST_BITS;
        for (size_t i = 0; i < samples; i++) {
            uint64_t bits = bits_at(values, width, i * count / samples);
            double power = powers_of_ten[digits];
            if (!comes_back(bits, scale_up(bits, width, power), width, power)) cost += 8 * width + PATCH_COST_BITS;
        }
        if (cost >= best_cost) continue;
        best = digits;
        best_cost = cost;
    }
    return best;
}

TEMPLATE size_t scale_each(const void *values, size_t count, size_t width, double power, uint64_t *restrict scaled) {
    size_t exact = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = bits_at(values, width, i);
        scaled[i] = scale_up(bits, width, power);
        exact += comes_back(bits, scaled[i], width, power);
    }
    return count - exact;
}

/* Returns how many values do not come back. */
KERNEL size_t scale_all(const void *values, size_t count, size_t width, double power, uint64_t *scaled) {
    if (width == sizeof(float)) return scale_each(values, count, sizeof(float), power, scaled);
    return scale_each(values, count, sizeof(double), power, scaled);
}

/* Each inexact value becomes a patch, and a neighbour takes its place so that the list's range does not grow. */
static void extract_patches(const void *values, size_t count, size_t width, double power, uint64_t *scaled,
                            Patches *patches) {
    size_t exact = 0;
    while (!comes_back(bits_at(values, width, exact), scaled[exact], width, power)) exact++;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = bits_at(values, width, i);
        if (comes_back(bits, scaled[i], width, power)) {
            exact = i;
            continue;
        }
        patches_add(patches, i, bits);
        scaled[i] = scaled[exact];
    }
}

void floats_encode(const void *values, size_t count, size_t width, Buffer *out) {
    AUTO(memory) uint64_t *integers = NEW_ARRAY(uint64_t, count);
    size_t digits = choose_digits(values, count, width);
    size_t inexact = digits == AS_BITS ? count : scale_all(values, count, width, powers_of_ten[digits], integers);
    if (digits == AS_BITS || inexact > count / PATCH_SHARE) {
        for (size_t i = 0; i < count; i++) integers[i] = bits_at(values, width, i);
        buffer_append_varint(out, AS_BITS);
        integers_encode(integers, count, out);
        return;
    }
    AUTO(patches) Patches patches = {0};
    if (inexact) extract_patches(values, count, width, powers_of_ten[digits], integers, &patches);
    buffer_append_varint(out, digits);
    integers_encode(integers, count, out);
    patches_encode(&patches, out);
}

KERNEL void restore_doubles(uint64_t *values, size_t count, double power) {
    for (size_t i = 0; i < count; i++) values[i] = scale_down(values[i], sizeof(double), power);
}

KERNEL void restore_floats(const uint64_t *scaled, size_t count, double power, uint32_t *restrict out) {
    for (size_t i = 0; i < count; i++) out[i] = (uint32_t)scale_down(scaled[i], sizeof(float), power);
}

bool floats_decode(Reader *in, size_t count, const Selection *rows, size_t width, void *out) {
    uint64_t digits = reader_varint(in);
    if (digits >= AS_BITS) return digits == AS_BITS && integers_decode(in, count, rows, width, out);
    size_t wanted = selected_count(rows, count);
    if (width == sizeof(double)) {
        TRY(integers_decode(in, count, rows, width, out));
        restore_doubles(out, wanted, powers_of_ten[digits]);
    } else {
        AUTO(memory) uint64_t *scaled = NEW_ARRAY(uint64_t, wanted);
        TRY(integers_decode(in, count, rows, sizeof *scaled, scaled));
        restore_floats(scaled, wanted, powers_of_ten[digits], out);
    }
    return patches_decode(in, count, rows, width, out);
}
