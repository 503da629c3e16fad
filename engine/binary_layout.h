/* ClickHouse's binary formats, for both their decoders and their encoders. Numbers are little-endian, and a string is a
 * varint length and its bytes.
 *
 *              RowBinary: row after row          Native: blocks of whole columns
 *   Nullable   1 alone, or 0 and the value       a byte for each row, then all the values
 *   Array      a varint count, the elements      a running UInt64 total for each row, then all the elements
 *   Tuple      the fields                        a column for each field
 *
 * A block is a varint count of columns and one of rows; then each column's name, type, prefix and data. The prefix has
 * a version for each LowCardinality or JSON within the type. LowCardinality data is UInt64 flags, a UInt64 size, the
 * dictionary, a UInt64 count and the indexes; if the type is nullable, index 0 is NULL. */
#pragma once

#include "engine/types/type.h"

enum {
    NATIVE_DICTIONARY_VERSION = 1,
    NATIVE_DICTIONARY_FLAGS = 0x600, /* The block has its own dictionary. The low byte is log2 of an index's width. */
    NATIVE_JSON_AS_PATHS = 0,
    NATIVE_JSON_AS_STRING = 1,
    NATIVE_FILLER = '0', /* Stands for a value of Nothing or Tuple(). */
};

/* Between riffle's and the wire's order, either way. Only IPv6 differs. */
static inline void binary_swap_values(const Type *type, void *values, size_t count) {
    for (size_t i = 0; type->kind == TYPE_IPV6 && i < count; i++) {
        UInt128 address;
        memcpy(&address, (char *)values + i * sizeof address, sizeof address);
        address = ipv6_swap_bytes(address);
        memcpy((char *)values + i * sizeof address, &address, sizeof address);
    }
}
