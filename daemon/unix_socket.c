#include "daemon/unix_socket.h"

#include <errno.h>
#include <glib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int open_socket(void) { return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

static bool remove_if_stale(const struct sockaddr_un *address, Error *err) {
    const char *path = address->sun_path;
    struct stat existing;
    if (lstat(path, &existing)) return true;
    if (!S_ISSOCK(existing.st_mode)) return FAIL(err, ERR_NETWORK_ERROR, "%s exists and is not a socket", path);
    int probe = open_socket();
    bool is_stale = connect(probe, (const struct sockaddr *)address, sizeof *address) && errno == ECONNREFUSED;
    close(probe);
    if (!is_stale) {
        error_set(err, ERR_NETWORK_ERROR, "another process is listening on %s", path);
        return WITH_HINT(err, "give this daemon a --socket of its own");
    }
    unlink(path);
    return true;
}

bool unix_socket_listen(const char *path, unsigned mode, int *out, Error *err) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return FAIL(err, ERR_NETWORK_ERROR, "a socket's path has at most %zu bytes, and %s is longer",
                    sizeof address.sun_path - 1, excerpt(str_from(path)).text);
    TRY(remove_if_stale(&address, err));
    g_autofree char *directory = g_path_get_dirname(path);
    int listener = g_mkdir_with_parents(directory, 0755) ? -1 : open_socket();
    /* Nobody can connect before listen, so the mode is never too wide. */
    if (listener >= 0 && !bind(listener, (struct sockaddr *)&address, sizeof address) && !chmod(path, mode) &&
        !listen(listener, SOMAXCONN)) {
        *out = listener;
        return true;
    }
    error_set(err, ERR_NETWORK_ERROR, "cannot listen on %s: %s", path, g_strerror(errno));
    if (listener >= 0) close(listener);
    return false;
}

bool unix_socket_owner(const char *path, pid_t *out, Error *err) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    struct ucred peer = {0};
    int probe = open_socket();
    if (connect(probe, (struct sockaddr *)&address, sizeof address) ||
        getsockopt(probe, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}))
        error_set(err, ERR_NETWORK_ERROR, "cannot connect to %s: %s", path, g_strerror(errno));
    else if (!peer.pid)
        error_set(err, ERR_NETWORK_ERROR, "the daemon on %s runs in a process namespace that is hidden from here",
                  path);
    close(probe);
    *out = peer.pid;
    return peer.pid > 0;
}
