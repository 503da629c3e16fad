#include "engine/base/error.h"

#include <glib.h>
#include <stdarg.h>

void error_set(Error *err, ErrorCode code, const char *format, ...) {
    Error fresh = {.code = code, .position = -1}; /* The arguments may point into *err. */
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *err = fresh;
}

void error_set_hint(Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(err->hint, sizeof err->hint, format, arguments);
    va_end(arguments);
}

void error_prepend(Error *err, const char *format, ...) {
    char message[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    g_strlcat(message, ": ", sizeof message);
    g_strlcat(message, err->message, sizeof message);
    g_strlcpy(err->message, message, sizeof err->message);
}

void error_set_position(Error *err, int64_t position) {
    if (err->position < 0) err->position = position;
}

void error_suggest(Error *err, const Suggestion *suggestion) {
    if (suggestion->best) error_set_hint(err, "did you mean '%s'?", suggestion->best);
}

static bool continues_character(char byte) { return ((uint8_t)byte & 0xc0) == 0x80; }

void error_locate(Error *err, const char *origin, Str text) {
    if (err->place[0]) return;
    if (err->position < 0 || (size_t)err->position > text.size) {
        if (origin) g_strlcpy(err->place, origin, sizeof err->place);
        return;
    }
    size_t line = 1, column = 1;
    for (int64_t i = 0; i < err->position; i++) {
        line += text.data[i] == '\n';
        column = text.data[i] == '\n' ? 1 : column + !continues_character(text.data[i]);
    }
    if (origin)
        g_snprintf(err->place, sizeof err->place, "%s:%zu:%zu", origin, line, column);
    else
        g_snprintf(err->place, sizeof err->place, "line %zu, column %zu", line, column);
}

const char *error_code_name(ErrorCode code) {
    switch (code) {
    case ERR_NONE: break;
#define ERROR_CODE(name, number) \
    case ERR_##name: return #name;
#include "engine/base/error_codes.def"
#undef ERROR_CODE
    }
    return "OK";
}

bool error_is_environmental(const Error *err) {
    switch (err->code) {
    case ERR_CANNOT_FSYNC:
    case ERR_CANNOT_OPEN_FILE:
    case ERR_CANNOT_READ_FROM_FILE_DESCRIPTOR:
    case ERR_CANNOT_WRITE_TO_FILE_DESCRIPTOR:
    case ERR_CHECKSUM_DOESNT_MATCH:
    case ERR_CORRUPTED_DATA:
    case ERR_DICTIONARIES_WAS_NOT_LOADED:
    case ERR_MEMORY_LIMIT_EXCEEDED:
    case ERR_NOT_ENOUGH_SPACE:
    case ERR_QUERY_WAS_CANCELLED:
    case ERR_TIMEOUT_EXCEEDED: return true;
    default: return false;
    }
}

ErrorText error_text(const Error *err) {
    ErrorText result;
    g_snprintf(result.text, sizeof result.text, "%s%s%s: %s%s%s", error_code_name(err->code),
               err->place[0] ? " at " : "", err->place, err->message, err->hint[0] ? ". Hint: " : "", err->hint);
    return result;
}

Excerpt excerpt(Str value) {
    enum { ROOM_FOR_ENDING = 12 };
    Excerpt result = {"'"};
    size_t size = 1, used = 0;
    while (used < value.size && size < sizeof result.text - ROOM_FOR_ENDING) {
        const char *next = value.data + used;
        gunichar character = g_utf8_get_char_validated(next, (gssize)MIN(value.size - used, 4));
        bool printable = g_unichar_validate(character) && !g_unichar_iscntrl(character);
        size_t length = printable ? (size_t)(g_utf8_next_char(next) - next) : 1;
        if (printable)
            memcpy(result.text + size, next, length);
        else
            g_snprintf(result.text + size, sizeof "\\xFF", "\\x%02X", (uint8_t)*next);
        size += printable ? length : strlen("\\xFF");
        used += length;
    }
    g_strlcpy(result.text + size, used < value.size ? "...'" : "'", sizeof result.text - size);
    return result;
}
