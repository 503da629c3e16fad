#include "engine/sql/lexer.h"

#include "engine/types/parse.h"

#include <glib.h>
#include <inttypes.h>

/* Text that was pasted from a document has typographic quotes and minus signs. Each is three bytes of UTF-8. */
#define OPEN_SINGLE "\u2018"
#define CLOSE_SINGLE "\u2019"
#define OPEN_DOUBLE "\u201c"
#define CLOSE_DOUBLE "\u201d"
#define MINUS_SIGN "\u2212"
enum { TYPOGRAPHIC_BYTES = 3 };

static char char_at(Str text, size_t at) { return at < text.size ? text.data[at] : '\0'; }
static bool has_at(Str text, size_t at, const char *wanted) {
    return str_starts_with(str_slice(text, at, text.size), str_from(wanted));
}

/* Just past the next `closing`, or 0. */
static size_t end_of(Str text, size_t at, Str closing) {
    const char *found = memmem(text.data + at, text.size - at, closing.data, closing.size);
    return found ? (size_t)(found - text.data) + closing.size : 0;
}

static size_t space_bytes(Str text, size_t at) {
    char c = text.data[at];
    if (c == ' ' || (c >= '\t' && c <= '\r')) return 1;
    if ((unsigned char)c < 0x80) return 0;
    gunichar code = g_utf8_get_char_validated(text.data + at, (gssize)MIN(text.size - at, 4));
    if (!g_unichar_validate(code)) return 0;
    bool zero_width = code == 0xfeff || code == 0x2060 || (code >= 0x200b && code <= 0x200d);
    return zero_width || g_unichar_isspace(code) ? (size_t)g_unichar_to_utf8(code, NULL) : 0;
}

/* Comments nest. Gives 0 if this one never ends. */
static size_t end_of_block_comment(Str text, size_t at) {
    for (size_t depth = 0; at < text.size;) {
        bool opens = has_at(text, at, "/*"), closes = has_at(text, at, "*/");
        at += opens || closes ? 2 : 1;
        if (opens) depth++;
        if (closes && !--depth) return at;
    }
    return 0;
}

static size_t skip_space(Str text, size_t at) {
    while (at < text.size) {
        char c = text.data[at], next = char_at(text, at + 1);
        size_t end = at + space_bytes(text, at);
        if (((c == '-' || c == '/') && next == c) || (c == '#' && (next == ' ' || next == '!'))) {
            while (end < text.size && text.data[end] != '\n' && text.data[end] != '\r') end++;
        } else if (c == '/' && next == '*') {
            end = end_of_block_comment(text, at);
        }
        if (end <= at) break;
        at = end;
    }
    return at;
}

static size_t end_of_quoted(Str text, size_t at) {
    char quote = text.data[at];
    for (at++; at < text.size; at++) {
        if (text.data[at] == quote && char_at(text, at + 1) != quote) return at + 1;
        if (text.data[at] == quote || text.data[at] == '\\') at++;
    }
    return 0;
}

static size_t end_of_word(Str text, size_t at) {
    while (is_word_char(char_at(text, at))) at++;
    return at;
}

static size_t end_of_digits(Str text, size_t at) {
    while (g_ascii_isdigit(char_at(text, at)) || (char_at(text, at) == '_' && g_ascii_isdigit(char_at(text, at + 1))))
        at++;
    return at;
}

static size_t end_of_decimal(Str text, size_t at) {
    at = end_of_digits(text, at);
    if (char_at(text, at) == '.') at = end_of_digits(text, at + 1);
    if (g_ascii_tolower(char_at(text, at)) != 'e') return at;
    size_t digits = at + 1 + (char_at(text, at + 1) == '-' || char_at(text, at + 1) == '+');
    return g_ascii_isdigit(char_at(text, digits)) ? end_of_digits(text, digits) : at;
}

static unsigned radix_of(Str text, size_t at) {
    char mark = char_at(text, at) == '0' ? g_ascii_tolower(char_at(text, at + 1)) : '\0';
    return mark == 'x' ? 16 : mark == 'b' ? 2 : 10;
}

/* Whether a dot here selects from what stands before it, as in t.1.2, rather than starting a fraction. */
static bool follows_operand(Str text, size_t at) {
    char before = at ? text.data[at - 1] : ' ';
    return is_word_char(before) || before == ')' || before == ']' || before == '`' || before == '"';
}

static Token token_to(Str text, TokenKind kind, size_t begin, size_t end) {
    return (Token){kind, begin, end, str_slice(text, begin, end)};
}

static Token bad_token(Str text, size_t at, const char *problem) {
    Token token = token_to(text, TOKEN_BAD, at, text.size);
    token.problem = problem;
    return token;
}

static Token quoted_token(Str text, TokenKind kind, size_t begin, size_t end) {
    return end ? token_to(text, kind, begin, end) : bad_token(text, begin, "this quote is never closed");
}

static Token lex_number(Str text, size_t at) {
    if (radix_of(text, at) != 10) return token_to(text, TOKEN_NUMBER, at, end_of_word(text, at));
    size_t end = at && text.data[at - 1] == '.' ? end_of_digits(text, at) : end_of_decimal(text, at);
    /* A name may start with digits, as in 7d_total. */
    if (end_of_word(text, at) > end) return token_to(text, TOKEN_WORD, at, end_of_word(text, at));
    return token_to(text, TOKEN_NUMBER, at, end_of_word(text, end));
}

static Token lex_word(Str text, size_t at) {
    char c = g_ascii_tolower(text.data[at]);
    if (c == 'x' && char_at(text, at + 1) == '\'') {
        size_t end = at + 2;
        while (g_ascii_isxdigit(char_at(text, end))) end++;
        if (char_at(text, end) != '\'') return bad_token(text, at, "x'...' takes hexadecimal digits");
        return token_to(text, TOKEN_STRING, at, end + 1);
    }
    return token_to(text, TOKEN_WORD, at, end_of_word(text, at));
}

static Token lex_symbol(Str text, size_t at) {
    static const char *const long_symbols[] = {"<=>", "->", "::", "||", "<=", ">=", "<>", "!=", "=="};
    char c = text.data[at];
    if (c && strchr("()[]{},;.*+/%?", c) && !has_at(text, at, "/*")) return token_to(text, TOKEN_SYMBOL, at, at + 1);
    for (size_t i = 0; i < COUNT_OF(long_symbols); i++)
        if (has_at(text, at, long_symbols[i])) return token_to(text, TOKEN_SYMBOL, at, at + strlen(long_symbols[i]));
    if (c && strchr("-:<>=", c)) return token_to(text, TOKEN_SYMBOL, at, at + 1);
    if (c == '/') return bad_token(text, at, "this comment is never closed");
    if (has_at(text, at, MINUS_SIGN)) return (Token){TOKEN_SYMBOL, at, at + TYPOGRAPHIC_BYTES, STR("-")};
    if (has_at(text, at, OPEN_SINGLE)) return quoted_token(text, TOKEN_STRING, at, end_of(text, at, STR(CLOSE_SINGLE)));
    if (has_at(text, at, OPEN_DOUBLE))
        return quoted_token(text, TOKEN_QUOTED_NAME, at, end_of(text, at, STR(CLOSE_DOUBLE)));
    if ((unsigned char)c >= 0x80) return bad_token(text, at, "a name with letters beyond ASCII needs `back quotes`");
    return bad_token(text, at, "this character is not part of SQL");
}

Token lex(Str text, size_t at) {
    at = skip_space(text, at);
    if (at == text.size) return token_to(text, TOKEN_END, at, at);
    char c = text.data[at];
    if (g_ascii_isdigit(c) || (c == '.' && g_ascii_isdigit(char_at(text, at + 1)) && !follows_operand(text, at)))
        return lex_number(text, at);
    if (is_word_char(c)) return lex_word(text, at);
    if (c == '\'') return quoted_token(text, TOKEN_STRING, at, end_of_quoted(text, at));
    if (c == '`' || c == '"') return quoted_token(text, TOKEN_QUOTED_NAME, at, end_of_quoted(text, at));
    if (c == '$' && char_at(text, end_of_word(text, at + 1)) == '$') {
        size_t body = end_of_word(text, at + 1) + 1;
        return quoted_token(text, TOKEN_STRING, at, end_of(text, body, str_slice(text, at, body)));
    }
    return lex_symbol(text, at);
}

static void append_unquoted(Buffer *out, Str inner, char quote) {
    size_t begin = 0;
    for (size_t i = 0; i < inner.size; i++) {
        if (inner.data[i] == quote) {
            parse_escapes(out, str_slice(inner, begin, i + 1));
            begin = i + 2;
        }
        if (inner.data[i] == quote || inner.data[i] == '\\') i++;
    }
    parse_escapes(out, str_slice(inner, begin, inner.size));
}

static void append_unhexed(Buffer *out, Str digits) {
    for (size_t end = 2 - digits.size % 2; end <= digits.size; end += 2) {
        int high = end > 1 ? g_ascii_xdigit_value(digits.data[end - 2]) : 0;
        buffer_append_char(out, (char)(high << 4 | g_ascii_xdigit_value(digits.data[end - 1])));
    }
}

Str token_value(const Token *token, Arena *arena) {
    Str text = token->text;
    AUTO(buffer) Buffer bytes = {0};
    if (token->kind == TOKEN_STRING || token->kind == TOKEN_QUOTED_NAME) {
        char first = text.data[0];
        if (first == '$') {
            size_t tag_bytes = end_of_word(text, 1) + 1;
            text = str_slice(text, tag_bytes, text.size - tag_bytes);
        } else if ((unsigned char)first >= 0x80) {
            text = str_slice(text, TYPOGRAPHIC_BYTES, text.size - TYPOGRAPHIC_BYTES);
        } else {
            if (is_word_char(first)) append_unhexed(&bytes, str_slice(text, 2, text.size - 1));
            if (!is_word_char(first)) append_unquoted(&bytes, str_slice(text, 1, text.size - 1), first);
            text = buffer_str(&bytes);
        }
    }
    return (Str){arena_text(arena, text), text.size};
}

static bool read_integer(Str digits, unsigned radix, uint64_t *out) {
    *out = 0;
    for (size_t i = 0; i < digits.size; i++) {
        unsigned digit = (unsigned)g_ascii_xdigit_value(digits.data[i]);
        if (digit >= radix || __builtin_mul_overflow(*out, radix, out) || __builtin_add_overflow(*out, digit, out))
            return false;
    }
    return digits.size > 0;
}

bool token_number(const Token *token, bool negative, Arena *arena, Literal *out) {
    char *spelling = arena_alloc(arena, token->text.size + 2);
    size_t size = 0;
    if (negative) spelling[size++] = '-';
    for (size_t i = 0; i < token->text.size; i++)
        if (token->text.data[i] != '_') spelling[size++] = token->text.data[i];
    *out = (Literal){.text = {spelling, size}};

    unsigned radix = radix_of(token->text, 0);
    uint64_t magnitude;
    bool whole = read_integer(str_slice(out->text, negative + (radix == 10 ? 0 : 2), size), radix, &magnitude);
    if (!whole || (negative && magnitude > 1ULL << 63)) {
        out->kind = LITERAL_FLOAT;
        return radix == 10 && parse_double(out->text, &out->float_value);
    }
    out->kind = negative && magnitude ? LITERAL_NEGATIVE : LITERAL_UNSIGNED;
    out->unsigned_value = negative ? 0 - magnitude : magnitude;
    if (radix != 10) out->text = str_from(arena_printf(arena, "%s%" PRIu64, negative ? "-" : "", magnitude));
    return true;
}
