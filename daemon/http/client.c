#include "daemon/http/client.h"

#include "daemon/config.h"
#include "daemon/http/errors.h"

#include <curl/curl.h>
#include <glib.h>

enum { STATUS_OK = 200, UPLOAD_BLOCK_BYTES = 256 << 10 };

struct HttpClient {
    Arena *arena;
    const char *socket;
    CURL *curl;
    struct curl_slist *headers;
};

typedef struct Transfer {
    CURL *curl;
    const HttpRequest *request;
    Str unsent_text;
    Buffer held; /* What is, or may turn out to be, the text of an error. */
    bool is_error;
    bool has_failed_here;
    Error *err;
} Transfer;

HttpClient *http_client_new(const char *socket_or_null) {
    HttpClient *client = NEW(HttpClient);
    client->arena = arena_new();
    client->socket = socket_or_null ? socket_or_null : config_default_socket(client->arena);
    client->curl = curl_easy_init();
    ASSERT(client->curl);
    client->headers = curl_slist_append(NULL, "Expect:");
    return client;
}

void http_client_release(HttpClient **client) {
    if (!*client) return;
    curl_easy_cleanup((*client)->curl);
    curl_slist_free_all((*client)->headers);
    arena_release(&(*client)->arena);
    memory_release(client);
}

void http_target_add(Buffer *target, const char *name, Str value) {
    g_autofree char *escaped_name = g_uri_escape_string(name, NULL, false);
    g_autofree char *escaped_value = g_uri_escape_bytes((const guint8 *)value.data, value.size, NULL);
    buffer_printf(target, "%c%s=%s", strchr(buffer_text(target), '?') ? '&' : '?', escaped_name, escaped_value);
}

static size_t give_body(char *into, size_t one, size_t capacity, void *context) {
    Transfer *transfer = context;
    ByteSource *data = transfer->request->data;
    size_t bytes = MIN(capacity, transfer->unsent_text.size);
    memcpy(into, transfer->unsent_text.data, bytes);
    transfer->unsent_text = str_slice(transfer->unsent_text, bytes, transfer->unsent_text.size);
    transfer->has_failed_here = !bytes && !data->read(data, into, capacity, &bytes, transfer->err);
    return transfer->has_failed_here ? CURL_READFUNC_ABORT : bytes;
}

static bool pass_on(Transfer *transfer, size_t bytes, size_t skipped_bytes) {
    Buffer *held = &transfer->held;
    if (!held->size) return true;
    transfer->has_failed_here =
        !transfer->request->write(transfer->request->context, (Str){held->data, bytes}, transfer->err);
    held->size -= bytes + skipped_bytes;
    memmove(held->data, held->data + bytes + skipped_bytes, held->size);
    return !transfer->has_failed_here;
}

/* Holds back enough of the end to recognise the mark of a late error when its last byte arrives. */
static bool pass_on_rows(Transfer *transfer) {
    Buffer *held = &transfer->held;
    struct curl_header *tag;
    if (curl_easy_header(transfer->curl, EXCEPTION_TAG_HEADER, 0, CURLH_HEADER, -1, &tag))
        return pass_on(transfer, held->size, 0);
    g_autofree char *mark = g_strconcat(EXCEPTION_MARK, tag->value, "\r\n", NULL);
    size_t mark_bytes = strlen(mark);
    const char *found = memmem(held->data, held->size, mark, mark_bytes);
    transfer->is_error = found != NULL;
    if (found) return pass_on(transfer, (size_t)(found - held->data), mark_bytes);
    return pass_on(transfer, held->size - MIN(held->size, mark_bytes), 0);
}

static size_t take_answer(char *data, size_t one, size_t bytes, void *context) {
    Transfer *transfer = context;
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    transfer->is_error |= status != STATUS_OK;
    buffer_append(&transfer->held, data, bytes);
    return transfer->is_error || pass_on_rows(transfer) ? bytes : 0;
}

static void prepare(const HttpClient *client, Transfer *transfer) {
    CURL *curl = client->curl;
    const HttpRequest *request = transfer->request;
    g_autofree char *url = g_strconcat("http://localhost", request->target, NULL);
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, client->socket);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, client->headers);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_answer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    if (!request->is_post) return;
    curl_easy_setopt(curl, CURLOPT_POST, 1L);
    if (request->data) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)UPLOAD_BLOCK_BYTES);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, give_body);
        curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
    } else {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->text.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->text.data);
    }
}

static bool explain_failure(const HttpClient *client, CURLcode code, Error *err) {
    if (code != CURLE_COULDNT_CONNECT)
        return FAIL(err, ERR_NETWORK_ERROR, "lost the daemon on %s: %s", client->socket, curl_easy_strerror(code));
    long cause = 0;
    curl_easy_getinfo(client->curl, CURLINFO_OS_ERRNO, &cause);
    error_set(err, ERR_NETWORK_ERROR, "no daemon answers on %s%s%s", client->socket, cause ? ": " : "",
              cause ? g_strerror((int)cause) : "");
    return WITH_HINT(err, "start one with `riffle serve`, or name its socket with --socket");
}

static bool perform(const HttpClient *client, Transfer *transfer, Error *err) {
    prepare(client, transfer);
    CURLcode code = curl_easy_perform(client->curl);
    TRY(!transfer->has_failed_here);
    if (transfer->is_error) {
        http_error_read(buffer_str(&transfer->held), err);
        return false;
    }
    return code ? explain_failure(client, code, err) : pass_on(transfer, transfer->held.size, 0);
}

bool http_client_send(HttpClient *client, const HttpRequest *request, Error *err) {
    Transfer transfer = {.curl = client->curl, .request = request, .unsent_text = request->text, .err = err};
    bool succeeded = perform(client, &transfer, err);
    buffer_release(&transfer.held);
    return succeeded;
}

static bool collect(void *answer, Str bytes, Error *err) {
    buffer_append_str(answer, bytes);
    return true;
}

bool http_client_get(HttpClient *client, const char *target, Buffer *answer, Error *err) {
    return http_client_send(client, &(HttpRequest){.target = target, .context = answer, .write = collect}, err);
}
