#include "daemon/http/form.h"

#include "daemon/streams.h"

#include <glib.h>

enum { FORM_BYTES_MAX = 16 << 20, FORM_PARTS_MAX = 2000 };

bool form_is_type(const char *content_type) { return g_str_has_prefix(content_type, "multipart/form-data"); }

/* Takes what stands before the mark, and the mark, off the front of `rest`. */
static bool take_until(Str *rest, Str mark, Str *before) {
    const char *found = memmem(rest->data, rest->size, mark.data, mark.size);
    if (!found) return false;
    *before = str_slice(*rest, 0, (size_t)(found - rest->data));
    *rest = str_slice(*rest, before->size + mark.size, rest->size);
    return true;
}

/* The value of `; name=value` or `; name="value"` in a header, or NULL. */
static char *header_attribute(Str header, const char *name, Arena *arena) {
    const char *text = arena_text(arena, header), *wanted = arena_printf(arena, "%s=", name);
    for (const char *at = strchr(text, ';'); at; at = strchr(at, ';')) {
        at += 1 + strspn(at + 1, " \t");
        if (g_ascii_strncasecmp(at, wanted, strlen(wanted))) continue;
        at += strlen(wanted);
        bool is_quoted = *at == '"';
        return arena_text(arena, (Str){at + is_quoted, strcspn(at + is_quoted, is_quoted ? "\"" : "; \r")});
    }
    return NULL;
}

static bool refuse_form(Error *err) {
    return FAIL(err, ERR_BAD_ARGUMENTS, "the body is not valid multipart/form-data");
}

static bool add_part(Str part, HttpStatement *statement, Error *err) {
    Str headers;
    TRY(take_until(&part, STR("\r\n\r\n"), &headers) || refuse_form(err));
    const char *name = header_attribute(headers, "name", statement->arena);
    TRY(name || refuse_form(err));
    if (header_attribute(headers, "filename", statement->arena)) {
        error_set(err, ERR_NOT_IMPLEMENTED, "%s is a file, and external tables are not supported",
                  excerpt(str_from(name)).text);
        return WITH_HINT(err, "insert the rows into a table first");
    }
    if (strcmp(name, "query") != 0 && !g_str_has_prefix(name, "param_"))
        return FAIL(err, ERR_BAD_ARGUMENTS, "a form has only `query` and `param_` parts, not %s",
                    excerpt(str_from(name)).text);
    http_statement_add(statement, name, part);
    return true;
}

bool form_read(const char *content_type, ByteSource *body, HttpStatement *statement, Error *err) {
    const char *boundary = header_attribute(str_from(content_type), "boundary", statement->arena);
    TRY(boundary || refuse_form(err));
    AUTO(buffer) Buffer text = {0};
    buffer_append_text(&text, "\r\n"); /* So that the first boundary looks like the others. */
    TRY(stream_fill(body, FORM_BYTES_MAX, &text, err));
    if (text.size >= FORM_BYTES_MAX)
        return FAIL(err, ERR_BAD_ARGUMENTS, "a form has at most %d MiB", FORM_BYTES_MAX >> 20);
    Str rest = buffer_str(&text), mark = str_from(arena_printf(statement->arena, "\r\n--%s", boundary)), part;
    TRY(take_until(&rest, mark, &part) || refuse_form(err));
    for (size_t count = 0; !str_starts_with(rest, STR("--")); count++) {
        if (count == FORM_PARTS_MAX) return FAIL(err, ERR_BAD_ARGUMENTS, "a form has at most %d parts", FORM_PARTS_MAX);
        TRY((take_until(&rest, mark, &part) || refuse_form(err)) && add_part(part, statement, err));
    }
    return true;
}
