/* Each distinct (group, value) has an entry with its count. For an extreme, a group's entries also form a pairing heap:
 * adding costs one comparison, and entries whose count has fallen to zero are dropped only when they come to the top.
 */
#include "engine/views/multiset.h"

#include "engine/columns/compare.h"
#include "engine/columns/key_table.h"

#include <math.h>

enum { WASTE_TOLERATED = 1 << 16 };

/* Entries are numbered from 1 here, so that 0 is none. */
typedef struct Links {
    uint32_t child, sibling;
    bool is_in_heap;
} Links;

typedef struct Group {
    uint32_t distinct, top;
} Group;

struct Multiset {
    Extreme extreme;
    size_t value_count, live_entries;
    KeyTable *entries;
    VEC(uint64_t) counts;
    VEC(Links) links;
    VEC(Group) groups;
};

Multiset *multiset_new(const Type *const *types, size_t type_count, Extreme extreme) {
    AUTO(vec) VEC(const Type *) key_types = {0};
    VEC_PUSH(&key_types, type_of(TYPE_UINT32));
    for (size_t i = 0; i < type_count; i++) VEC_PUSH(&key_types, types[i]);
    Multiset *set = NEW(Multiset);
    *set = (Multiset){extreme, type_count, .entries = key_table_new(key_types.items, key_types.count)};
    VEC_PUSH(&set->counts, 0);
    VEC_PUSH(&set->links, (Links){0});
    return set;
}

void multiset_release(Multiset **set) {
    Multiset *dying = TAKE(*set);
    if (!dying) return;
    key_table_release(&dying->entries);
    vec_release(&dying->counts);
    vec_release(&dying->links);
    vec_release(&dying->groups);
    memory_free(dying);
}

void multiset_grow(Multiset *set, size_t group_count) {
    while (set->groups.count < group_count) VEC_PUSH(&set->groups, (Group){0});
}

static const Column *entry_values(const Multiset *set) { return key_table_keys(set->entries)->columns[1]; }

/* NaN is the extreme only of a group that has nothing else. */
static bool comes_first(const Multiset *set, uint32_t a, uint32_t b) {
    const Column *values = entry_values(set);
    int order = column_compare(values, a - 1, values, b - 1);
    if (set->extreme == EXTREME_LEAST) return order < 0;
    bool greater_is_nan = type_is_float(values->type) && isnan(column_float(values, (order > 0 ? a : b) - 1));
    return (order > 0) != greater_is_nan;
}

static uint32_t meld(Multiset *set, uint32_t a, uint32_t b) {
    if (!a || !b) return a | b;
    uint32_t top = comes_first(set, a, b) ? a : b, other = a ^ b ^ top;
    set->links.items[other].sibling = set->links.items[top].child;
    set->links.items[top].child = other;
    return top;
}

/* Melds the children in pairs, and then the pairs from the last back. */
static uint32_t pop(Multiset *set, uint32_t top) {
    Links *links = set->links.items;
    uint32_t pairs = 0, melded = 0;
    for (uint32_t next = links[top].child; next;) {
        uint32_t first = next, second = links[first].sibling;
        next = second ? links[second].sibling : 0;
        uint32_t pair = meld(set, first, second);
        links[pair].sibling = pairs;
        pairs = pair;
    }
    for (uint32_t next; pairs; pairs = next) {
        next = links[pairs].sibling;
        melded = meld(set, melded, pairs);
    }
    links[top] = (Links){0};
    return melded;
}

bool multiset_change(Multiset *set, const Column *groups, Column *const *values, int sign, Error *err) {
    AUTO(vec) VEC(Column *) keys = {0};
    VEC_PUSH(&keys, (Column *)groups);
    for (size_t i = 0; i < set->value_count; i++) VEC_PUSH(&keys, values[i]);
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, groups->rows);
    TRY(key_table_insert(set->entries, keys.items, groups->rows, ids, err));
    while (set->counts.count <= key_table_count(set->entries)) {
        VEC_PUSH(&set->counts, 0);
        if (set->extreme) VEC_PUSH(&set->links, (Links){0});
    }
    for (size_t row = 0; row < groups->rows; row++) {
        uint32_t entry = ids[row] + 1;
        uint64_t before = set->counts.items[entry], after = set->counts.items[entry] = before + (uint64_t)sign;
        if (before && after) continue;
        Group *group = &set->groups.items[((const uint32_t *)groups->data)[row]];
        group->distinct += (uint32_t)sign;
        set->live_entries += (size_t)sign;
        if (!set->extreme || set->links.items[entry].is_in_heap) continue;
        set->links.items[entry].is_in_heap = true;
        group->top = meld(set, group->top, entry);
    }
    return true;
}

uint64_t multiset_distinct(const Multiset *set, uint32_t group) { return set->groups.items[group].distinct; }

void multiset_append_extreme(Multiset *set, uint32_t group, Column *out) {
    uint32_t *top = &set->groups.items[group].top;
    while (*top && !set->counts.items[*top]) *top = pop(set, *top);
    ASSERT(*top);
    column_append_row(out, entry_values(set), *top - 1);
}

bool multiset_is_mostly_waste(const Multiset *set) {
    return set->counts.count > 2 * set->live_entries + WASTE_TOLERATED;
}
