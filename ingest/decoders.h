/* The parts of each family of input formats, for input_formats.c. */
#pragma once

#include "engine/formats.h"

/* The flags in InputFormat.variant. */
enum {
    INPUT_WITH_NAMES = 1 << 0,
    INPUT_WITH_TYPES = 1 << 1,
    INPUT_JSON_ARRAYS = 1 << 2,   /* Each row is an array and not an object. */
    INPUT_CSV = 1 << 3,           /* Fields may be in quotes. */
    INPUT_ESCAPES = 1 << 4,       /* Fields have backslash escapes. */
    INPUT_WITH_DEFAULTS = 1 << 5, /* A flag before each value may stand for the default. */
};

typedef bool OpenDecoder(const InputFormat *format, const DecodeOptions *options, Decoder **out, size_t *header_bytes,
                         Error *err);
OpenDecoder json_objects_open, json_arrays_open, json_as_string_open, delimited_open, lines_open, row_binary_open,
    native_open;

typedef size_t FindRowsEnd(const InputFormat *format, Str bytes);
FindRowsEnd json_inline_bytes, text_inline_bytes, binary_inline_bytes;
typedef size_t FindWholeRows(const InputFormat *format, const DecodeOptions *options, Str bytes);
FindWholeRows json_whole_rows, text_whole_rows, row_binary_whole_rows, native_whole_rows;

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
static inline Str without_byte_order_mark(Str text) {
    return str_starts_with(text, STR(BYTE_ORDER_MARK)) ? str_slice(text, strlen(BYTE_ORDER_MARK), text.size) : text;
}

/* Fails, naming the cause, if `start` begins like UTF-16, a compressed file or a spreadsheet. */
MUST_USE bool input_check_is_text(Str start, Error *err);
