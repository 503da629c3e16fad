/* Bytes as hexadecimal, binary and Base64 text, and back. */
#include "engine/functions/text.h"
#include "engine/types/hex.h"

#include <glib.h>

/* ---- Digits. The variant is the bits in one. ---- */

enum { BINARY = 1, HEXADECIMAL = 4 };

static bool bind_digits(const Planning *planning, Call *call, Error *err) {
    const Type *type = call->arg_types[0];
    bool has_bytes = type_is_text(type) || type_is_number(type) || (type->width && type->layout == LAYOUT_UNSIGNED);
    call->result = type_of(TYPE_STRING);
    return call_expect(call, 0, has_bytes, "a string, a number, a Date, a DateTime, a UUID or an address", err);
}

/* A whole number reads from its highest byte that is not zero, and a UUID as it is written. */
TEMPLATE Str bytes_to_spell(const Column *column, size_t row, AddressBytes *room) {
    const Type *type = column->type;
    if (type->kind == TYPE_UUID) return uuid_bytes((UInt128)column_wide_integer(column, row), room);
    if (!type->width || type_is_float(type) || type->kind == TYPE_DECIMAL || type->kind == TYPE_IPV6)
        return value_bytes(column, row, room);
    uint64_t swapped = __builtin_bswap64((uint64_t)column_integer(column, row));
    Str bytes =
        text_from((Str){memcpy(room->bytes, &swapped, sizeof swapped), sizeof swapped}, sizeof swapped - type->width);
    while (bytes.size > 1 && !bytes.data[0]) bytes = text_from(bytes, 1);
    return bytes;
}

static void spell_hex(char *to, Str bytes) {
    size_t done = 0;
    for (; done + sizeof(uint32_t) <= bytes.size; done += sizeof(uint32_t))
        to = hex_spell_four(to, bytes.data + done, 'A');
    for (; done < bytes.size; done++) to = spell_hex_byte(to, bytes.data[done]);
}

ROW_KERNEL(run_to_digits) {
    AddressBytes room;
    Str bytes = bytes_to_spell(row.args[0].column, row.index & row.args[0].mask, &room);
    size_t digits = row_variant(row) == BINARY ? 8 * bytes.size : 2 * bytes.size;
    char *to = column_begin_string(out, digits);
    if (row_variant(row) == BINARY)
        for (size_t i = 0; i < digits; i++) to[i] = (char)('0' + ((uint8_t)bytes.data[i / 8] >> (7 - i % 8) & 1));
    else
        spell_hex(to, bytes);
    return yield_written(out, digits);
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
    char *start = column_begin_string(out, text.size / per_byte + 1), *to = start;
    if (spare) *to++ = (char)read_byte(text.data, spare, bits);
    for (size_t at = spare; at < text.size; at += per_byte) *to++ = (char)read_byte(text.data + at, per_byte, bits);
    return yield_written(out, (size_t)(to - start));
}

ROW_KERNEL(run_from_digits) {
    Str text = row_string(row, 0);
    return row_variant(row) == BINARY ? yield_read(out, text, BINARY) : yield_read(out, text, HEXADECIMAL);
}

/* ---- Base64 ---- */

enum { FOR_URL = 1, OR_EMPTY = 2 };

ROW_KERNEL(run_base64_encode) {
    static const char alphabets[][65] = {"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
                                         "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"};
    bool for_url = row_variant(row) & FOR_URL;
    Str bytes = row_string(row, 0);
    size_t padded = (bytes.size + 2) / 3 * 4, digits = (bytes.size * 4 + 2) / 3;
    char *start = column_begin_string(out, padded), *to = start;
    for (size_t at = 0; at < bytes.size; at += 3) {
        uint32_t group;
        memcpy(&group, bytes.data + at, sizeof group);
        group = __builtin_bswap32(group) & ~(UINT32_MAX >> 8 * MIN(bytes.size - at, 3));
        for (int shift = 26; shift >= 8; shift -= 6) *to++ = alphabets[for_url][group >> shift & 63];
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
    {CODING("hex", bind_digits, run_to_digits, HEXADECIMAL),
     .doc = "A number, or the bytes of a string, in hexadecimal.", .example = {"hex(300)", "012C"}},
    {CODING("bin", bind_digits, run_to_digits, BINARY), .doc = "A number, or the bytes of a string, in binary.",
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
