#include "engine/aggregates/id_set.h"

#include "engine/aggregates/id_run.h"

struct IdRuns {
    size_t size, capacity; /* Of `bytes`. */
    size_t largest_count;  /* Ids in the largest run. */
    char bytes[];
};

enum {
    /* A set is united once its pieces take this much for each id of its largest run, which amortises the work. */
    SLACK_BYTES_PER_ID = 16,
    /* Below these sizes it is left alone. The generous one holds while the arena as a whole is small. */
    GENEROUS_SLACK_BYTES = 2 << 20,
    TIGHT_SLACK_BYTES = 512,
    SMALL_ARENA_BYTES = 32 << 20,
    LOOSE_COUNT_MAX = 1 << 28,
    FIRST_CAPACITY = 4,
    FAST_GROWTH_CAPACITY = 256, /* Outgrown small blocks stay in the arena, so pass through few of them. */
    /* A bitmap beats sorting up to this many words for each id. Merely counting its bits is cheaper still. */
    LISTED_WORDS_PER_ID = 2,
    COUNTED_WORDS_PER_ID = 16,
    CACHED_BITMAP_WORDS = 1 << 16,
    MERGED_PIECES_MAX = 8, /* More are sorted afresh. */
};

void id_scratch_release(IdScratch *scratch) {
    buffer_release(&scratch->ids);
    buffer_release(&scratch->spare);
}

static const uint64_t *loose_ids(const IdSet *set) { return set->capacity ? set->loose : &set->only; }
static Str run_bytes(const IdSet *set) { return set->runs ? (Str){set->runs->bytes, set->runs->size} : STR(""); }
size_t id_set_count_at_least(const IdSet *set) { return set->runs ? set->runs->largest_count : 0; }

/* ---- Uniting the pieces ---- */

typedef struct Survey {
    size_t ids, runs; /* Ids are counted with their repeats. */
    IdRange range;
} Survey;

static Survey survey_of(const IdSet *set) {
    Survey survey = {.ids = set->loose_count, .range = ids_range(loose_ids(set), set->loose_count)};
    for (Reader in = {run_bytes(set)}; in.rest.size; survey.runs++) {
        IdRun run = id_run_read(&in);
        survey.ids += run.count;
        survey.range =
            (IdRange){MIN(survey.range.least, run.range.least), MAX(survey.range.greatest, run.range.greatest)};
    }
    return survey;
}

static size_t bitmap_words(const Survey *survey) { return (survey->range.greatest - survey->range.least) / 64 + 1; }

static uint64_t *scratch_words(Buffer *buffer, size_t count) {
    return (uint64_t *)buffer_reserve(buffer, count * sizeof(uint64_t));
}

KERNEL void mark_loose(const uint64_t *ids, size_t count, uint64_t base, uint64_t *bitmap) {
    for (size_t i = 0; i < count; i++) bitmap[(ids[i] - base) / 64] |= UINT64_C(1) << (ids[i] - base) % 64;
}

static const uint64_t *fill_bitmap(const IdSet *set, const Survey *survey, IdScratch *scratch) {
    uint64_t *bitmap = scratch_words(&scratch->spare, bitmap_words(survey));
    memset(bitmap, 0, bitmap_words(survey) * sizeof *bitmap);
    mark_loose(loose_ids(set), set->loose_count, survey->range.least, bitmap);
    for (Reader in = {run_bytes(set)}; in.rest.size;) {
        IdRun run = id_run_read(&in);
        id_run_mark(&run, survey->range.least, bitmap);
    }
    return bitmap;
}

KERNEL size_t count_bits(const uint64_t *bitmap, size_t words) {
    size_t count = 0;
    for (size_t i = 0; i < words; i++) count += (size_t)__builtin_popcountll(bitmap[i]);
    return count;
}

/* Writes four ids at a time, wanted or not, since a branch on each bit would be mispredicted. */
KERNEL void list_bits(const uint64_t *bitmap, size_t words, uint64_t base, uint64_t *ids) {
    enum { STEP = 4 };
    for (size_t i = 0; i < words; i++, base += 64) {
        uint64_t word = bitmap[i], *end = ids + __builtin_popcountll(word);
        do {
            for (size_t j = 0; j < STEP; j++, word &= word - 1)
                *ids++ = base + (uint64_t)__builtin_ctzll(word | UINT64_C(1) << 63);
        } while (word);
        ids = end;
    }
}

typedef struct Piece {
    size_t begin, count;
} Piece;

/* Merges neighbouring rising pieces of `ids`, back and forth with `spare`, until one is left. */
static const uint64_t *merge_pieces(uint64_t *ids, uint64_t *spare, Piece *pieces, size_t piece_count, size_t *count) {
    for (; piece_count > 1; piece_count = (piece_count + 1) / 2) {
        for (size_t i = 0; i < piece_count; i += 2) {
            Piece a = pieces[i], b = i + 1 < piece_count ? pieces[i + 1] : (Piece){0};
            pieces[i / 2] =
                (Piece){a.begin, ids_unite(ids + a.begin, a.count, ids + b.begin, b.count, spare + a.begin)};
        }
        uint64_t *merged = spare;
        spare = ids;
        ids = merged;
    }
    *count = pieces[0].count;
    return ids;
}

static const uint64_t *unite_sparse(const IdSet *set, const Survey *survey, IdScratch *scratch, size_t *count) {
    uint64_t *ids = scratch_words(&scratch->ids, survey->ids), *spare = scratch_words(&scratch->spare, survey->ids);
    Piece pieces[MERGED_PIECES_MAX + 1];
    size_t piece_count = 0, filled = 0, unsorted = 0;
    for (Reader in = {run_bytes(set)}; in.rest.size;) {
        IdRun run = id_run_read(&in);
        id_run_decode(&run, ids + filled);
        filled += run.count;
        /* Of many runs only the first, which an earlier union may have left, is likely to be worth keeping in order. */
        if (piece_count && survey->runs > MERGED_PIECES_MAX) continue;
        pieces[piece_count++] = (Piece){unsorted, run.count};
        unsorted = filled;
    }
    if (unsorted < survey->ids) {
        memcpy(ids + filled, loose_ids(set), set->loose_count * sizeof *ids);
        size_t left = ids_thin_out(ids + unsorted, survey->ids - unsorted, spare);
        ids_sort(ids + unsorted, left, spare);
        pieces[piece_count++] = (Piece){unsorted, ids_drop_repeats(ids + unsorted, left)};
    }
    return merge_pieces(ids, spare, pieces, piece_count, count);
}

static const uint64_t *unite(const IdSet *set, const Survey *survey, IdScratch *scratch, size_t *count) {
    size_t words = bitmap_words(survey);
    if (words > LISTED_WORDS_PER_ID * survey->ids) return unite_sparse(set, survey, scratch, count);
    const uint64_t *bitmap = fill_bitmap(set, survey, scratch);
    *count = count_bits(bitmap, words);
    uint64_t *ids = scratch_words(&scratch->ids, *count);
    list_bits(bitmap, words, survey->range.least, ids);
    return ids;
}

static bool is_trivial(const IdSet *set) { return !set->runs && set->loose_count <= 1; }

const uint64_t *id_set_members(const IdSet *set, IdScratch *scratch, size_t *count) {
    *count = set->loose_count;
    if (is_trivial(set)) return loose_ids(set);
    Survey survey = survey_of(set);
    return unite(set, &survey, scratch, count);
}

size_t id_set_count(const IdSet *set, IdScratch *scratch) {
    if (is_trivial(set)) return set->loose_count;
    Survey survey = survey_of(set);
    size_t count = survey.ids, words = bitmap_words(&survey);
    if (count == id_set_count_at_least(set)) return count;
    if (words <= LISTED_WORDS_PER_ID * count || words <= MIN(COUNTED_WORDS_PER_ID * count, (size_t)CACHED_BITMAP_WORDS))
        return count_bits(fill_bitmap(set, &survey, scratch), words);
    unite_sparse(set, &survey, scratch, &count);
    return count;
}

void id_set_save(const IdSet *set, Buffer *out) {
    Reader in = {run_bytes(set)};
    if (set->runs && !set->loose_count && id_run_read(&in).count && !in.rest.size) {
        buffer_append_str(out, run_bytes(set));
        return;
    }
    AUTO(id_scratch) IdScratch scratch = {0};
    size_t count;
    const uint64_t *ids = id_set_members(set, &scratch, &count);
    id_run_encode(ids, count, out);
}

/* ---- Growing ---- */

static void append_runs(IdSet *set, Arena *arena, Str bytes, size_t largest_count) {
    IdRuns runs = set->runs ? *set->runs : (IdRuns){0};
    if (runs.capacity - runs.size < bytes.size) {
        size_t old_bytes = sizeof runs + runs.capacity;
        runs.capacity = MAX(runs.size + bytes.size, runs.capacity + runs.capacity / 2);
        set->runs = arena_resize(arena, set->runs, old_bytes, sizeof runs + runs.capacity);
    }
    memcpy(set->runs->bytes + runs.size, bytes.data, bytes.size);
    *set->runs = (IdRuns){runs.size + bytes.size, runs.capacity, MAX(runs.largest_count, largest_count)};
}

static void compact_if_bloated(IdSet *set, Arena *arena) {
    size_t bytes = set->loose_count * sizeof(uint64_t) + run_bytes(set).size;
    if (bytes < TIGHT_SLACK_BYTES || (bytes < GENEROUS_SLACK_BYTES && arena_bytes(arena) < SMALL_ARENA_BYTES)) return;
    if (bytes < SLACK_BYTES_PER_ID * id_set_count_at_least(set) && set->loose_count < LOOSE_COUNT_MAX) return;
    AUTO(buffer) Buffer run = {0};
    id_set_save(set, &run);
    set->loose_count = 0;
    if (set->runs) set->runs->size = 0;
    append_runs(set, arena, buffer_str(&run), id_run_read(&(Reader){buffer_str(&run)}).count);
}

static void reserve_loose(IdSet *set, Arena *arena, size_t extra) {
    if (set->loose_count + extra <= set->capacity) return;
    compact_if_bloated(set, arena);
    size_t needed = set->loose_count + extra, old_capacity = set->capacity;
    if (needed <= old_capacity) return;
    size_t grown = old_capacity * (old_capacity < FAST_GROWTH_CAPACITY ? 4 : 2);
    uint64_t only = set->only;
    set->capacity = (uint32_t)MAX(MAX(needed, grown), (size_t)FIRST_CAPACITY);
    set->loose =
        arena_resize(arena, old_capacity ? set->loose : NULL, old_capacity * sizeof only, set->capacity * sizeof only);
    if (!old_capacity) set->loose[0] = only;
}

void id_set_add_to_full(IdSet *set, Arena *arena, uint64_t id) {
    if (!set->capacity && (!set->loose_count || set->only == id)) {
        set->only = id;
        set->loose_count = 1;
        return;
    }
    reserve_loose(set, arena, 1);
    set->loose[set->loose_count++] = id;
}

void id_set_add_many(IdSet *set, Arena *arena, const uint64_t *ids, size_t count) {
    if (count == 1) id_set_add(set, arena, ids[0]);
    if (count <= 1) return;
    reserve_loose(set, arena, count);
    memcpy(set->loose + set->loose_count, ids, count * sizeof *ids);
    set->loose_count += (uint32_t)count;
}

void id_set_merge(IdSet *set, Arena *arena, const IdSet *other) {
    if (other->runs) {
        compact_if_bloated(set, arena);
        append_runs(set, arena, run_bytes(other), other->runs->largest_count);
    }
    id_set_add_many(set, arena, loose_ids(other), other->loose_count);
}

void id_set_clear(IdSet *set, Arena *arena) {
    if (set->capacity) arena_resize(arena, set->loose, set->capacity * sizeof(uint64_t), 0);
    if (set->runs) arena_resize(arena, set->runs, sizeof(IdRuns) + set->runs->capacity, 0);
    *set = (IdSet){0};
}

void id_set_load(IdSet *set, Arena *arena, Reader *in) {
    Str bytes = in->rest;
    IdRun run = id_run_read(in);
    if (in->failed || !run.count) return;
    if (run.count == 1) {
        id_set_add(set, arena, run.range.least);
        return;
    }
    /* The copy is what gets checked, because it has padding. */
    append_runs(set, arena, str_slice(bytes, 0, bytes.size - in->rest.size), run.count);
    run = id_run_read(&(Reader){run_bytes(set)});
    in->failed = !id_run_is_sound(&run);
    if (in->failed) id_set_clear(set, arena);
}
