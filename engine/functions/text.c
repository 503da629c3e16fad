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

Near near_of(const Call *call, const Arg *args) {
    Near near = {call->def->variant, call->arg_count};
    for (size_t i = 0; i < MIN(call->arg_count, (size_t)NEAR_ARGS); i++) {
        const Column *column = args[i].column;
        near.args[i].data = column->data;
        near.args[i].offsets = column->offsets;
        near.args[i].mask = args[i].mask;
        bool is_integer = column->type->layout <= LAYOUT_SIGNED && column->type->width - 1U < sizeof(uint64_t);
        if (is_integer && arg_is_constant(args[i])) near.args[i].integer = arg_clamped(args[i], 0);
    }
    return near;
}

void column_expect_more(Column *column, size_t rows) {
    enum { GUESS_MAX = 1 << 19 }; /* The first rows may be unlike the others. */
    if (!column->offsets || !column->rows || rows <= column->rows) return;
    size_t used = MIN(column->offsets[column->rows], (size_t)GUESS_MAX);
    size_t more = MIN((used + used / 8) * (rows - column->rows) / column->rows, (size_t)GUESS_MAX);
    if (column->type->layout == LAYOUT_STRING) {
        column_begin_string(column, more);
    } else if (column->children[0]->type->layout == LAYOUT_STRING) {
        column_reserve(column->children[0], more);
        column_expect_more(column->children[0], column->children[0]->rows + more);
    }
}

void text_find_in_rows(const Column *texts, Str bytes, Str needle, uint64_t *positions) {
    const uint64_t *offsets = texts->offsets;
    memset(positions, 0, texts->rows * sizeof *positions);
    for (size_t at = 0, row = 0; (at = text_find(bytes, needle, at)) != TEXT_ABSENT; at = offsets[row + 1]) {
        while (offsets[row + 1] <= at) row++;
        if (at + needle.size <= offsets[row + 1]) positions[row] = at - offsets[row] + 1;
    }
}

/* The length and the first eight bytes settle nearly every row without a branch. Padding makes the load safe. */
void text_flag_equal_rows(const Column *texts, Str constant, bool negate, uint8_t *restrict flags) {
    const uint64_t *offsets = texts->offsets;
    const char *bytes = texts->data;
    size_t head_size = MIN(constant.size, sizeof(uint64_t));
    uint64_t head = 0, mask = 0;
    if (head_size) memcpy(&head, constant.data, head_size);
    memset(&mask, UINT8_MAX, head_size);
    size_t rows = texts->rows;
    for (size_t i = 0; i < rows; i++) {
        uint64_t word;
        memcpy(&word, bytes + offsets[i], sizeof word);
        flags[i] = !(((offsets[i + 1] - offsets[i]) ^ constant.size) | ((word ^ head) & mask)) ^ negate;
    }
    for (size_t i = 0; constant.size > head_size && i < rows; i++)
        if (flags[i] != negate) flags[i] = !memcmp(bytes + offsets[i], constant.data, constant.size) ^ negate;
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
