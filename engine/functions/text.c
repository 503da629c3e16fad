#include "engine/functions/text.h"

#include <glib.h>

static bool check_letter(Call *call, size_t arg, char letter, Error *err) {
    const Type *type = call->arg_types[arg];
    Str constant;
    switch (letter) {
    case 's':
        if (type->kind == TYPE_ENUM) call->arg_types[arg] = type_of(TYPE_STRING);
        return call_expect(call, arg, type_is_text(call->arg_types[arg]), "a string", err);
    case 'S': return call_constant_string(call, arg, &constant, err);
    case 'i': return call_expect(call, arg, type_is_integer(type), "an integer", err);
    case 'n':
        if (type_is_float(type)) call->arg_types[arg] = type_of(TYPE_INT64);
        return call_expect(call, arg, type_is_integer(call->arg_types[arg]), "a number", err);
    case 'a':
        return call_expect(call, arg,
                           type->kind == TYPE_ARRAY && type_is_text(type->children[0]) && !type->children[0]->nullable,
                           "an array of strings", err);
    default: return true;
    }
}

bool call_signature(Call *call, const char *letters, const Type *result, Error *err) {
    size_t last = strlen(letters) - 1;
    for (size_t i = 0; i < call->arg_count; i++) TRY(check_letter(call, i, letters[MIN(i, last)], err));
    call->result = result;
    return true;
}

bool bind_text_to_text(const Planning *planning, Call *call, Error *err) {
    return call_signature(call, "s", type_of(TYPE_STRING), err);
}

bool bind_text_to_condition(const Planning *planning, Call *call, Error *err) {
    return call_signature(call, "s", type_of(TYPE_UINT8), err);
}

bool bind_text_to_texts(const Planning *planning, Call *call, Error *err) {
    return call_signature(call, "s", type_array(type_of(TYPE_STRING)), err);
}

bool call_delegate(const Planning *planning, Call *call, const char *function, Error *err) {
    TRY(function_find(function, &call->def, err));
    call->run = call->def->run;
    return call->def->bind(planning, call, err);
}

void text_find_in_rows(const Column *texts, Str bytes, Str needle, uint64_t *positions) {
    const uint64_t *offsets = texts->offsets;
    memset(positions, 0, texts->rows * sizeof *positions);
    for (size_t at = 0, row = 0; (at = text_find(bytes, needle, at)) != TEXT_ABSENT; at = offsets[row + 1]) {
        while (offsets[row + 1] <= at) row++;
        if (at + needle.size <= offsets[row + 1]) positions[row] = at - offsets[row] + 1;
    }
}

static const uint64_t HIGH_BITS = 0x8080808080808080ULL;

/* Up to eight bytes from `at` on, which must lie within the text, and then zeros. */
TEMPLATE uint64_t word_at(Str text, size_t at) {
    uint64_t word = 0;
    if (text.size < sizeof word) {
        for (size_t i = at; i < text.size; i++) word |= (uint64_t)(uint8_t)text.data[i] << 8 * (i - at);
        return word;
    }
    size_t begin = MIN(at, text.size - sizeof word);
    memcpy(&word, text.data + begin, sizeof word);
    return word >> 8 * (at - begin);
}

TEMPLATE size_t continuing_bytes(uint64_t word) {
    return ((word & ~(word << 1) & HIGH_BITS) >> 7) * (HIGH_BITS >> 7) >> 56;
}

bool text_is_ascii(Str text) {
    uint64_t bits = 0;
    for (size_t at = 0; at < text.size; at += sizeof bits) bits |= word_at(text, at);
    return !(bits & HIGH_BITS);
}

size_t utf8_length(Str text) {
    size_t length = text.size;
    for (size_t at = 0; at < text.size; at += sizeof(uint64_t)) length -= continuing_bytes(word_at(text, at));
    return length;
}

size_t utf8_offset(Str text, size_t code_points) {
    if (!code_points) return 0;
    const uint64_t each_byte = HIGH_BITS >> 7;
    for (size_t at = 0; at < text.size; at += sizeof(uint64_t)) {
        uint64_t word = word_at(text, at);
        uint64_t started =
            (((~word | word << 1) & HIGH_BITS) >> 7) * each_byte; /* In each byte: the starts up to it. */
        if (started >> 56 > code_points) {
            uint64_t beyond = (started + (0x7f - code_points) * each_byte) & HIGH_BITS;
            return MIN(at + (size_t)__builtin_ctzll(beyond) / 8, text.size);
        }
        code_points -= started >> 56;
    }
    return text.size;
}

size_t utf8_valid_bytes(Str text) {
    const char *next = text.data, *end = text.data + text.size;
    /* GLib stops at a NUL, which is a code point like any other. */
    while (next < end && !g_utf8_validate_len(next, (size_t)(end - next), &next) && !*next) next++;
    return (size_t)(next - text.data);
}

Str text_fold_case(Str text, bool is_utf8, Buffer *room) {
    char *start = buffer_reserve(room, 2 * text.size), *to = start;
    if (!is_utf8 || text_is_ascii(text) || utf8_valid_bytes(text) != text.size) {
        for (size_t at = 0; at < text.size; at += LANE_COUNT) {
            Lanes lanes = lanes_load(text.data + at);
            lanes |= (Lanes)((Lanes)(lanes - 'A') < 26) & ('a' - 'A');
            memcpy(start + at, &lanes, sizeof lanes);
        }
        return (Str){start, text.size};
    }
    for (const char *from = text.data; from < text.data + text.size; from = g_utf8_next_char(from)) {
        if (*from & 0x80)
            to += g_unichar_to_utf8(g_unichar_tolower(g_utf8_get_char(from)), to);
        else
            *to++ = ascii_lower(*from);
    }
    return (Str){start, (size_t)(to - start)};
}
