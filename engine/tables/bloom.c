#include "engine/tables/bloom.h"

#include "engine/base/hash.h"
#include "engine/columns/key_table.h"

#include <math.h>

enum { PROBES_MAX = 24, FILTER_BYTES_MIN = 8 };

static XXH128_hash_t lasting_hash(const Column *values, size_t row) {
    const Type *type = values->type;
    if (column_is_null(values, row) || (type_is_float(type) && column_float(values, row) == 0))
        return XXH3_128bits("", 0);
    Str bytes =
        type->layout == LAYOUT_STRING ? column_string(values, row) : (Str){column_slot(values, row), type->width};
    return XXH3_128bits(bytes.data, bytes.size);
}

static size_t probed_bit(XXH128_hash_t hash, size_t probe, size_t filter_bytes) {
    return (hash.low64 + probe * hash.high64) % (filter_bytes * 8);
}

bool bloom_append(Column *filters, const Column *values, double error_rate, Error *err) {
    AUTO(column) Column *arrays = values->type->kind == TYPE_ARRAY ? column_flatten(values) : NULL;
    if (arrays) values = arrays->children[0];
    AUTO(key_table) KeyTable *distinct = key_table_new(&values->type, 1);
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, values->rows);
    TRY(key_table_insert(distinct, (Column *const *)&values, values->rows, ids, err));
    AUTO(column) Column *members = column_flatten(key_table_keys(distinct)->columns[0]);

    size_t probes = (size_t)fmin(ceil(-log2(error_rate)), PROBES_MAX);
    size_t bytes = FILTER_BYTES_MIN + (size_t)((double)(members->rows * probes) / M_LN2 / 8);
    uint8_t *filter = memset(column_begin_string(filters, 1 + bytes), 0, 1 + bytes);
    *filter++ = (uint8_t)probes;
    for (size_t row = 0; row < members->rows; row++) {
        XXH128_hash_t hash = lasting_hash(members, row);
        for (size_t probe = 0; probe < probes; probe++) {
            size_t bit = probed_bit(hash, probe, bytes);
            filter[bit / 8] |= 1U << bit % 8;
        }
    }
    column_end_string(filters, 1 + bytes);
    return true;
}

bool bloom_may_hold(Str filter, const Column *values, size_t row) {
    const uint8_t *bytes = (const uint8_t *)filter.data;
    XXH128_hash_t hash = lasting_hash(values, row);
    for (size_t probe = 0; filter.size > 1 && probe < bytes[0]; probe++) {
        size_t bit = probed_bit(hash, probe, filter.size - 1);
        TRY(bytes[1 + bit / 8] >> bit % 8 & 1);
    }
    return true;
}
