#include "daemon/http/errors.h"

#include <glib.h>
#include <microhttpd.h>

#define COMPATIBLE_VERSION "26.7.2.1"

unsigned http_error_status(const Error *err) {
    switch (err->code) {
    case ERR_BAD_ARGUMENTS:
    case ERR_CANNOT_DECOMPRESS:
    case ERR_CANNOT_PARSE_BOOL:
    case ERR_CANNOT_PARSE_DATE:
    case ERR_CANNOT_PARSE_DATETIME:
    case ERR_CANNOT_PARSE_INPUT_ASSERTION_FAILED:
    case ERR_CANNOT_PARSE_NUMBER:
    case ERR_CANNOT_PARSE_TEXT:
    case ERR_INCORRECT_DATA:
    case ERR_SYNTAX_ERROR:
    case ERR_TYPE_MISMATCH:
    case ERR_VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE: return MHD_HTTP_BAD_REQUEST;
    case ERR_UNKNOWN_DATABASE:
    case ERR_UNKNOWN_FORMAT:
    case ERR_UNKNOWN_FUNCTION:
    case ERR_UNKNOWN_IDENTIFIER:
    case ERR_UNKNOWN_SETTING:
    case ERR_UNKNOWN_TABLE: return MHD_HTTP_NOT_FOUND;
    case ERR_REQUIRED_PASSWORD: return MHD_HTTP_UNAUTHORIZED;
    case ERR_ACCESS_DENIED:
    case ERR_AUTHENTICATION_FAILED: return MHD_HTTP_FORBIDDEN;
    case ERR_TIMEOUT_EXCEEDED: return MHD_HTTP_REQUEST_TIMEOUT;
    case ERR_NOT_IMPLEMENTED: return MHD_HTTP_NOT_IMPLEMENTED;
    default: return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

void http_error_write(const Error *err, Buffer *out) {
    buffer_printf(out, "Code: %d. DB::Exception: %s%s%s%s%s. (%s) (version " COMPATIBLE_VERSION ")\n", err->code,
                  err->place, err->place[0] ? ": " : "", err->message, err->hint[0] ? ". Hint: " : "", err->hint,
                  error_code_name(err->code));
}

void http_error_write_trailer(const Error *err, const char *tag, Buffer *out) {
    buffer_printf(out, EXCEPTION_MARK "%s\r\n", tag);
    size_t text_begin = out->size;
    http_error_write(err, out);
    buffer_printf(out, "%zu %s" EXCEPTION_MARK, out->size - text_begin, tag);
}

static void copy_group(const GMatchInfo *match, int group, char *into, size_t capacity) {
    g_autofree char *text = g_match_info_fetch(match, group);
    g_strlcpy(into, text ? text : "", capacity);
}

void http_error_read(Str text, Error *err) {
    g_autoptr(GRegex) layout = g_regex_new("^Code: (\\d{1,4})\\. DB::Exception: (?:(line \\d+, column \\d+): "
                                           ")?(.*?)(?:\\. Hint: (.*))?\\. \\(\\w+\\) \\(version ",
                                           G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    error_set(err, ERR_NETWORK_ERROR, "the daemon answered %s", excerpt(text).text);
    if (!g_regex_match_full(layout, text.data, (gssize)text.size, 0, 0, &match, NULL)) return;
    g_autofree char *code = g_match_info_fetch(match, 1);
    err->code = (ErrorCode)g_ascii_strtoll(code, NULL, 10);
    copy_group(match, 2, err->place, sizeof err->place);
    copy_group(match, 3, err->message, sizeof err->message);
    copy_group(match, 4, err->hint, sizeof err->hint);
}
