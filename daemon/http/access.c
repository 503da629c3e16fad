#include "daemon/http/access.h"

#include <glib.h>

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *parameter(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

bool access_is_browser(struct MHD_Connection *connection) {
    const char *agent = header(connection, MHD_HTTP_HEADER_USER_AGENT);
    return (agent && g_str_has_prefix(agent, "Mozilla/")) || header(connection, "Origin") ||
           header(connection, "Sec-Fetch-Site");
}

/* "user:password" from an Authorization header, or NULL. */
static char *decode_basic(const char *authorization) {
    static const char scheme[] = "Basic ";
    if (!authorization || g_ascii_strncasecmp(authorization, scheme, strlen(scheme))) return NULL;
    gsize size;
    g_autofree guchar *decoded = g_base64_decode(authorization + strlen(scheme), &size);
    return decoded && !memchr(decoded, '\0', size) ? g_strndup((char *)decoded, size) : NULL;
}

bool access_read_login(struct MHD_Connection *connection, const Users *users, Login *out, Error *err) {
    g_autofree char *basic = decode_basic(header(connection, MHD_HTTP_HEADER_AUTHORIZATION));
    char *colon = basic ? strchr(basic, ':') : NULL;
    if (colon) *colon = '\0';
    const struct Form {
        const char *name, *password;
    } forms[] = {{basic, colon ? colon + 1 : NULL},
                 {header(connection, "X-ClickHouse-User"), header(connection, "X-ClickHouse-Key")},
                 {parameter(connection, "user"), parameter(connection, "password")}},
      *given = NULL;
    for (const struct Form *form = forms; form < forms + COUNT_OF(forms); form++) {
        if (!form->name && !form->password) continue;
        if (given)
            return FAIL(err, ERR_AUTHENTICATION_FAILED,
                        "log in by only one of Basic authentication, X-ClickHouse-User and the URL's parameters");
        given = form;
    }
    if (!given || !given->password || !given->password[0])
        return FAIL(err, ERR_REQUIRED_PASSWORD, "a password is required");
    users_make_login(users, given->name && given->name[0] ? given->name : "default", given->password, out);
    return true;
}

static bool is_on_host(const char *url, const char *host) {
    const char *separator = url ? strstr(url, "://") : NULL;
    if (!separator || !host) return false;
    const char *authority = separator + strlen("://");
    return str_equal_ignoring_case((Str){authority, strcspn(authority, "/")}, str_from(host));
}

/* A browser attaches a remembered password to any request for this host, whoever caused it. It tells the cause by
 * Sec-Fetch-Site, but only over TLS and to localhost; elsewhere by Origin, but not for links and images; and a page can
 * withhold the Referer. So a browser's request passes only if one of the three vouches for it. */
bool access_check_site(struct MHD_Connection *connection, Error *err) {
    if (!access_is_browser(connection)) return true;
    const char *site = header(connection, "Sec-Fetch-Site"), *origin = header(connection, "Origin");
    if (site ? !strcmp(site, "same-origin") || !strcmp(site, "none")
             : is_on_host(origin ? origin : header(connection, MHD_HTTP_HEADER_REFERER),
                          header(connection, MHD_HTTP_HEADER_HOST)))
        return true;
    error_set(err, ERR_ACCESS_DENIED, "a browser may send statements only from the daemon's own pages");
    return WITH_HINT(err, "open /console; a program that is not a browser must not call itself Mozilla in User-Agent");
}

bool access_check_host(struct MHD_Connection *connection, Error *err) {
    const char *host = header(connection, MHD_HTTP_HEADER_HOST);
    if (!host || !access_is_browser(connection) || host[0] == '[') return true;
    g_autofree char *name = g_strndup(host, strcspn(host, ":"));
    if (!g_ascii_strcasecmp(name, "localhost") || g_hostname_is_ip_address(name)) return true;
    error_set(err, ERR_ACCESS_DENIED, "a browser must reach the socket as localhost or by an IP address, not as %s",
              excerpt(str_from(name)).text);
    return WITH_HINT(err, "to use a host name, listen on TCP, where a password is asked");
}
