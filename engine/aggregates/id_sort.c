/* A radix sort that reads only as many of the leading bits as it takes to tell most ids apart, and then sorts the few
 * that still tie. Random 64-bit ids therefore cost no more passes than small ones. */
#include "engine/aggregates/id_sort.h"

#include "engine/base/bitpack.h"

enum { INSERTION_COUNT_MAX = 20, DIGIT_BITS_MAX = 11, PASSES_MAX = 3, SPARE_BITS = 5 };

KERNEL IdRange find_range(const uint64_t *ids, size_t count) {
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, ids[i]);
        greatest = MAX(greatest, ids[i]);
    }
    return (IdRange){least, greatest};
}

IdRange ids_range(const uint64_t *ids, size_t count) { return find_range(ids, count); }

static void sort_by_insertion(uint64_t *ids, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t id = ids[i];
        size_t place = i;
        for (; place && ids[place - 1] > id; place--) ids[place] = ids[place - 1];
        ids[place] = id;
    }
}

/* The key is (id - least) >> shift, which has `passes` digits. */
typedef struct Digits {
    uint64_t least;
    unsigned shift, bits, passes;
} Digits;

static Digits plan_digits(IdRange range, size_t count) {
    unsigned range_bits = bitpack_width(range.greatest - range.least), count_bits = bitpack_width(count);
    unsigned digit_bits = MIN(count_bits + 1, (unsigned)DIGIT_BITS_MAX);
    unsigned wanted_bits = MIN(range_bits, count_bits + SPARE_BITS);
    unsigned passes = MIN((wanted_bits + digit_bits - 1) / digit_bits, (unsigned)PASSES_MAX);
    digit_bits = MIN(digit_bits, (range_bits + passes - 1) / passes);
    return (Digits){range.least, range_bits - MIN(range_bits, passes * digit_bits), digit_bits, passes};
}

TEMPLATE void sort_in_passes(uint64_t *ids, size_t count, uint64_t *scratch, Digits digits, unsigned passes) {
    size_t places[PASSES_MAX][1 << DIGIT_BITS_MAX], mask = bitpack_mask(digits.bits);
    for (unsigned pass = 0; pass < passes; pass++) memset(places[pass], 0, (mask + 1) * sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        uint64_t key = (ids[i] - digits.least) >> digits.shift;
        for (unsigned pass = 0; pass < passes; pass++) places[pass][key >> (pass * digits.bits) & mask]++;
    }
    for (unsigned pass = 0; pass < passes; pass++) {
        size_t *place = places[pass];
        for (size_t digit = 0, before = 0; digit <= mask; digit++) {
            size_t size = place[digit];
            place[digit] = before;
            before += size;
        }
        const uint64_t *from = pass % 2 ? scratch : ids;
        uint64_t *to = pass % 2 ? ids : scratch;
        unsigned shift = digits.shift + pass * digits.bits;
        for (size_t i = 0; i < count; i++) {
            uint64_t id = from[i];
            to[place[(id - digits.least) >> shift & mask]++] = id;
        }
    }
    if (passes % 2) memcpy(ids, scratch, count * sizeof *ids);
}

KERNEL void sort_by_digits(uint64_t *ids, size_t count, uint64_t *scratch, Digits digits) {
    switch (digits.passes) {
    case 1: sort_in_passes(ids, count, scratch, digits, 1); break;
    case 2: sort_in_passes(ids, count, scratch, digits, 2); break;
    default: sort_in_passes(ids, count, scratch, digits, PASSES_MAX);
    }
}

void ids_sort(uint64_t *ids, size_t count, uint64_t *scratch) {
    if (count <= INSERTION_COUNT_MAX) {
        sort_by_insertion(ids, count);
        return;
    }
    IdRange range = find_range(ids, count);
    if (range.least == range.greatest) return;
    Digits digits = plan_digits(range, count);
    sort_by_digits(ids, count, scratch, digits);
    for (size_t i = 1; digits.shift && i < count; i++) {
        if (LIKELY(ids[i - 1] <= ids[i])) continue;
        uint64_t key = (ids[i] - digits.least) >> digits.shift;
        size_t begin = i - 1;
        while (begin && (ids[begin - 1] - digits.least) >> digits.shift == key) begin--;
        while (i < count && (ids[i] - digits.least) >> digits.shift == key) i++;
        ids_sort(ids + begin, i - begin, scratch);
    }
}

size_t ids_drop_repeats(uint64_t *ids, size_t count) {
    if (!count) return 0;
    size_t kept = 1;
    uint64_t previous = ids[0];
    for (size_t i = 1; i < count; i++) {
        uint64_t id = ids[i];
        ids[kept] = id;
        kept += id != previous;
        previous = id;
    }
    return kept;
}

size_t ids_thin_out(uint64_t *ids, size_t count, uint64_t *scratch) {
    enum { SEEN_BITS = 14, SEEN_COUNT = 1 << SEEN_BITS };
    if (count < 2 * SEEN_COUNT) return count;
    uint64_t *seen = scratch;
    for (size_t i = 0; i < SEEN_COUNT; i++) seen[i] = ids[0];
    size_t kept = 1, done = 1;
    for (size_t end = SEEN_COUNT; done < count && kept <= done - done / 4; end += SEEN_COUNT) {
        for (; done < MIN(end, count); done++) {
            uint64_t id = ids[done], *last = &seen[id * 0x9e3779b97f4a7c15ULL >> (64 - SEEN_BITS)];
            ids[kept] = id;
            kept += *last != id;
            *last = id;
        }
    }
    if (kept == done) return count;
    size_t moved = MIN(done - kept, count - done);
    memcpy(ids + kept, ids + count - moved, moved * sizeof *ids);
    return count - (done - kept);
}

size_t ids_unite(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count, uint64_t *out) {
    size_t i = 0, j = 0, count = 0;
    while (i < a_count && j < b_count) {
        uint64_t left = a[i], right = b[j];
        out[count++] = MIN(left, right);
        i += left <= right;
        j += right <= left;
    }
    memcpy(out + count, a + i, (a_count - i) * sizeof *a);
    count += a_count - i;
    memcpy(out + count, b + j, (b_count - j) * sizeof *b);
    return count + b_count - j;
}
