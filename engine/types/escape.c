/* Backslash escapes and quotes, in both directions. */
#include "engine/types/parse.h"
#include "engine/types/print.h"

#include <glib.h>

static void print_escaped_within(Buffer *out, Str text, char quote) {
    static const char letters[256] = {
        ['\0'] = '0', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['\\'] = '\\'};
    char *at = buffer_reserve(out, 2 * text.size);
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i], letter = byte == quote ? quote : letters[(uint8_t)byte];
        if (UNLIKELY(letter)) *at++ = '\\', byte = letter;
        *at++ = byte;
    }
    out->size = (size_t)(at - out->data);
}

static void print_within(Buffer *out, Str text, char quote) {
    buffer_append_char(out, quote);
    print_escaped_within(out, text, quote);
    buffer_append_char(out, quote);
}

void print_escaped(Buffer *out, Str text) { print_escaped_within(out, text, '\''); }
void print_quoted(Buffer *out, Str text) { print_within(out, text, '\''); }

void print_identifier(Buffer *out, Str name) {
    static const char *const keywords[] = {"all", "distinct", "from", "null", "select", "table", "values"};
    bool is_plain = name.size && !g_ascii_isdigit(name.data[0]);
    for (size_t i = 0; i < name.size; i++) is_plain &= g_ascii_isalnum(name.data[i]) || name.data[i] == '_';
    for (size_t i = 0; i < COUNT_OF(keywords); i++) is_plain &= !str_equal_ignoring_case(name, str_from(keywords[i]));
    if (is_plain)
        buffer_append_str(out, name);
    else
        print_within(out, name, '`');
}

void print_literal(Buffer *out, const Literal *literal) {
    char text[SPELL_MAX_BYTES], *end = text;
    switch (literal->kind) {
    case LITERAL_NULL: end = stpcpy(text, "NULL"); break;
    case LITERAL_BOOL: end = stpcpy(text, literal->unsigned_value ? "true" : "false"); break;
    case LITERAL_UNSIGNED: end = spell_unsigned(text, literal->unsigned_value); break;
    case LITERAL_NEGATIVE: end = spell_signed(text, literal->negative_value); break;
    case LITERAL_STRING: print_quoted(out, literal->text); break;
    case LITERAL_FLOAT:
        *(end = spell_double(text, literal->float_value)) = '\0';
        if (!strpbrk(text, ".en")) *end++ = '.'; /* So that it does not read back as an integer. */
        break;
    }
    buffer_append(out, text, (size_t)(end - text));
}

/* Resolves the escape whose backslash is text.data[at], and returns where the text goes on. */
static size_t parse_escape(Buffer *out, Str text, size_t at) {
    static const char letters[] = "abefnrtv0\\'\"`/=", bytes[] = "\a\b\033\f\n\r\t\v\0\\'\"`/=";
    if (at + 1 == text.size) {
        buffer_append_char(out, '\\');
        return text.size;
    }
    const char *next = text.data + at + 1, *known = memchr(letters, next[0], sizeof letters - 1);
    if (next[0] == 'x' && at + 3 < text.size && g_ascii_isxdigit(next[1]) && g_ascii_isxdigit(next[2])) {
        buffer_append_char(out, (char)(g_ascii_xdigit_value(next[1]) * 16 + g_ascii_xdigit_value(next[2])));
        return at + 4;
    }
    if (known)
        buffer_append_char(out, bytes[known - letters]);
    else if (g_ascii_iscntrl(next[0]))
        buffer_append_char(out, next[0]);
    else if (next[0] != 'N') /* Others keep their backslash, which LIKE and regular expressions need. */
        buffer_append(out, next - 1, 2);
    return at + 2;
}

void parse_escapes(Buffer *out, Str text) {
    for (size_t at = 0; at < text.size;) {
        const char *backslash = memchr(text.data + at, '\\', text.size - at);
        size_t end = backslash ? (size_t)(backslash - text.data) : text.size;
        buffer_append_str(out, str_slice(text, at, end));
        at = backslash ? parse_escape(out, text, end) : end;
    }
}

bool parse_quoted_text(Str *rest, Buffer *out) {
    char quote = rest->data[0];
    for (size_t at = 1; at < rest->size;) {
        char byte = rest->data[at];
        if (byte == '\\') {
            at = parse_escape(out, *rest, at);
        } else if (byte != quote || (at + 1 < rest->size && rest->data[at + 1] == quote)) {
            buffer_append_char(out, byte);
            at += byte == quote ? 2 : 1;
        } else {
            *rest = str_slice(*rest, at + 1, rest->size);
            return true;
        }
    }
    return false;
}
