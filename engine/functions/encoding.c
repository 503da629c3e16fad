/* Bytes as hexadecimal, binary and Base64 text, and back. */
#include "engine/functions/text.h"
#include "engine/types/hex.h"

#include <glib.h>

/* ---- Digits. The variant is the bits in one. ---- */

enum { BINARY = 1, HEXADECIMAL = 4 };

/* Hexadecimal goes eight bytes at a time, so both sides must be padded. */
TEMPLATE bool yield_digits(Column *out, Str bytes, size_t bits) {
    size_t digits = bits == BINARY ? 8 * bytes.size : 2 * bytes.size;
    char *to = column_begin_string(out, digits);
    if (bits == BINARY)
        for (size_t i = 0; i < digits; i++) to[i] = (char)('0' + ((uint8_t)bytes.data[i / 8] >> (7 - i % 8) & 1));
    else
        for (size_t at = 0; at < bytes.size; at += sizeof(uint64_t)) to = hex_spell_eight(to, bytes.data + at, 'A');
    return yield_written(out, digits);
}

/* A UUID reads as it is written. */
ROW_KERNEL(run_bytes_to_digits) {
    AddressBytes room;
    const Column *column = row.args[0].column;
    size_t at = row.index & row.args[0].mask;
    Str bytes = column->type->kind == TYPE_UUID ? uuid_bytes((UInt128)column_wide_integer(column, at), &room)
                                                : value_bytes(column, at, &room);
    return yield_digits(out, bytes, (size_t)row_variant(row));
}

/* A whole number reads from its highest byte that is not zero. */
ROW_KERNEL(run_integer_to_digits) {
    uint64_t value = (uint64_t)arg_integer(row.args[0], row.index);
    value &= UINT64_MAX >> (64 - 8 * row.args[0].column->type->width);
    size_t zeros = (size_t)__builtin_clzll(value | 1) / 8;
    uint64_t swapped = __builtin_bswap64(value << 8 * zeros);
    return yield_digits(out, (Str){(const char *)&swapped, sizeof swapped - zeros}, (size_t)row_variant(row));
}

static bool bind_digits(const Planning *planning, Call *call, Error *err) {
    const Type *type = call->arg_types[0];
    bool has_bytes = type_is_text(type) || type_is_number(type) || (type->width && type->layout == LAYOUT_UNSIGNED);
    bool is_whole =
        type->width && type->width <= sizeof(uint64_t) && !type_is_float(type) && type->kind != TYPE_DECIMAL;
    if (is_whole) call->run = run_integer_to_digits;
    call->result = type_of(TYPE_STRING);
    return call_expect(call, 0, has_bytes, "a string, a number, a Date, a DateTime, a UUID or an address", err);
}

TEMPLATE unsigned read_byte(const char *digits, size_t count, size_t bits) {
    unsigned byte = 0;
    for (size_t i = 0; i < count; i++)
        byte = (byte << bits) + (bits == BINARY ? digits[i] != '0' : (unsigned)hex_digit_value(digits[i]));
    return byte;
}

/* As in ClickHouse, what is not a digit gives some byte and no error. The first byte may have fewer digits. */
TEMPLATE bool yield_read(Column *out, Str text, size_t bits) {
    size_t per_byte = 8 / bits, spare = text.size % per_byte;
    char *to = column_begin_string(out, text.size / per_byte + 1);
    if (spare) *to++ = (char)read_byte(text.data, spare, bits);
    if (bits == BINARY)
        for (size_t at = spare; at < text.size; at += per_byte) *to++ = (char)read_byte(text.data + at, per_byte, bits);
    else
        for (size_t at = spare; at < text.size; at += LANE_COUNT)
            to = mempcpy(to, &(uint64_t){hex_join(hex_digit_values(lanes_load(text.data + at)))}, sizeof(uint64_t));
    return yield_written(out, (text.size + per_byte - 1) / per_byte);
}

ROW_KERNEL(run_from_digits) {
    Str text = row_string(row, 0);
    return row_variant(row) == BINARY ? yield_read(out, text, BINARY) : yield_read(out, text, HEXADECIMAL);
}

/* ---- Base64 ---- */

enum { FOR_URL = 1, OR_EMPTY = 2 };

/* Sixteen digits for the first twelve of some padded bytes. What lies past their end counts as zero. */
TEMPLATE Lanes base64_digits(Str bytes, bool for_url) {
    typedef uint32_t Groups __attribute__((vector_size(LANE_COUNT)));
    const Lanes sources = {0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0};
    uint32_t words[4];
    for (size_t i = 0; i < COUNT_OF(words); i++) memcpy(&words[i], bytes.data + 3 * i, sizeof *words);
    Lanes present = (Lanes)((LaneFlags)sources < (char)MIN(bytes.size, (size_t)LANE_COUNT));
    Groups groups = (Groups){words[0], words[1], words[2], words[3]} & (Groups)present;
    LaneFlags values = (LaneFlags)((groups >> 2 & 0x3f) | (groups << 12 & 0x3000) | (groups >> 4 & 0xf00) |
                                   (groups << 10 & 0x3c0000) | (groups >> 6 & 0x30000) | (groups << 8 & 0x3f000000));
    uint8_t next_to_last = for_url ? '-' : '+', last = for_url ? '_' : '/';
    return (Lanes)values + 'A' + ((Lanes)(values > 25) & ('a' - 'Z' - 1)) - ((Lanes)(values > 51) & ('z' + 1 - '0')) +
           ((Lanes)(values > 61) & (uint8_t)(next_to_last - '9' - 1)) +
           ((Lanes)(values > 62) & (uint8_t)(last - next_to_last - 1));
}

ROW_KERNEL(run_base64_encode) {
    bool for_url = row_variant(row) & FOR_URL;
    Str bytes = row_string(row, 0);
    size_t padded = (bytes.size + 2) / 3 * 4, digits = (bytes.size * 4 + 2) / 3;
    char *start = column_begin_string(out, padded), *to = start;
    for (size_t at = 0; at < bytes.size; at += LANE_COUNT / 4 * 3) {
        Lanes lanes = base64_digits(text_from(bytes, at), for_url);
        to = mempcpy(to, &lanes, sizeof lanes);
    }
    memcpy(start + digits, "==", 2); /* The padding takes what is too much. */
    return yield_written(out, for_url ? digits : padded);
}

/* GLib's decoder skips whatever it does not know, so this checks the text, and rewrites it in the padded, standard
 * form. */
static bool normalise_base64(Str text, bool for_url, Buffer *out) {
    size_t padding = out->size = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (for_url) byte = byte == '-' ? '+' : byte == '_' ? '/' : byte;
        if (g_ascii_isspace(byte)) continue;
        if (byte != '=' && (padding || !(g_ascii_isalnum(byte) || byte == '+' || byte == '/'))) return false;
        padding += byte == '=';
        buffer_append_char(out, byte);
    }
    for (; for_url && out->size % 4; padding++) buffer_append_char(out, '=');
    return padding <= 2 && out->size % 4 == 0;
}

static bool append_base64_decoded(Row row, Column *out, Error *err) {
    Buffer *text = row.scratch;
    if (!normalise_base64(row_string(row, 0), row_variant(row) & FOR_URL, text)) {
        if (row_variant(row) & OR_EMPTY) return yield_text(out, STR(""));
        error_set(err, ERR_INCORRECT_DATA, "%s is not Base64", excerpt(row_string(row, 0)).text);
        return WITH_HINT(err, "tryBase64Decode gives an empty string instead");
    }
    int state = 0;
    unsigned saved = 0;
    guchar *to = (guchar *)column_begin_string(out, text->size);
    return yield_written(out, text->size ? g_base64_decode_step(text->data, text->size, to, &state, &saved) : 0);
}

static bool run_base64_decode(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                              Error *err) {
    AUTO(buffer) Buffer text = {0};
    return run_rows(append_base64_decoded, (Row){call, args, .scratch = &text}, rows, out, err);
}

#define CODING(function, binder, kernel, how)                                                                  \
    .name = function, .args_min = 1, .args_max = 1, .flags = FUNCTION_ANY_CASE, .bind = binder, .run = kernel, \
    .variant = (how)

const FunctionDef encoding_functions[] = {
    {CODING("hex", bind_digits, run_bytes_to_digits, HEXADECIMAL),
     .doc = "A number, or the bytes of a string, in hexadecimal.", .example = {"hex(300)", "012C"}},
    {CODING("bin", bind_digits, run_bytes_to_digits, BINARY), .doc = "A number, or the bytes of a string, in binary.",
     .example = {"bin(5)", "00000101"}},
    {CODING("unhex", bind_text_to_text, run_from_digits, HEXADECIMAL),
     .doc = "The bytes that hexadecimal digits stand for.", .example = {"unhex('6869')", "hi"}},
    {CODING("unbin", bind_text_to_text, run_from_digits, BINARY), .doc = "The bytes that binary digits stand for.",
     .example = {"unbin('1000001')", "A"}},
    {CODING("base64Encode", bind_text_to_text, run_base64_encode, 0), .aliases = {"TO_BASE64"},
     .doc = "A string in Base64.", .example = {"base64Encode('hi')", "aGk="}},
    {CODING("base64Decode", bind_text_to_text, run_base64_decode, 0), .aliases = {"FROM_BASE64"},
     .doc = "The bytes that Base64 stands for.", .example = {"base64Decode('aGk=')", "hi"}},
    {CODING("tryBase64Decode", bind_text_to_text, run_base64_decode, OR_EMPTY),
     .doc = "base64Decode, or an empty string.", .example = {"length(tryBase64Decode('?'))", "0"}},
    {CODING("base64URLEncode", bind_text_to_text, run_base64_encode, FOR_URL),
     .doc = "A string in Base64 for URLs, without padding.", .example = {"base64URLEncode('hi?')", "aGk_"}},
    {CODING("base64URLDecode", bind_text_to_text, run_base64_decode, FOR_URL),
     .doc = "The bytes that Base64 for URLs stands for.", .example = {"base64URLDecode('aGk')", "hi"}},
    {CODING("tryBase64URLDecode", bind_text_to_text, run_base64_decode, FOR_URL | OR_EMPTY),
     .doc = "base64URLDecode, or an empty string.", .example = {"length(tryBase64URLDecode('?'))", "0"}},
    {0},
};
