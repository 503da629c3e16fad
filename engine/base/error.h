/* A fallible function returns bool and fills its caller's Error, which never allocates. */
#pragma once

#include "engine/base/str.h"

typedef enum ErrorCode {
    ERR_NONE,
#define ERROR_CODE(name, number) ERR_##name = (number),
#include "engine/base/error_codes.def"
#undef ERROR_CODE
} ErrorCode;

typedef struct Error {
    ErrorCode code;
    int64_t position;  /* Byte index into the SQL text, or -1. */
    char place[160];   /* "views.sql:4:8", once error_locate has turned the position into one; else empty. */
    char message[512]; /* What went wrong, with the offending value. */
    char hint[256];    /* What to try next; may be empty. */
} Error;

/* Each of these yields false, for `return FAIL(...)`. They are macros so that the compiler can see that. */
#define FAIL(err, code, ...) (error_set(err, code, __VA_ARGS__), false)
#define FAIL_AT(err, position, code, ...) (error_set(err, code, __VA_ARGS__), error_set_position(err, position), false)
/* These add to an error that is already set. */
#define WITH_HINT(err, ...) (error_set_hint(err, __VA_ARGS__), false)
#define WITH_CONTEXT(err, ...) (error_prepend(err, __VA_ARGS__), false)
#define WITH_POSITION(err, position) (error_set_position(err, position), false)
#define WITH_SUGGESTION(err, suggestion) (error_suggest(err, suggestion), false)

PRINTF(3) void error_set(Error *err, ErrorCode code, const char *format, ...);
PRINTF(2) void error_set_hint(Error *err, const char *format, ...);
PRINTF(2) void error_prepend(Error *err, const char *format, ...); /* Gives "context: message". */
void error_set_position(Error *err, int64_t position);             /* The first, innermost position stands. */
void error_suggest(Error *err, const Suggestion *suggestion);      /* "did you mean", if anything was close. */
/* Turns the position into a line and column of `text`. `origin` is a file name, or NULL. */
void error_locate(Error *err, const char *origin, Str text);

const char *error_code_name(ErrorCode code);
/* Whether the machine or the operator is the cause (memory, disk, cancellation), so that no row is to blame. */
bool error_is_environmental(const Error *err);

/* "UNKNOWN_FUNCTION at views.sql:4:8: no function named 'lenght'. Hint: did you mean 'length'?" */
typedef struct ErrorText {
    char text[1024];
} ErrorText;
ErrorText error_text(const Error *err);

/* A user's value made fit for a message: quoted, cut short, and with control characters escaped. */
typedef struct Excerpt {
    char text[136];
} Excerpt;
Excerpt excerpt(Str value);
