#include "engine/json/merge_patch.h"

#include "engine/base/vec.h"
#include "engine/json/scanner.h"

#include <stdlib.h>

typedef struct Member {
    Str key, value; /* As written. */
    Str name;       /* The key unescaped. */
    bool is_used;
} Member;

typedef struct Patch {
    VEC(Member) members;
    Member **by_name; /* Of members with the same name, the last comes first. */
    Arena *names;     /* For keys with escapes. */
} Patch;

static void patch_release(Patch *patch) {
    vec_release(&patch->members);
    memory_free((void *)patch->by_name);
    arena_release(&patch->names);
}

static int compare_members(const void *a, const void *b) {
    const Member *first = *(Member *const *)a, *second = *(Member *const *)b;
    int order = str_compare(first->name, second->name);
    return order ? order : (first < second) - (first > second);
}

static Patch read_patch(Str object, Buffer *scratch) {
    Patch patch = {0};
    for (JsonItems items = json_items(object); json_next(&items);) {
        Str name = json_string(items.key, scratch);
        if (name.data == scratch->data && !patch.names) patch.names = arena_new();
        if (name.data == scratch->data) name.data = arena_text(patch.names, name);
        VEC_PUSH(&patch.members, (Member){items.key, items.value, name});
    }
    patch.by_name = NEW_ARRAY(Member *, patch.members.count);
    for (size_t i = 0; i < patch.members.count; i++) patch.by_name[i] = &patch.members.items[i];
    qsort((void *)patch.by_name, patch.members.count, sizeof *patch.by_name, compare_members);
    return patch;
}

static Member *find_member(const Patch *patch, Str name) {
    size_t low = 0, high = patch->members.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (str_compare(patch->by_name[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < patch->members.count && str_equal(patch->by_name[low]->name, name) ? patch->by_name[low] : NULL;
}

/* Appends a member of the result, followed by a comma, unless the patch removes it. */
static void append_member(Buffer *out, Str key, Str value, Member *change) {
    if (change && (change->is_used || json_kind(change->value) == JSON_NULL)) return;
    buffer_append_str(out, key);
    buffer_append_char(out, ':');
    if (change) {
        json_merge_patch(out, value, change->value);
        change->is_used = true;
    } else {
        buffer_append_str(out, value);
    }
    buffer_append_char(out, ',');
}

void json_merge_patch(Buffer *out, Str target, Str patch) {
    if (json_kind(patch) != JSON_OBJECT) {
        buffer_append_str(out, patch);
        return;
    }
    AUTO(buffer) Buffer scratch = {0};
    AUTO(patch) Patch changes = read_patch(patch, &scratch);
    buffer_append_char(out, '{');
    if (target.size && json_kind(target) == JSON_OBJECT)
        for (JsonItems items = json_items(target); json_next(&items);)
            append_member(out, items.key, items.value, find_member(&changes, json_string(items.key, &scratch)));
    VEC_EACH (member, &changes.members) append_member(out, member->key, STR(""), find_member(&changes, member->name));
    out->size -= out->data[out->size - 1] == ',';
    buffer_append_char(out, '}');
}
