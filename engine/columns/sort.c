/* Sorting without comparing.
 *
 * The keys are read as a row of digits, each an integer with the order of the values behind it: a number, a NULL flag,
 * a dictionary rank, seven bytes of a string. Within the rows at hand a digit needs only the bits of its range, so
 * several fit one word together with the row's place:
 *
 *     | time - least time | user - least user | place |
 *
 * Those words are radix-sorted. Rows that tie on all that fitted form a smaller job, which starts where this one
 * stopped. Arrays alone are sorted by comparison. */
#include "engine/columns/sort.h"

#include "engine/columns/compare.h"

#include <math.h>
#include <stdlib.h>

typedef enum DigitKind { DIGIT_NULL, DIGIT_INTEGER, DIGIT_FLOAT, DIGIT_RANK, DIGIT_STRING, DIGIT_COMPARED } DigitKind;

typedef struct Digit {
    DigitKind kind;
    SortKey key;
    size_t word;           /* Which half of a 16-byte integer. */
    const uint32_t *ranks; /* Of a dictionary's values. */
} Digit;

typedef struct Job {
    size_t begin, count;
    size_t digit, string_offset;
} Job;

typedef struct Sorter {
    Arena *arena;
    VEC(Digit) digits;
    VEC(Job) jobs;
    uint32_t *rows;
    uint64_t *words, *scratch;
} Sorter;

enum { STRING_DIGIT_BYTES = 7, RADIX_BITS_MAX = 11, FEW_ROWS = 32, NEAR_JOBS = 4, FAR_JOBS = 8 };

static unsigned bits_for(uint64_t greatest) { return greatest ? 64 - (unsigned)__builtin_clzll(greatest) : 0; }

/* 0 for a value, 1 for NaN, 2 for NULL. */
static int oddness(const Column *column, size_t row) {
    column = column_resolve(column, &row);
    return column_is_null(column, row) ? 2 : type_is_float(column->type) && isnan(column_float(column, row));
}

static int compare_key(SortKey key, size_t row, const Column *other, size_t other_row) {
    if (key.column->type->layout == LAYOUT_TUPLE) {
        const Column *tuple = column_resolve(key.column, &row), *other_tuple = column_resolve(other, &other_row);
        int order = 0;
        for (size_t i = 0; !order && i < tuple->type->child_count; i++) {
            key.column = tuple->children[i];
            order = compare_key(key, row, other_tuple->children[i], other_row);
        }
        return order;
    }
    int order = column_compare(key.column, row, other, other_row);
    if (!order || (!key.descending && !key.nulls_first)) return order;
    bool is_odd = oddness(key.column, row) || oddness(other, other_row);
    return (is_odd ? key.nulls_first : key.descending) ? -order : order;
}

int sort_compare(const SortKey *a, size_t a_row, const SortKey *b, size_t b_row, size_t key_count) {
    int order = 0;
    for (size_t i = 0; !order && i < key_count; i++) order = compare_key(a[i], a_row, b[i].column, b_row);
    return order;
}

static const uint32_t *rank_values(Arena *arena, SortKey key) {
    key.column = key.column->values;
    AUTO(selection) Selection order = sort_rows(&key, 1, key.column->rows);
    uint32_t *ranks = ARENA_ARRAY(arena, uint32_t, order.count);
    for (size_t i = 1; i < order.count; i++) {
        bool differs = column_compare(key.column, order.rows[i - 1], key.column, order.rows[i]) != 0;
        ranks[order.rows[i]] = ranks[order.rows[i - 1]] + differs;
    }
    return ranks;
}

static DigitKind digit_kind_of(const Type *type) {
    return type->layout >= LAYOUT_ARRAY    ? DIGIT_COMPARED
           : type->layout == LAYOUT_STRING ? DIGIT_STRING
           : type->layout == LAYOUT_FLOAT  ? DIGIT_FLOAT
                                           : DIGIT_INTEGER;
}

static void add_digits(Sorter *sorter, SortKey key) {
    const Column *column = key.column;
    Digit digit = {.key = key};
    if (column->form == FORM_CONSTANT) return;
    if (column->form == FORM_DICTIONARY && column->values->rows > column->rows) {
        key.column = column_give_to_arena(column_flatten(column), sorter->arena);
        add_digits(sorter, key);
        return;
    }
    if (column->nulls) ARENA_PUSH(sorter->arena, &sorter->digits, digit);
    if (column->form == FORM_DICTIONARY) {
        digit.kind = DIGIT_RANK;
        digit.ranks = rank_values(sorter->arena, key);
    } else if (column->type->layout == LAYOUT_TUPLE) {
        for (size_t i = 0; i < column->type->child_count; i++) {
            key.column = column->children[i];
            add_digits(sorter, key);
        }
        return;
    } else {
        digit.kind = digit_kind_of(column->type);
        if (column->type->width == sizeof(Int128))
            ARENA_PUSH(sorter->arena, &sorter->digits, (Digit){.kind = DIGIT_INTEGER, .key = key, .word = 1});
    }
    ARENA_PUSH(sorter->arena, &sorter->digits, digit);
}

TEMPLATE void read_width(const char *data, size_t stride, size_t width, uint64_t flip, const uint32_t *rows,
                         size_t count, uint64_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        memcpy(&value, data + rows[i] * stride, width);
        out[i] = value ^ flip;
    }
}

static void read_integers(const Digit *digit, const uint32_t *rows, size_t count, uint64_t *out) {
    const Column *column = digit->key.column;
    size_t width = column->type->width;
    bool has_sign = column->type->layout == LAYOUT_SIGNED && (width < sizeof(Int128) || digit->word);
    uint64_t flip = (has_sign ? 1ULL << (8 * MIN(width, 8) - 1) : 0) ^ (digit->key.descending ? UINT64_MAX : 0);
    const char *data = (const char *)column->data + digit->word * sizeof(uint64_t);
    switch (width) {
    case 1: read_width(data, 1, 1, flip, rows, count, out); break;
    case 2: read_width(data, 2, 2, flip, rows, count, out); break;
    case 4: read_width(data, 4, 4, flip, rows, count, out); break;
    default: read_width(data, width, 8, flip, rows, count, out);
    }
}

TEMPLATE uint64_t float_digit(SortKey key, double value) {
    if (isnan(value)) return key.nulls_first ? 0 : UINT64_MAX;
    value = (key.descending ? -value : value) + 0.0;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | 1ULL << 63);
}

static void read_floats(SortKey key, const uint32_t *rows, size_t count, uint64_t *restrict out) {
    const void *data = key.column->data;
    if (key.column->type->width == sizeof(float))
        for (size_t i = 0; i < count; i++) out[i] = float_digit(key, ((const float *)data)[rows[i]]);
    else
        for (size_t i = 0; i < count; i++) out[i] = float_digit(key, ((const double *)data)[rows[i]]);
}

/* Seven bytes and then how many are left, up to 8. Returns whether any string goes on. */
static bool read_strings(SortKey key, size_t offset, const uint32_t *rows, size_t count, uint64_t *out) {
    enum { LENGTH_BITS = 4 };
    const uint64_t *offsets = key.column->offsets;
    const char *data = key.column->data;
    bool goes_on = false;
    /* In two passes, so that no read of memory waits for another. */
    for (size_t i = 0; i < count; i++) {
        uint64_t end = offsets[rows[i] + 1], begin = MIN(offsets[rows[i]] + offset, end);
        out[i] = begin << LENGTH_BITS | MIN(end - begin, STRING_DIGIT_BYTES + 1);
    }
    for (size_t i = 0; i < count; i++) {
        size_t left = out[i] & ((1 << LENGTH_BITS) - 1);
        uint64_t bytes;
        memcpy(&bytes, data + (out[i] >> LENGTH_BITS), sizeof bytes);
        bytes &= (1ULL << 8 * MIN(left, STRING_DIGIT_BYTES)) - 1;
        out[i] = (__builtin_bswap64(bytes) | left) ^ (key.descending ? UINT64_MAX : 0);
        goes_on |= left > STRING_DIGIT_BYTES;
    }
    return goes_on;
}

/* Returns whether the digit has more to it, at the next string offset. */
static bool read_digit(const Digit *digit, size_t string_offset, const uint32_t *rows, size_t count, uint64_t *out) {
    const Column *column = digit->key.column;
    bool goes_on = false;
    switch (digit->kind) {
    case DIGIT_NULL:
        for (size_t i = 0; i < count; i++) out[i] = column->nulls[rows[i]] ^ digit->key.nulls_first;
        return false;
    case DIGIT_RANK:
        for (size_t i = 0; i < count; i++) out[i] = digit->ranks[column->codes[rows[i]]];
        break;
    case DIGIT_FLOAT: read_floats(digit->key, rows, count, out); break;
    case DIGIT_INTEGER: read_integers(digit, rows, count, out); break;
    case DIGIT_STRING: goes_on = read_strings(digit->key, string_offset, rows, count, out); break;
    case DIGIT_COMPARED: UNREACHABLE();
    }
    for (size_t i = 0; column->nulls && i < count; i++) out[i] = column->nulls[rows[i]] ? 0 : out[i];
    return goes_on;
}

/* Shifts as much of the digits into the words as `free_bits` allows. Returns the bits that all of it needs. */
KERNEL unsigned pack_digit(uint64_t *restrict words, const uint64_t *restrict digits, size_t count,
                           unsigned free_bits) {
    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, digits[i]);
        greatest = MAX(greatest, digits[i]);
    }
    unsigned needed = bits_for(greatest - least), taken = MIN(needed, free_bits);
    for (size_t i = 0; taken && i < count; i++) words[i] = words[i] << taken | (digits[i] - least) >> (needed - taken);
    return needed;
}

/* Shifts the job's digits into the words, and moves the job past what they hold in full. Returns the bits used. */
static unsigned pack_words(Sorter *sorter, Job *job, uint64_t *words, unsigned budget_bits) {
    unsigned free_bits = budget_bits;
    while (free_bits && job->digit < sorter->digits.count && sorter->digits.items[job->digit].kind != DIGIT_COMPARED) {
        const Digit *digit = &sorter->digits.items[job->digit];
        bool goes_on = read_digit(digit, job->string_offset, sorter->rows + job->begin, job->count, sorter->scratch);
        unsigned needed = pack_digit(words, sorter->scratch, job->count, free_bits);
        if (needed > free_bits) return budget_bits;
        free_bits -= needed;
        job->string_offset = goes_on ? job->string_offset + STRING_DIGIT_BYTES : 0;
        job->digit += !goes_on;
    }
    return budget_bits - free_bits;
}

/* Adds each word's place, and says whether they are in order already. */
KERNEL bool add_places(uint64_t *words, size_t count, unsigned place_bits) {
    uint64_t descents = 0;
    for (size_t i = 1; i < count; i++) descents += words[i - 1] > words[i];
    for (size_t i = 0; i < count; i++) words[i] = words[i] << place_bits | i;
    return !descents;
}

/* The words differ, so each one's place is the number of smaller ones: no branch to mispredict. */
KERNEL void sort_few(const uint64_t *restrict words, size_t count, uint64_t *restrict sorted) {
    for (size_t i = 0; i < count; i++) {
        size_t smaller = 0;
        for (size_t j = 0; j < count; j++) smaller += words[j] < words[i];
        sorted[smaller] = words[i];
    }
}

static void radix_pass(const uint64_t *restrict from, size_t count, unsigned shift, unsigned bits,
                       uint64_t *restrict to) {
    uint32_t starts[1 << RADIX_BITS_MAX];
    size_t mask = ((size_t)1 << bits) - 1;
    memset(starts, 0, (mask + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) starts[from[i] >> shift & mask]++;
    for (uint32_t bucket = 0, start = 0; bucket <= mask; bucket++) {
        uint32_t size = starts[bucket];
        starts[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++) to[starts[from[i] >> shift & mask]++] = from[i];
}

static void swap_words(Sorter *sorter) {
    uint64_t *sorted = sorter->scratch;
    sorter->scratch = sorter->words;
    sorter->words = sorted;
}

static void sort_words(Sorter *sorter, size_t count, unsigned place_bits, unsigned key_bits) {
    if (count <= FEW_ROWS) {
        sort_few(sorter->words, count, sorter->scratch);
        swap_words(sorter);
        return;
    }
    unsigned widest = MIN(place_bits, (unsigned)RADIX_BITS_MAX);
    for (unsigned passes = (key_bits + widest - 1) / widest, done = 0; passes; passes--) {
        unsigned bits = (key_bits - done) / passes;
        radix_pass(sorter->words, count, place_bits + done, bits, sorter->scratch);
        swap_words(sorter);
        done += bits;
    }
}

static void queue_ties(Sorter *sorter, Job job, unsigned place_bits) {
    const uint64_t *words = sorter->words;
    for (size_t begin = 0, end; begin < job.count; begin = end) {
        for (end = begin + 1; end < job.count && !((words[begin] ^ words[end]) >> place_bits);) end++;
        if (end - begin > 1)
            ARENA_PUSH(sorter->arena, &sorter->jobs,
                       (Job){job.begin + begin, end - begin, job.digit, job.string_offset});
    }
}

static void sort_by_digits(Sorter *sorter, Job job) {
    enum { BITS_THAT_MAKE_TIES_RARE = 16 };
    unsigned place_bits = bits_for(job.count - 1), budget_bits = 64 - place_bits;
    if (job.count > FEW_ROWS) budget_bits = MIN(budget_bits, place_bits + BITS_THAT_MAKE_TIES_RARE);
    memset(sorter->words, 0, job.count * sizeof(uint64_t));
    unsigned key_bits = pack_words(sorter, &job, sorter->words, budget_bits);
    if (!add_places(sorter->words, job.count, place_bits)) {
        sort_words(sorter, job.count, place_bits, key_bits);
        uint32_t *rows = sorter->rows + job.begin, *before = memcpy(sorter->scratch, rows, job.count * sizeof *rows);
        const uint64_t *words = sorter->words, place_mask = (1ULL << place_bits) - 1;
        for (size_t i = 0; i < job.count; i++) rows[i] = before[words[i] & place_mask];
    }
    if (job.digit < sorter->digits.count) queue_ties(sorter, job, place_bits);
}

static int compare_rows(const void *a, const void *b, void *context) {
    const SortKey *key = context;
    uint32_t a_row = *(const uint32_t *)a, b_row = *(const uint32_t *)b;
    int order = compare_key(*key, a_row, key->column, b_row);
    return order ? order : (a_row > b_row) - (a_row < b_row);
}

static void sort_by_comparing(Sorter *sorter, Job job) {
    SortKey *key = &sorter->digits.items[job.digit++].key;
    uint32_t *rows = sorter->rows + job.begin;
    qsort_r(rows, job.count, sizeof *rows, compare_rows, key);
    if (job.digit == sorter->digits.count) return;
    sorter->words[0] = 0;
    for (size_t i = 1; i < job.count; i++)
        sorter->words[i] = sorter->words[i - 1] + (column_compare(key->column, rows[i - 1], key->column, rows[i]) != 0);
    queue_ties(sorter, job, 0);
}

/* Most jobs have two or three rows, whose strings would miss the cache one after another. So the offsets of a later
 * job are asked for, and the bytes of a nearer one. */
static void prefetch_strings(const Sorter *sorter, size_t jobs_ahead, bool are_bytes_wanted) {
    if (sorter->jobs.count < jobs_ahead) return;
    const Job *job = &sorter->jobs.items[sorter->jobs.count - jobs_ahead];
    const Digit *digit = &sorter->digits.items[job->digit];
    if (digit->kind != DIGIT_STRING) return;
    const Column *column = digit->key.column;
    for (size_t i = 0; i < MIN(job->count, (size_t)FEW_ROWS); i++) {
        const uint64_t *offset = &column->offsets[sorter->rows[job->begin + i]];
        __builtin_prefetch(are_bytes_wanted ? (const char *)column->data + *offset + job->string_offset
                                            : (void *)offset);
    }
}

enum { STRIP_RUN_BITS = 10, STRIP_RUNS = 1 << STRIP_RUN_BITS };

/* No word is further than `reach` from its place, so that is found by counting the neighbours that it must pass. There
 * are `reach` more words at each end, which nothing passes. */
KERNEL void find_places(const int64_t *restrict words, size_t count, size_t reach, uint64_t *restrict places) {
    for (size_t i = 0; i < count; i++) places[i] = i;
    for (size_t distance = 1; distance <= reach; distance++) {
        const int64_t *before = words - distance, *after = words + distance;
        for (size_t i = 0; i < count; i++) places[i] += (uint64_t)(words[i] > after[i]) - (before[i] > words[i]);
    }
}

/* Sorts many short runs at once, with the run's number as the leading digit: their lengths then cause no branches. */
static void sort_short_runs(Sorter *sorter, const uint64_t *offsets, size_t run_count, size_t longest) {
    Job job = {offsets[0], offsets[run_count] - offsets[0]};
    uint64_t room[FEW_ROWS + STRIP_ROWS + FEW_ROWS], *words = room + FEW_ROWS, *places = sorter->scratch;
    memset(room, 0, (FEW_ROWS + job.count) * sizeof *room);
    for (size_t run = 0; run < run_count; run++) words[offsets[run] - job.begin] = run;
    for (uint64_t i = 0, run = 0; i < job.count; i++) words[i] = run = MAX(run, words[i]);
    pack_words(sorter, &job, words, 63 - STRIP_RUN_BITS);
    for (size_t i = 0; i < FEW_ROWS; i++) words[job.count + i] = INT64_MAX;
    find_places((const int64_t *)words, job.count, longest - 1, places);
    uint32_t *rows = sorter->rows + job.begin;
    for (size_t i = 0; i < job.count; i++) rows[places[i]] = (uint32_t)(job.begin + i);
    if (job.digit == sorter->digits.count) return;
    for (size_t i = 0; i < job.count; i++) sorter->words[places[i]] = words[i];
    queue_ties(sorter, job, 0);
}

static void start_runs(Sorter *sorter, const uint64_t *offsets, size_t run_count) {
    for (size_t first = 0, end; first < run_count; first = end) {
        size_t longest = 0;
        for (end = first; end < MIN(run_count, first + STRIP_RUNS); end++) {
            size_t length = offsets[end + 1] - offsets[end];
            if (length > FEW_ROWS || offsets[end + 1] - offsets[first] > STRIP_ROWS) break;
            longest = MAX(longest, length);
        }
        if (end > first + 1) {
            if (longest > 1) sort_short_runs(sorter, offsets + first, end - first, longest);
            continue;
        }
        end = first + 1;
        Job job = {offsets[first], offsets[end] - offsets[first]};
        if (job.count > 1) ARENA_PUSH(sorter->arena, &sorter->jobs, job);
    }
}

Selection sort_rows(const SortKey *keys, size_t key_count, size_t rows) {
    return sort_runs(keys, key_count, (uint64_t[]){0, rows}, 1);
}

Selection sort_runs(const SortKey *keys, size_t key_count, const uint64_t *offsets, size_t run_count) {
    size_t rows = offsets[run_count];
    ASSERT(rows <= UINT32_MAX);
    Selection order = {NEW_ARRAY(uint32_t, rows), rows};
    for (size_t row = 0; row < rows; row++) order.rows[row] = (uint32_t)row;
    if (rows < 2) return order;
    AUTO(arena) Arena *arena = arena_new();
    AUTO(memory) uint64_t *words = NEW_ARRAY(uint64_t, rows);
    AUTO(memory) uint64_t *scratch = NEW_ARRAY(uint64_t, rows);
    Sorter sorter = {.arena = arena, .rows = order.rows, .words = words, .scratch = scratch};
    for (size_t i = 0; i < key_count; i++) add_digits(&sorter, keys[i]);
    if (sorter.digits.count) start_runs(&sorter, offsets, run_count);
    while (sorter.jobs.count) {
        Job job = sorter.jobs.items[--sorter.jobs.count];
        prefetch_strings(&sorter, FAR_JOBS, false);
        prefetch_strings(&sorter, NEAR_JOBS, true);
        if (sorter.digits.items[job.digit].kind == DIGIT_COMPARED)
            sort_by_comparing(&sorter, job);
        else
            sort_by_digits(&sorter, job);
    }
    return order;
}

KERNEL void flag_not_above(const uint64_t *restrict digits, size_t count, uint64_t bound, uint8_t *restrict flags) {
    for (size_t i = 0; i < count; i++) flags[i] = digits[i] <= bound;
}

/* Goes by the first digit alone. NULLs always pass. */
static void screen_flat(SortKey key, const Column *cutoff, uint32_t cutoff_row, uint8_t *restrict passes) {
    const Column *column = key.column;
    Digit digit = {digit_kind_of(column->type), key, .word = column->type->width == sizeof(Int128)};
    if (digit.kind == DIGIT_COMPARED || column_is_null(cutoff, cutoff_row)) {
        memset(passes, 1, column->rows);
        return;
    }
    uint64_t bound, digits[STRIP_ROWS];
    uint32_t rows[STRIP_ROWS];
    read_digit(&(Digit){digit.kind, {cutoff, key.descending, key.nulls_first}, digit.word}, 0, &cutoff_row, 1, &bound);
    for (size_t begin = 0; begin < column->rows; begin += STRIP_ROWS) {
        size_t count = MIN((size_t)STRIP_ROWS, column->rows - begin);
        for (uint32_t i = 0; i < STRIP_ROWS; i++) rows[i] = (uint32_t)begin + i;
        read_digit(&digit, 0, rows, count, digits);
        flag_not_above(digits, count, bound, passes + begin);
    }
}

Selection sort_screen(SortKey key, const Column *cutoff, size_t cutoff_row) {
    const Column *column = key.column;
    bool on_values = column->form == FORM_DICTIONARY && column->values->rows < column->rows;
    AUTO(column) Column *flat = column_flatten(on_values ? column->values : column);
    AUTO(column) Column *passes = column_new_fixed(type_of(TYPE_UINT8), flat->rows);
    cutoff = column_resolve(cutoff, &cutoff_row);
    key.column = flat;
    screen_flat(key, cutoff, (uint32_t)cutoff_row, passes->data);
    AUTO(column) Column *by_row =
        on_values ? column_gather(passes, column->codes, column->rows) : column_retain(passes);
    return selection_of_nonzero(by_row->data, by_row->rows);
}
