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

bool text_is_ascii(Str text) {
    uint8_t bits = 0;
    for (size_t i = 0; i < text.size; i++) bits |= (uint8_t)text.data[i];
    return bits < 0x80;
}

size_t utf8_length(Str text) {
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++) length += !utf8_continues(text.data[i]);
    return length;
}

size_t utf8_offset(Str text, size_t code_points) {
    if (!code_points) return 0;
    for (size_t i = 0; i < text.size; i++)
        if (!utf8_continues(text.data[i]) && !code_points--) return i;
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
    if (is_utf8 && !text_is_ascii(text) && utf8_valid_bytes(text) == text.size)
        for (const char *from = text.data; from < text.data + text.size; from = g_utf8_next_char(from))
            to += g_unichar_to_utf8(g_unichar_tolower(g_utf8_get_char(from)), to);
    else
        for (size_t i = 0; i < text.size; i++) *to++ = ascii_lower(text.data[i]);
    return (Str){start, (size_t)(to - start)};
}
