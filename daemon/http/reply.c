#include "daemon/http/reply.h"

#include "daemon/http/response.h"
#include "engine/types/timezone.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

/* Compressing less than a packet's worth gains nothing. */
enum { COMPRESSED_BYTES_MIN = 1400, SUMMARY_BYTES_MAX = 384, NS_PER_US = 1000 };

void reply_begin_result(void *context, const OutputFormat *format, const Settings *settings) {
    Reply *reply = context;
    reply->format = format;
    reply->zone = settings->zone;
}

static void add_summary(const Reply *reply, Head *head) {
    const Progress *progress = exchange_progress(reply->exchange);
    char summary[SUMMARY_BYTES_MAX];
    (void)snprintf(
        summary, sizeof summary,
        "{\"read_rows\":\"%" PRIu64 "\",\"read_bytes\":\"%" PRIu64 "\",\"written_rows\":\"%" PRIu64
        "\",\"written_bytes\":\"%" PRIu64 "\",\"total_rows_to_read\":\"%" PRIu64 "\",\"result_rows\":\"%" PRIu64
        "\",\"result_bytes\":\"%" PRIu64 "\",\"elapsed_ns\":\"%" PRId64 "\"}",
        (uint64_t)progress->read_rows, (uint64_t)progress->read_bytes, progress->written_rows,
        progress->written_rows ? (uint64_t)progress->written_bytes : 0, (uint64_t)progress->read_rows,
        progress->result_rows, progress->result_bytes, (g_get_monotonic_time() - reply->started_us) * NS_PER_US);
    head_add(head, "X-ClickHouse-Summary", summary);
}

static Head common_head(const Reply *reply, unsigned status) {
    Head head = {status, PLAIN_TEXT};
    head_add(&head, "X-ClickHouse-Query-Id", reply->query_id);
    head_add(&head, "X-ClickHouse-Server-Display-Name", g_get_host_name());
    add_summary(reply, &head);
    return head;
}

static Head result_head(const Reply *reply) {
    Head head = common_head(reply, MHD_HTTP_OK);
    if (reply->coding != CODING_NONE && reply->coding != CODING_BLOCKS)
        head_add(&head, MHD_HTTP_HEADER_CONTENT_ENCODING, coding_name(reply->coding));
    if (!reply->format) return head;
    head.content_type = reply->format->content_type;
    head_add(&head, "X-ClickHouse-Format", reply->format->name);
    head_add(&head, "X-ClickHouse-Timezone", timezone_name(reply->zone));
    return head;
}

static bool stream(Reply *reply, Str bytes, Error *err) {
    if (reply->coding == CODING_NONE) return exchange_write(reply->exchange, bytes, err);
    AUTO(buffer) Buffer packed = {0};
    compressor_add(reply->compressor, bytes, false, &packed);
    return exchange_write(reply->exchange, buffer_str(&packed), err);
}

bool reply_write(void *context, Str bytes, Error *err) {
    Reply *reply = context;
    if (reply->compressor) return stream(reply, bytes, err);
    buffer_append_str(&reply->held, bytes);
    if (reply->held.size < reply->hold_bytes) return true;

    for (size_t i = 0; i < EXCEPTION_TAG_BYTES; i++) reply->tag[i] = (char)g_random_int_range('a', 'z' + 1);
    Head head = result_head(reply);
    head_add(&head, EXCEPTION_TAG_HEADER, reply->tag);
    exchange_begin_stream(reply->exchange, head);
    reply->compressor = compressor_new(reply->coding);
    AUTO(buffer) Buffer held = reply->held;
    reply->held = (Buffer){0};
    return stream(reply, buffer_str(&held), err);
}

static void end_stream(Reply *reply, const Error *failure_or_null) {
    Buffer last = {0};
    if (failure_or_null) http_error_write_trailer(failure_or_null, reply->tag, &reply->held);
    compressor_add(reply->compressor, buffer_str(&reply->held), true, &last);
    exchange_end_stream(reply->exchange, last, failure_or_null != NULL);
}

static void answer_error(const Reply *reply, const Error *err) {
    Head head = common_head(reply, http_error_status(err));
    g_autofree char *code = g_strdup_printf("%d", err->code);
    head_add(&head, EXCEPTION_CODE_HEADER, code);
    Buffer body = {0};
    http_error_write(err, &body);
    exchange_answer(reply->exchange, head, body);
}

static void answer_result(Reply *reply) {
    if (reply->coding != CODING_BLOCKS && reply->held.size < COMPRESSED_BYTES_MIN) reply->coding = CODING_NONE;
    Buffer body = {0};
    if (reply->coding == CODING_NONE) {
        body = reply->held;
        reply->held = (Buffer){0};
    } else {
        AUTO(compressor) Compressor *compressor = compressor_new(reply->coding);
        compressor_add(compressor, buffer_str(&reply->held), true, &body);
    }
    exchange_answer(reply->exchange, result_head(reply), body);
}

void reply_finish(Reply *reply, const Error *failure_or_null) {
    if (reply->compressor)
        end_stream(reply, failure_or_null);
    else if (failure_or_null)
        answer_error(reply, failure_or_null);
    else
        answer_result(reply);
    compressor_release(&reply->compressor);
    buffer_release(&reply->held);
}
