#include "daemon/listeners.h"

#include "daemon/log.h"
#include "daemon/streams.h"
#include "daemon/tcp_socket.h"
#include "daemon/unix_socket.h"

#include <unistd.h>

static bool listen_on_tcp(Listeners *listeners, const Config *config, HttpOptions options, Error *err) {
    if (!config->accounts.count) {
        error_set(err, ERR_INVALID_CONFIG_PARAMETER, "listening on TCP needs a user with a password");
        return WITH_HINT(err, "set RIFFLE_PASSWORD, or add a [user NAME] section to the configuration");
    }
    options.accounts = config->accounts.items;
    options.account_count = config->accounts.count;
    options.login_seconds = config->login_seconds;
    if (config->tls_certificate) {
        TRY(stream_read_file(config->tls_certificate, &listeners->tls_certificate, err));
        TRY(stream_read_file(config->tls_key, &listeners->tls_key, err));
        options.tls_certificate = buffer_text(&listeners->tls_certificate);
        options.tls_key = buffer_text(&listeners->tls_key);
    }
    AUTO(buffer) Buffer address = {0};
    TRY(tcp_socket_listen(config->listen, &options.listener, &address, err));
    TRY(http_server_start(&options, &listeners->tcp, err));
    log_line(LOG_INFO, "listening on %s://%s", options.tls_key ? "https" : "http", buffer_text(&address));
    if (!options.tls_key && !str_starts_with(buffer_str(&address), STR("127.")) &&
        !str_starts_with(buffer_str(&address), STR("[::1]")))
        log_line(LOG_WARNING, "passwords and rows cross the network in the clear; set tls_certificate and tls_key");
    return true;
}

bool listeners_start(Listeners *listeners, const Config *config, HttpOptions common, Error *err) {
    common.max_connections = config->max_connections;
    /* TCP first, so that whoever waits for the socket finds both. */
    if (config->listen) TRY(listen_on_tcp(listeners, config, common, err));
    TRY(unix_socket_listen(config->socket, config->socket_mode, &common.listener, err));
    listeners->socket_path = config->socket;
    return http_server_start(&common, &listeners->socket, err);
}

void listeners_release(Listeners *listeners) {
    if (listeners->socket_path) unlink(TAKE(listeners->socket_path));
    http_server_release(&listeners->socket);
    http_server_release(&listeners->tcp);
    buffer_release(&listeners->tls_certificate);
    buffer_release(&listeners->tls_key);
}
