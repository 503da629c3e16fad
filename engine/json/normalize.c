/* An object is taken apart into leaves, each with its dotted path; sorted by path, they are nested again. An array is
 * one leaf, and the objects inside it are normalised on their own. */
#include "engine/json/normalize.h"

#include "engine/json/scanner.h"
#include "engine/json/write.h"

#include <stdlib.h>

enum {
    NESTING_MAX = 128,
    PATH_BYTES_MAX = 64 << 20, /* Of all paths together, which can far exceed the text: each repeats its prefix. */
    FEW_LEAVES = 24,
};

typedef struct Leaf {
    Str path, value;
} Leaf;

typedef struct Normalizer {
    Buffer *out;
    Buffer scratch;
    Buffer leaves; /* A stack of Leaf: those of an object inside an array lie above those of its container. */
    Arena *paths;  /* Made when a path is not simply a slice of the text. */
    size_t path_bytes;
    Error *err;
} Normalizer;

static void normalizer_release(Normalizer *normalizer) {
    buffer_release(&normalizer->scratch);
    buffer_release(&normalizer->leaves);
    arena_release(&normalizer->paths);
}

static Leaf *leaf_at(const Normalizer *normalizer, size_t index) { return (Leaf *)normalizer->leaves.data + index; }
static size_t leaf_count(const Normalizer *normalizer) { return normalizer->leaves.size / sizeof(Leaf); }

static bool check_depth(Normalizer *normalizer, size_t depth) {
    return depth <= NESTING_MAX ||
           FAIL(normalizer->err, ERR_INCORRECT_DATA, "a JSON value is nested more than %d levels deep", NESTING_MAX);
}

/* `parent` has no data at the top of an object. */
static bool make_path(Normalizer *normalizer, Str parent, Str key, Str *path) {
    Str name = *path = json_string(key, &normalizer->scratch);
    if (!parent.data && name.data == key.data + 1) return true;
    size_t prefix = parent.data ? parent.size + 1 : 0;
    if ((normalizer->path_bytes += prefix + name.size) > PATH_BYTES_MAX)
        return FAIL(normalizer->err, ERR_INCORRECT_DATA, "the paths of a JSON value take over %d bytes",
                    PATH_BYTES_MAX);
    if (!normalizer->paths) normalizer->paths = arena_new();
    char *joined = arena_alloc(normalizer->paths, prefix + name.size);
    if (parent.data) *(char *)mempcpy(joined, parent.data, parent.size) = '.';
    memcpy(joined + prefix, name.data, name.size);
    *path = (Str){joined, prefix + name.size};
    return true;
}

static bool collect_leaves(Normalizer *normalizer, Str object, Str parent, size_t depth) {
    TRY(check_depth(normalizer, depth));
    for (JsonItems items = json_items(object); json_next(&items);) {
        if (json_kind(items.value) == JSON_NULL) continue;
        Leaf leaf = {.value = items.value};
        TRY(make_path(normalizer, parent, items.key, &leaf.path));
        if (json_kind(items.value) == JSON_OBJECT)
            TRY(collect_leaves(normalizer, items.value, leaf.path, depth + 1));
        else
            buffer_append(&normalizer->leaves, &leaf, sizeof leaf);
    }
    return true;
}

static inline int compare_leaves(const void *left, const void *right) {
    Str a = ((const Leaf *)left)->path, b = ((const Leaf *)right)->path;
    if (a.size && b.size && a.data[0] != b.data[0]) return (uint8_t)a.data[0] - (uint8_t)b.data[0];
    return str_compare(a, b);
}

static void sort_leaves(Leaf *leaves, size_t count) {
    if (count > FEW_LEAVES) {
        qsort(leaves, count, sizeof *leaves, compare_leaves);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        Leaf moving = leaves[i];
        size_t at = i;
        for (; at && compare_leaves(&leaves[at - 1], &moving) > 0; at--) leaves[at] = leaves[at - 1];
        leaves[at] = moving;
    }
}

/* Closes the objects that only `previous` is in, and writes the keys that lead to `path`. `open` counts open objects.
 */
static void move_to_path(Buffer *out, Str previous, Str path, size_t *open) {
    size_t shared_bytes = 0, shared_objects = 0;
    for (size_t i = 0; *open && i < MIN(previous.size, path.size) && previous.data[i] == path.data[i]; i++) {
        if (path.data[i] != '.') continue;
        shared_bytes = i + 1;
        shared_objects++;
    }
    for (; *open > shared_objects; --*open) buffer_append_char(out, '}');
    if (previous.data) buffer_append_char(out, ',');
    for (const char *at = path.data + shared_bytes, *end = path.data + path.size;; ++*open) {
        const char *dot = lanes_find_padded(at, end, '.');
        json_write_padded_string(out, (Str){at, (size_t)(dot - at)});
        buffer_append_char(out, ':');
        if (dot == end) return;
        buffer_append_char(out, '{');
        at = dot + 1;
    }
}

static bool write_value(Normalizer *normalizer, Str value, size_t depth);

static bool write_object(Normalizer *normalizer, Str object, size_t depth) {
    size_t first = leaf_count(normalizer), open = 0;
    TRY(collect_leaves(normalizer, object, (Str){0}, depth));
    size_t end = leaf_count(normalizer);
    sort_leaves(leaf_at(normalizer, first), end - first);
    buffer_append_char(normalizer->out, '{');
    Str previous = {0};
    for (size_t i = first; i < end; i++) {
        Leaf leaf = *leaf_at(normalizer, i);
        if (i > first && str_equal(leaf.path, previous))
            return FAIL(normalizer->err, ERR_INCORRECT_DATA, "the JSON path %s occurs twice", excerpt(leaf.path).text);
        move_to_path(normalizer->out, previous, leaf.path, &open);
        TRY(check_depth(normalizer, depth + open));
        TRY(write_value(normalizer, leaf.value, depth + open + 1));
        previous = leaf.path;
    }
    for (size_t i = 0; i <= open; i++) buffer_append_char(normalizer->out, '}');
    normalizer->leaves.size = first * sizeof(Leaf);
    return true;
}

static bool write_array(Normalizer *normalizer, Str array, size_t depth) {
    TRY(check_depth(normalizer, depth));
    buffer_append_char(normalizer->out, '[');
    size_t count = 0;
    for (JsonItems items = json_items(array); json_next(&items);) {
        if (count++) buffer_append_char(normalizer->out, ',');
        TRY(write_value(normalizer, items.value, depth + 1));
    }
    buffer_append_char(normalizer->out, ']');
    return true;
}

static bool write_value(Normalizer *normalizer, Str value, size_t depth) {
    switch (json_kind(value)) {
    case JSON_OBJECT: return write_object(normalizer, value, depth);
    case JSON_ARRAY: return write_array(normalizer, value, depth);
    case JSON_STRING: json_write_padded_string(normalizer->out, json_string(value, &normalizer->scratch)); return true;
    case JSON_NUMBER:
        return json_write_number(normalizer->out, value) ||
               FAIL(normalizer->err, ERR_INCORRECT_DATA, "the JSON number %s does not fit in 64 bits",
                    excerpt(value).text);
    default: buffer_append_str(normalizer->out, value); return true;
    }
}

bool json_normalize_scanned(Str value, Buffer *out, Error *err) {
    if (json_kind(value) == JSON_NULL) {
        buffer_append_text(out, "{}");
        return true;
    }
    if (json_kind(value) != JSON_OBJECT)
        return FAIL(err, ERR_INCORRECT_DATA, "the JSON type holds objects, and %s is not one", excerpt(value).text);
    AUTO(normalizer) Normalizer normalizer = {.out = out, .err = err};
    buffer_reserve(&normalizer.leaves, FEW_LEAVES * sizeof(Leaf));
    size_t size_before = out->size;
    if (write_object(&normalizer, value, 1)) return true;
    out->size = size_before;
    return false;
}

bool json_normalize(Str text, Buffer *out, Error *err) {
    AUTO(buffer) Buffer padded = {0};
    buffer_append_str(&padded, text);
    JsonScanner scanner;
    Str value;
    if (!json_scan_document(&scanner, buffer_str(&padded), &value)) return json_report_fault(&scanner, err);
    return json_normalize_scanned(value, out, err);
}
