/* What the families of string functions share. */
#pragma once

#include "engine/functions/function.h"
#include "engine/json/lanes.h"

/* For `bind`: checks the arguments against one letter each, the last of which repeats, and sets the result.
 *   s  a string, or an enum, which is cast    i  an integer    n  a number, cast to an integer    *  anything
 *   S  a constant string                      a  an array of strings */
MUST_USE bool call_signature(Call *call, const char *letters, const Type *result, Error *err);
#define SIGNATURE(name, letters, result)                                 \
    static bool name(const Planning *planning, Call *call, Error *err) { \
        return call_signature(call, letters, result, err);               \
    }
bool bind_text_to_text(const Planning *planning, Call *call, Error *err);      /* Strings to a String. */
bool bind_text_to_condition(const Planning *planning, Call *call, Error *err); /* Strings to a UInt8. */
bool bind_text_to_texts(const Planning *planning, Call *call, Error *err);     /* Strings to an Array(String). */
/* For `bind`: hands the call over to another function. */
MUST_USE bool call_delegate(const Planning *planning, Call *call, const char *function, Error *err);

/* What rows ask of a call, gathered once. In a local, the compiler knows that writing a result does not change it. */
enum { NEAR_ARGS = 3 };
typedef struct Near {
    intptr_t variant;
    size_t arg_count;
    struct {
        const char *data;
        const uint64_t *offsets;
        size_t mask;
        int64_t integer; /* Of a constant. */
    } args[NEAR_ARGS];
} Near;

/* One row of a call, for a function that appends its result to `out`. */
typedef struct Row {
    const Call *call;
    const Arg *args;
    size_t index;
    void *scratch;    /* The kernel's own, from one row to the next. */
    const Near *near; /* run_rows sets it. */
} Row;
typedef bool (*RowFunction)(Row row, Column *out, Error *err);

/* Clamped, so that sums and differences of a few cannot overflow. */
static inline int64_t arg_clamped(Arg arg, size_t row) {
    const int64_t limit = INT64_C(1) << 60;
    int64_t value = arg_integer(arg, row);
    if (value < 0 && arg.column->type->layout == LAYOUT_UNSIGNED) return limit;
    return MAX(-limit, MIN(value, limit));
}
TEMPLATE Str row_string(Row row, size_t arg) {
    if (arg >= NEAR_ARGS) return arg_string(row.args[arg], row.index);
    const uint64_t *bounds = row.near->args[arg].offsets + (row.index & row.near->args[arg].mask);
    return (Str){row.near->args[arg].data + bounds[0], bounds[1] - bounds[0]};
}
TEMPLATE int64_t row_integer(Row row, size_t arg) {
    if (arg < NEAR_ARGS && LIKELY(!row.near->args[arg].mask)) return row.near->args[arg].integer;
    return arg_clamped(row.args[arg], row.index);
}
TEMPLATE bool row_has(Row row, size_t arg) { return arg < row.near->arg_count; }
TEMPLATE intptr_t row_variant(Row row) { return row.near->variant; }

Near near_of(const Call *call, const Arg *args);
/* Makes room for as much in `rows` rows as its rows so far suggest, to spare it growing by steps. */
void column_expect_more(Column *column, size_t rows);

TEMPLATE bool run_rows(RowFunction function, Row row, size_t rows, Column **out, Error *err) {
    enum { ROWS_PER_MEMORY_CHECK = 64 };
    AUTO(column) Column *owned = column_new(row.call->result);
    Column *results = owned;
    const Near near = near_of(row.call, row.args);
    row.near = &near;
    column_reserve(results, rows);
    for (row.index = 0; row.index < rows;) {
        if (row.index == ROWS_PER_MEMORY_CHECK) column_expect_more(results, rows);
        if (row.index) TRY(memory_admit(0, 0, err));
        for (size_t end = MIN(row.index + ROWS_PER_MEMORY_CHECK, rows); row.index < end; row.index++)
            TRY(function(row, results, err));
    }
    *out = TAKE(owned);
    return true;
}

/* Defines the kernel `name`. What follows is the body of its RowFunction. */
#define ROW_KERNEL(name)                                                                                           \
    TEMPLATE bool name##_row(Row row, Column *out, Error *err);                                                    \
    static bool name(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) { \
        return run_rows(name##_row, (Row){call, args}, rows, out, err);                                            \
    }                                                                                                              \
    TEMPLATE bool name##_row(Row row, Column *out, Error *err)

/* These add a row's result, and are true for `return`. */
static inline bool yield_text(Column *out, Str text) {
    column_append_string(out, text);
    return true;
}
/* The same for padded text, such as part of an argument. */
static inline bool yield_piece(Column *out, Str text) {
    lanes_copy(column_begin_string(out, text.size), text.data, text.size);
    column_end_string(out, text.size);
    return true;
}
static inline bool yield_integer(Column *out, uint64_t value) {
    column_append_integer(out, value);
    return true;
}
static inline bool yield_written(Column *out, size_t bytes) {
    column_end_string(out, bytes);
    return true;
}
static inline bool yield_nested(Column *out) {
    column_end_nested(out);
    return true;
}

/* For a result that can be far longer than the arguments: appends unless that would pass the memory limit. */
MUST_USE static inline bool text_append(Buffer *text, Str piece, Error *err) {
    if (UNLIKELY(text->capacity - text->size < piece.size)) TRY(memory_admit(2, text->size + piece.size, err));
    buffer_append_str(text, piece);
    return true;
}

#define TEXT_ABSENT SIZE_MAX
/* Where `needle` first starts at or after `from`, or TEXT_ABSENT. The text must be padded. Only places at which the
 * needle's first and last bytes both fit are compared; a long needle, for which that could take long, goes to libc. */
TEMPLATE size_t text_find(Str text, Str needle, size_t from) {
    if (from > text.size || needle.size > text.size - from) return TEXT_ABSENT;
    if (!needle.size) return from;
    if (UNLIKELY(needle.size > 2 * LANE_COUNT)) {
        const char *found = memmem(text.data + from, text.size - from, needle.data, needle.size);
        return found ? (size_t)(found - text.data) : TEXT_ABSENT;
    }
    size_t last = needle.size - 1, end = text.size - last;
    uint8_t first_byte = (uint8_t)needle.data[0], last_byte = (uint8_t)needle.data[last];
    for (; from < end; from += LANE_COUNT) {
        const char *at = text.data + from;
        unsigned places = LANES_MASK((lanes_load(at) == first_byte) & (lanes_load(at + last) == last_byte));
        for (; places; places &= places - 1) {
            size_t place = from + (size_t)__builtin_ctz(places), same = 1;
            if (place >= end) return TEXT_ABSENT;
            while (same < last && text.data[place + same] == needle.data[same]) same++;
            if (same >= last) return place;
        }
    }
    return TEXT_ABSENT;
}
/* For each row of a string column, where a needle that is not empty first starts, from 1; or 0. `bytes` stands for the
 * column's own, and is searched as one text, so that rows without the needle cost next to nothing. */
void text_find_in_rows(const Column *texts, Str bytes, Str needle, uint64_t *positions);
/* For each row of a string column, whether it equals a constant; or with `negate`, differs from it. */
void text_flag_equal_rows(const Column *texts, Str constant, bool negate, uint8_t *restrict flags);
static inline Str text_of_rows(const Column *texts) { return (Str){texts->data, texts->offsets[texts->rows]}; }
/* Both must be padded. */
TEMPLATE bool text_starts_with(Str text, Str prefix) {
    if (UNLIKELY(prefix.size > 2 * LANE_COUNT)) return str_starts_with(text, prefix);
    uint64_t equal = LANES_MASK(lanes_load(text.data) == lanes_load(prefix.data)) |
                     LANES_MASK(lanes_load(text.data + LANE_COUNT) == lanes_load(prefix.data + LANE_COUNT))
                         << LANE_COUNT;
    return (text.size >= prefix.size) & ((size_t)__builtin_ctzll(~equal) >= prefix.size);
}
static inline Str text_from(Str text, size_t begin) { return str_slice(text, begin, text.size); }
static inline bool text_ends_with(Str text, Str suffix) {
    return text.size >= suffix.size && str_equal(text_from(text, text.size - suffix.size), suffix);
}
static inline char ascii_lower(char byte) { return (char)(byte | ((uint8_t)(byte - 'A') < 26) << 5); }
static inline char ascii_upper(char byte) { return (char)(byte & ~(((uint8_t)(byte - 'a') < 26) << 5)); }
static inline bool ascii_is_letter(char byte) { return (uint8_t)((byte | 0x20) - 'a') < 26; }
static inline bool ascii_is_digit(char byte) { return (uint8_t)(byte - '0') < 10; }
/* Letters, digits and whatever is not ASCII. */
static inline bool is_token_byte(char byte) { return ascii_is_letter(byte) || ascii_is_digit(byte) || byte & 0x80; }
bool text_is_ascii(Str text);
/* Padded text in lower case, byte for byte or code point for code point. The result lasts until the next use of `room`.
 */
Str text_fold_case(Str text, bool is_utf8, Buffer *room);

/* A code point starts at each byte that does not continue one, so these take any bytes. */
static inline bool utf8_continues(char byte) { return (byte & 0xc0) == 0x80; }
size_t utf8_length(Str text);
/* The bytes that so many code points of padded text take, or all. */
static inline size_t utf8_offset(Str text, size_t code_points) {
    if (!code_points) return 0;
    for (size_t at = 0; at < text.size; at += 2 * LANE_COUNT) {
        uint32_t starts = LANES_MASK((lanes_load(text.data + at) & 0xc0) != 0x80) |
                          LANES_MASK((lanes_load(text.data + at + LANE_COUNT) & 0xc0) != 0x80) << LANE_COUNT;
        for (; starts && code_points; code_points--) starts &= starts - 1;
        if (starts) return MIN(at + (size_t)__builtin_ctz(starts), text.size);
    }
    return text.size;
}
size_t utf8_valid_bytes(Str text); /* The longest prefix that is well formed. */

typedef struct AddressBytes {
    char bytes[16];
} AddressBytes;

/* Between a 128-bit number and its bytes with the highest first, either way. */
static inline UInt128 swap_bytes128(UInt128 value) {
    return (UInt128)__builtin_bswap64((uint64_t)value) << 64 | __builtin_bswap64((uint64_t)(value >> 64));
}

/* A string or a fixed-width value as ClickHouse holds it, which for IPv6 alone is not as it lies here. */
static inline Str value_bytes(const Column *column, size_t row, AddressBytes *room) {
    if (!column->type->width) return column_string(column, row);
    if (column->type->kind != TYPE_IPV6) return (Str){column_slot(column, row), column->type->width};
    UInt128 swapped = swap_bytes128((UInt128)column_wide_integer(column, row));
    return (Str){memcpy(room->bytes, &swapped, sizeof swapped), sizeof swapped};
}

/* Writes two capital digits, and returns their end. */
static inline char *spell_hex_byte(char *out, char byte) {
    out[0] = "0123456789ABCDEF"[(uint8_t)byte >> 4];
    out[1] = "0123456789ABCDEF"[byte & 0xf];
    return out + 2;
}

/* A UUID's bytes in the order in which they are written. */
static inline Str uuid_bytes(UInt128 uuid, AddressBytes *room) {
    UInt128 ordered = swap_bytes128(uuid << 64 | uuid >> 64);
    return (Str){memcpy(room->bytes, &ordered, sizeof ordered), sizeof ordered};
}
