#include "engine/aggregates/row_hash.h"

#include "engine/aggregates/packed.h"
#include "engine/base/hash.h"

static RowHash hash_of(Str bytes) {
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    return (RowHash){hash.low64, hash.high64};
}

RowHash *hash_rows(const Aggregate *aggregate, Column *const *args, size_t rows) {
    RowHash *hashes = NEW_ARRAY(RowHash, rows);
    const Column *first = args[0];
    if (aggregate->argument_count == 1 && first->form == FORM_DICTIONARY && first->values->rows < rows) {
        AUTO(memory) RowHash *of_values = hash_rows(aggregate, &first->values, first->values->rows);
        for (size_t i = 0; i < rows; i++) hashes[i] = of_values[first->codes[i]];
        return hashes;
    }
    AUTO(arguments) Arguments flat = {0};
    for (size_t i = 0; i < aggregate->argument_count; i++) flat.columns[flat.count++] = column_flatten(args[i]);
    if (flat.count == 1 && first->type->layout == LAYOUT_STRING) {
        for (size_t i = 0; i < rows; i++) hashes[i] = hash_of(column_string(flat.columns[0], i));
        return hashes;
    }
    AUTO(packed_rows) PackedRows packed = packed_rows(aggregate->arguments, flat.columns, flat.count, rows);
    for (size_t i = 0; i < rows; i++) hashes[i] = hash_of(packed_range(&packed, i, i + 1));
    return hashes;
}
