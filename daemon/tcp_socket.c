#include "daemon/tcp_socket.h"

#include <errno.h>
#include <glib.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

static bool split_address(const char *address, Str *host, const char **port, Error *err) {
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, NULL, NULL)) {
        error_set(err, ERR_INVALID_CONFIG_PARAMETER, "%s is not HOST:PORT", excerpt(str_from(address)).text);
        return WITH_HINT(err, "127.0.0.1:8123 is for this machine alone, and 0.0.0.0:8123 or [::]:8123 for all");
    }
    bool has_brackets = address[0] == '[' && colon[-1] == ']';
    *host = str_slice(str_from(address), has_brackets, (size_t)(colon - address) - has_brackets);
    *port = colon + 1;
    return true;
}

bool tcp_address_check(const char *address, Error *err) {
    Str host;
    const char *port;
    return split_address(address, &host, &port, err);
}

/* -1 with errno on failure. */
static int listen_at(const struct addrinfo *place) {
    static const int yes = 1;
    int listener = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || (!setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) &&
                         !bind(listener, place->ai_addr, place->ai_addrlen) && !listen(listener, SOMAXCONN)))
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

static void append_bound_address(int listener, Buffer *out) {
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    if (!getsockname(listener, (struct sockaddr *)&address, &size))
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    buffer_printf(out, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

bool tcp_socket_listen(const char *address, int *out, Buffer *bound, Error *err) {
    Str host;
    const char *port;
    TRY(split_address(address, &host, &port, err));
    AUTO(memory) char *name = memory_copy_text(host);
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *places;
    int problem = getaddrinfo(name, port, &hints, &places);
    if (problem) return FAIL(err, ERR_NETWORK_ERROR, "cannot listen on %s: %s", address, gai_strerror(problem));
    *out = -1;
    for (const struct addrinfo *place = places; place && *out < 0; place = place->ai_next) *out = listen_at(place);
    if (*out < 0) error_set(err, ERR_NETWORK_ERROR, "cannot listen on %s: %s", address, g_strerror(errno));
    freeaddrinfo(places);
    if (*out >= 0) append_bound_address(*out, bound);
    return *out >= 0;
}
