/* Shewchuk's expansions: the rounding error of each addition is itself a double, and is kept. */
#include "engine/views/exact_sum.h"

#include <math.h>

/* Values from here up are summed apart and scaled down, which is exact for them, so that no partial overflows. */
static const double huge = 0x1p900, huge_scale = 0x1p128;

typedef struct Extremes {
    Partials scaled;
    int64_t infinities[2], nans; /* Positive, then negative. */
} Extremes;

static void add_partial(Partials *partials, Arena *arena, double value) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < partials->count; i++) {
        double other = partials->items[i], sum = value + other, taken = sum - value;
        double error = (value - (sum - taken)) + (other - taken);
        if (error != 0) partials->items[kept++] = error;
        value = sum;
    }
    if (kept == partials->capacity) {
        partials->capacity = MAX(2 * kept, 2);
        partials->items =
            arena_resize(arena, partials->items, kept * sizeof(double), partials->capacity * sizeof(double));
    }
    partials->items[kept] = value;
    partials->count = kept + (value != 0);
}

void exact_sum_add(ExactSum *sum, Arena *arena, double value, int sign) {
    if (LIKELY(fabs(value) < huge)) {
        add_partial(&sum->ordinary, arena, sign * value);
        return;
    }
    if (!sum->extremes) sum->extremes = ARENA_NEW(arena, Extremes);
    if (isnan(value))
        sum->extremes->nans += sign;
    else if (isinf(value))
        sum->extremes->infinities[value < 0] += sign;
    else
        add_partial(&sum->extremes->scaled, arena, sign * value / huge_scale);
}

static double round_partials(const Partials *partials) {
    double total = 0, error = 0;
    uint32_t rest = partials->count;
    while (rest && error == 0) {
        double next = partials->items[--rest], sum = total + next;
        error = next - (sum - total);
        total = sum;
    }
    /* What looked like a tie is none if more lies beyond it. */
    bool leans_on = rest && (error < 0) == (partials->items[rest - 1] < 0);
    return leans_on && (total + 2 * error) - total == 2 * error ? total + 2 * error : total;
}

double exact_sum_value(const ExactSum *sum) {
    const Extremes *extremes = sum->extremes;
    double total = round_partials(&sum->ordinary);
    if (!extremes) return total;
    if (extremes->nans || (extremes->infinities[0] && extremes->infinities[1])) return NAN;
    if (extremes->infinities[0] || extremes->infinities[1]) return extremes->infinities[0] ? INFINITY : -INFINITY;
    return total + round_partials(&extremes->scaled) * huge_scale;
}
