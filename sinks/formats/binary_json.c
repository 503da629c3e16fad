/* JSON values in the binary formats. ClickHouse sends an object as its dotted paths, each with a Dynamic value: one
 * that carries its own type. A value's type here is a scalar, an array of one scalar, an array of Dynamic, or JSON.
 *
 * In Native, a Dynamic column lists its types in the prefix; its data is a byte for each row that picks one, then a
 * column for each type. A JSON column is such a column for each path, then a Map of the paths that got none. */
#include "engine/json/scanner.h"
#include "engine/types/parse.h"
#include "sinks/formats/binary.h"

#include <glib.h>

/* In the order of their names, which is how ClickHouse numbers them. */
typedef enum Variant {
    ARRAY_OF_DYNAMIC,
    ARRAY_OF_BOOL,
    ARRAY_OF_FLOAT,
    ARRAY_OF_INT,
    ARRAY_OF_STRING,
    ARRAY_OF_UINT,
    VARIANT_BOOL,
    VARIANT_FLOAT,
    VARIANT_INT,
    VARIANT_OBJECT,
    VARIANT_SHARED, /* Always has a number, though it is never listed or used. */
    VARIANT_STRING,
    VARIANT_UINT,
    VARIANT_NULL,
} Variant;

static const struct {
    const char *name;
    Str code;        /* The type in ClickHouse's binary encoding. */
    Variant related; /* An array's element; the array of anything else. */
} variants[] = {
    [ARRAY_OF_DYNAMIC] = {"Array(Dynamic)", {"\x1e\x2b\x20", 3}},
    [ARRAY_OF_BOOL] = {"Array(Nullable(Bool))", {"\x1e\x23\x2d", 3}, VARIANT_BOOL},
    [ARRAY_OF_FLOAT] = {"Array(Nullable(Float64))", {"\x1e\x23\x0e", 3}, VARIANT_FLOAT},
    [ARRAY_OF_INT] = {"Array(Nullable(Int64))", {"\x1e\x23\x0a", 3}, VARIANT_INT},
    [ARRAY_OF_STRING] = {"Array(Nullable(String))", {"\x1e\x23\x15", 3}, VARIANT_STRING},
    [ARRAY_OF_UINT] = {"Array(Nullable(UInt64))", {"\x1e\x23\x04", 3}, VARIANT_UINT},
    [VARIANT_BOOL] = {"Bool", {"\x2d", 1}, ARRAY_OF_BOOL},
    [VARIANT_FLOAT] = {"Float64", {"\x0e", 1}, ARRAY_OF_FLOAT},
    [VARIANT_INT] = {"Int64", {"\x0a", 1}, ARRAY_OF_INT},
    [VARIANT_OBJECT] = {"JSON", {"\x30\x00\x80\x08\x20\x00\x00\x00", 8}, ARRAY_OF_DYNAMIC},
    [VARIANT_STRING] = {"String", {"\x15", 1}, ARRAY_OF_STRING},
    [VARIANT_UINT] = {"UInt64", {"\x04", 1}, ARRAY_OF_UINT},
    [VARIANT_NULL] = {NULL, {"\x00", 1}, ARRAY_OF_STRING},
};

enum { DYNAMIC_VERSION = 1, ROW_BY_ROW = 0, NULL_CHOICE = 255, PATH_COLUMNS_MAX = 1024 };

typedef VEC(Str) Values;

static Variant variant_of(Str value);

static Variant variant_of_array(Str array) {
    Variant element = VARIANT_NULL;
    for (JsonItems items = json_items(array); json_next(&items);) {
        if (json_is_container(items.value)) return ARRAY_OF_DYNAMIC;
        Variant next = variant_of(items.value);
        if (next == VARIANT_NULL || next == element) continue;
        if (element != VARIANT_NULL) return ARRAY_OF_DYNAMIC;
        element = next;
    }
    return variants[element].related;
}

static Variant variant_of(Str value) {
    static const char int64_max[] = "9223372036854775807";
    switch (json_kind(value)) {
    case JSON_NULL: return VARIANT_NULL;
    case JSON_BOOL: return VARIANT_BOOL;
    case JSON_STRING: return VARIANT_STRING;
    case JSON_OBJECT: return VARIANT_OBJECT;
    case JSON_ARRAY: return variant_of_array(value);
    case JSON_NUMBER: break;
    }
    if (!json_is_integer(value)) return VARIANT_FLOAT;
    /* The normal form spells a large float without a point. */
    static const char uint64_max[] = "18446744073709551615", int64_min[] = "-9223372036854775808";
    Str limit = str_from(value.data[0] == '-' ? int64_min : int64_max), wide = str_from(uint64_max);
    if (value.size < limit.size || (value.size == limit.size && str_compare(value, limit) <= 0)) return VARIANT_INT;
    bool fits = value.size < wide.size || (value.size == wide.size && str_compare(value, wide) <= 0);
    return fits && value.data[0] != '-' ? VARIANT_UINT : VARIANT_FLOAT;
}

/* A null gives the variant's default. */
static void write_scalar(Buffer *out, Variant variant, Str value) {
    bool is_null = json_kind(value) == JSON_NULL;
    double real;
    if (variant == VARIANT_STRING) {
        AUTO(buffer) Buffer scratch = {0};
        buffer_append_sized(out, is_null ? STR("") : json_string(value, &scratch));
    } else if (variant == VARIANT_BOOL) {
        buffer_append_char(out, (char)(value.data[0] == 't'));
    } else if (is_null) {
        buffer_append_uint64(out, 0);
    } else if (variant == VARIANT_FLOAT) {
        ASSERT(parse_double(value, &real));
        buffer_append(out, &real, sizeof real);
    } else {
        buffer_append_uint64(out, g_ascii_strtoull(value.data, NULL, 10)); /* Negates, as strtoull does. */
    }
}

typedef struct Leaf {
    Str path, value;
    size_t row;
} Leaf;
typedef VEC(Leaf) Leaves;

static void add_leaves(Arena *arena, Leaves *leaves, Buffer *path, Str object, size_t row) {
    AUTO(buffer) Buffer scratch = {0};
    size_t parent_bytes = path->size;
    for (JsonItems items = json_items(object); json_next(&items); path->size = parent_bytes) {
        buffer_append_str(path, json_string(items.key, &scratch));
        if (json_kind(items.value) == JSON_OBJECT) {
            buffer_append_char(path, '.');
            add_leaves(arena, leaves, path, items.value, row);
        } else if (json_kind(items.value) != JSON_NULL) {
            ARENA_PUSH(arena, leaves, (Leaf){{arena_text(arena, buffer_str(path)), path->size}, items.value, row});
        }
    }
}

static Leaves leaves_of(Arena *arena, const Str *objects, size_t count) {
    AUTO(buffer) Buffer path = {0};
    Leaves leaves = {0};
    for (size_t row = 0; row < count; row++) add_leaves(arena, &leaves, &path, objects[row], row);
    return leaves;
}

/* ---- RowBinary ---- */

static void write_dynamic(Buffer *out, Str value) {
    Variant variant = variant_of(value);
    buffer_append_str(out, variants[variant].code);
    if (variant == VARIANT_OBJECT) json_write_row_binary(out, value);
    if (!json_is_container(value) && variant != VARIANT_NULL) write_scalar(out, variant, value);
    if (json_kind(value) != JSON_ARRAY) return;
    buffer_append_varint(out, json_length(value));
    for (JsonItems items = json_items(value); json_next(&items);) {
        if (variant == ARRAY_OF_DYNAMIC) {
            write_dynamic(out, items.value);
            continue;
        }
        bool is_null = json_kind(items.value) == JSON_NULL;
        buffer_append_char(out, (char)is_null);
        if (!is_null) write_scalar(out, variants[variant].related, items.value);
    }
}

void json_write_row_binary(Buffer *out, Str object) {
    AUTO(arena) Arena *arena = arena_new();
    Leaves leaves = leaves_of(arena, &object, 1);
    buffer_append_varint(out, leaves.count);
    VEC_EACH (leaf, &leaves) {
        buffer_append_sized(out, leaf->path);
        write_dynamic(out, leaf->value);
    }
}

/* ---- Native ---- */

static void write_dynamic_column(Buffer *prefix, Buffer *data, const Str *values, size_t count);

static void write_array_column(Buffer *prefix, Buffer *data, Variant variant, const Values *arrays) {
    AUTO(vec) Values elements = {0};
    VEC_EACH (array, arrays) {
        for (JsonItems items = json_items(*array); json_next(&items);) VEC_PUSH(&elements, items.value);
        buffer_append_uint64(data, elements.count);
    }
    if (variant == ARRAY_OF_DYNAMIC) {
        write_dynamic_column(prefix, data, elements.items, elements.count);
        return;
    }
    VEC_EACH (element, &elements) buffer_append_char(data, (char)(json_kind(*element) == JSON_NULL));
    VEC_EACH (element, &elements) write_scalar(data, variants[variant].related, *element);
}

static void write_dynamic_column(Buffer *prefix, Buffer *data, const Str *values, size_t count) {
    Values by_variant[VARIANT_NULL] = {0};
    uint8_t *choices = (uint8_t *)buffer_reserve(data, count), numbers[] = {[VARIANT_NULL] = NULL_CHOICE}, used = 0;
    for (size_t row = 0; row < count; row++) {
        choices[row] = (uint8_t)variant_of(values[row]);
        if (choices[row] != VARIANT_NULL) VEC_PUSH(&by_variant[choices[row]], values[row]);
    }
    for (Variant variant = 0; variant < VARIANT_NULL; variant++)
        if (by_variant[variant].count || variant == VARIANT_SHARED) numbers[variant] = used++;
    for (size_t row = 0; row < count; row++) choices[row] = numbers[choices[row]];
    data->size += count;

    buffer_append_uint64(prefix, DYNAMIC_VERSION);
    buffer_append_varint(prefix, used - 1U); /* Once as the limit, and once as the count. */
    buffer_append_varint(prefix, used - 1U);
    for (Variant variant = 0; variant < VARIANT_NULL; variant++)
        if (by_variant[variant].count) buffer_append_sized(prefix, str_from(variants[variant].name));
    buffer_append_uint64(prefix, ROW_BY_ROW);
    for (Variant variant = 0; variant < VARIANT_NULL; variant++) {
        AUTO(vec) Values chosen = by_variant[variant];
        if (!chosen.count) continue;
        if (variant < VARIANT_BOOL)
            write_array_column(prefix, data, variant, &chosen);
        else if (variant == VARIANT_OBJECT)
            json_write_native(prefix, data, chosen.items, chosen.count);
        else
            VEC_EACH (value, &chosen) write_scalar(data, variant, *value);
    }
}

static int by_path(const void *first, const void *second) {
    return str_compare(((const Leaf *)first)->path, ((const Leaf *)second)->path);
}

static int by_row_and_path(const void *first, const void *second) {
    const Leaf *a = first, *b = second;
    return a->row == b->row ? by_path(a, b) : (a->row > b->row) - (a->row < b->row);
}

static void write_shared_paths(Buffer *data, Leaf *leaves, size_t leaf_count, size_t rows) {
    if (leaf_count) qsort(leaves, leaf_count, sizeof *leaves, by_row_and_path);
    for (size_t row = 0, total = 0; row < rows; row++) {
        while (total < leaf_count && leaves[total].row == row) total++;
        buffer_append_uint64(data, total);
    }
    for (size_t i = 0; i < leaf_count; i++) buffer_append_sized(data, leaves[i].path);
    AUTO(buffer) Buffer value = {0};
    for (size_t i = 0; i < leaf_count; i++, value.size = 0) {
        write_dynamic(&value, leaves[i].value);
        buffer_append_sized(data, buffer_str(&value));
    }
}

void json_write_native(Buffer *prefix, Buffer *data, const Str *objects, size_t count) {
    AUTO(arena) Arena *arena = arena_new();
    Leaves leaves = leaves_of(arena, objects, count);
    if (leaves.count) qsort(leaves.items, leaves.count, sizeof(Leaf), by_path);
    Values paths = {0};
    VEC_EACH (leaf, &leaves)
        if (paths.count < PATH_COLUMNS_MAX && (!paths.count || by_path(leaf - 1, leaf)))
            ARENA_PUSH(arena, &paths, leaf->path);
    buffer_append_uint64(prefix, NATIVE_JSON_AS_PATHS);
    buffer_append_varint(prefix, paths.count); /* Once as the limit, and once as the count. */
    buffer_append_varint(prefix, paths.count);
    VEC_EACH (path, &paths) buffer_append_sized(prefix, *path);

    Str *values = ARENA_ARRAY(arena, Str, count);
    size_t next = 0;
    VEC_EACH (path, &paths) {
        for (size_t row = 0; row < count; row++) values[row] = STR("null");
        for (; next < leaves.count && str_equal(leaves.items[next].path, *path); next++)
            values[leaves.items[next].row] = leaves.items[next].value;
        write_dynamic_column(prefix, data, values, count);
    }
    write_shared_paths(data, leaves.count ? leaves.items + next : NULL, leaves.count - next, count);
}
