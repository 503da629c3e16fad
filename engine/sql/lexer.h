/* SQL text to tokens. The lexer has no state, so looking ahead is lexing again, and it never fails: what is not a token
 * becomes TOKEN_BAD, which matters only if the parser gets there. Raw rows may thus follow a statement. */
#pragma once

#include "engine/base/arena.h"
#include "engine/types/literal.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SYMBOL,
    TOKEN_BAD,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    size_t begin, end;
    Str text;            /* As written, with its quotes. */
    const char *problem; /* Of a bad token. */
} Token;

/* The first token at or after `at`, past white space and comments. */
Token lex(Str text, size_t at);

static inline bool is_word_char(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}
/* Whether it is that symbol, or that word in any letter case. */
static inline bool token_is(const Token *token, Str spelling) {
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) && str_equal_ignoring_case(token->text, spelling);
}

/* What a string, a quoted name or a word stands for, in the arena and followed by NUL. */
Str token_value(const Token *token, Arena *arena);
/* False if the number is malformed. */
MUST_USE bool token_number(const Token *token, bool negative, Arena *arena, Literal *out);
