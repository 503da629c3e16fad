#include "engine/segments/names.h"

#include <stdatomic.h>

enum { START_BITS = 40, SLOTS_MIN = 8 };
#define START_MASK ((1ULL << START_BITS) - 1)

typedef _Atomic(uint64_t) Slot;
typedef struct __attribute__((packed)) Entry {
    uint32_t number, size;
    char name[];
} Entry;

Block *block_new(size_t capacity) {
    enum { MAPPED_BYTES_MIN = 4 << 20 }; /* From here on huge pages save most faults and misses of the TLB. */
    Pages pages = {0};
    if (capacity >= MAPPED_BYTES_MIN) pages_reserve(&pages, sizeof(Block) + capacity);
    Block *block = pages.data ? pages.data : memory_alloc(sizeof *block + capacity + PADDING_BYTES);
    *block = (Block){1, capacity, pages.bytes};
    return block;
}

Block *block_share(Block *block) {
    if (block) ref_retain(&block->refs);
    return block;
}

void block_release(Block **block) {
    Block *dying = TAKE(*block);
    if (!dying || !ref_drop(&dying->refs)) return;
    if (dying->mapped_bytes)
        pages_release(&(Pages){(char *)dying, dying->mapped_bytes});
    else
        memory_free(dying);
}

static void *block_reserve(Block **block, size_t used, size_t extra) {
    if (!*block || (*block)->capacity - used < extra) {
        Block *larger = block_new(used + used / 2 + 4 * extra);
        if (*block) memcpy(larger->bytes, (*block)->bytes, used);
        block_release(block);
        *block = larger;
    }
    return (*block)->bytes + used;
}

Names names_share(const Names *names) {
    return (Names){block_share(names->entries), block_share(names->starts), block_share(names->slots),
                   names->entry_bytes, names->count};
}

void names_release(Names *names) {
    block_release(&names->entries);
    block_release(&names->starts);
    block_release(&names->slots);
    *names = (Names){0};
}

static size_t slot_count(const Names *names) { return names->slots ? names->slots->capacity / sizeof(Slot) : 0; }
static Slot *slot_at(const Names *names, uint64_t place) {
    return (Slot *)names->slots->bytes + (place & (slot_count(names) - 1));
}
static const Entry *entry_at(const Names *names, size_t start) { return (Entry *)(names->entries->bytes + start); }
static uint64_t start_of(const Names *names, uint32_t number) { return ((uint64_t *)names->starts->bytes)[number]; }

Str names_get(const Names *names, uint32_t number) {
    const Entry *entry = entry_at(names, start_of(names, number));
    return (Str){entry->name, entry->size};
}

/* The next entry from *place on that has the top of this hash, or NULL. Entries added after a copy are not its own. */
static inline const Entry *next_candidate(const Names *names, uint64_t hash, uint64_t *place) {
    for (uint64_t slot; (slot = atomic_load_explicit(slot_at(names, (*place)++), memory_order_relaxed));)
        if (!((slot ^ hash) >> START_BITS) && (slot & START_MASK) <= names->entry_bytes)
            return entry_at(names, (slot & START_MASK) - 1);
    return NULL;
}

uint32_t names_find_hashed(const Names *names, Str name, uint64_t hash) {
    if (!names->count) return NO_NAME;
    uint64_t place = hash;
    for (const Entry *entry; (entry = next_candidate(names, hash, &place));)
        if (str_equal((Str){entry->name, entry->size}, name)) return entry->number;
    return NO_NAME;
}

void names_prefetch_slot(const Names *names, uint64_t hash) {
    if (names->count) __builtin_prefetch(slot_at(names, hash));
}

void names_prefetch_entry(const Names *names, uint64_t hash) {
    uint64_t place = hash;
    if (names->count) __builtin_prefetch(next_candidate(names, hash, &place));
}

static void fill_slot(Names *names, uint64_t hash, size_t start) {
    uint64_t place = hash;
    while (atomic_load_explicit(slot_at(names, place), memory_order_relaxed)) place++;
    atomic_store_explicit(slot_at(names, place), (hash & ~START_MASK) | (start + 1), memory_order_relaxed);
}

static void grow_slots(Names *names) {
    enum { GROUP = 32 };
    size_t bytes = MAX(2 * slot_count(names), (size_t)SLOTS_MIN) * sizeof(Slot);
    block_release(&names->slots);
    names->slots = block_new(bytes);
    memset(names->slots->bytes, 0, bytes);
    for (uint32_t first = 0; first < names->count; first += GROUP) {
        uint64_t hashes[GROUP];
        uint32_t count = MIN(names->count - first, (uint32_t)GROUP);
        for (uint32_t i = 0; i < count; i++)
            names_prefetch_slot(names, hashes[i] = hash_bytes(names_get(names, first + i)));
        for (uint32_t i = 0; i < count; i++) fill_slot(names, hashes[i], start_of(names, first + i));
    }
}

uint32_t names_add_hashed(Names *names, Str name, uint64_t hash) {
    uint32_t known = names_find_hashed(names, name, hash);
    if (known != NO_NAME) return known;
    if (names->count >= slot_count(names) / 8 * 5) grow_slots(names);
    Entry *entry = block_reserve(&names->entries, names->entry_bytes, sizeof *entry + name.size);
    *entry = (Entry){names->count, (uint32_t)name.size};
    if (name.size) memcpy(entry->name, name.data, name.size);
    *(uint64_t *)block_reserve(&names->starts, names->count * sizeof(uint64_t), sizeof(uint64_t)) = names->entry_bytes;
    fill_slot(names, hash, names->entry_bytes);
    names->entry_bytes += sizeof *entry + name.size;
    return names->count++;
}
