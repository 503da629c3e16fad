#include "daemon/http/response.h"

struct MHD_Response *response_from_buffer(Buffer *body) {
    Buffer taken = *body;
    *body = (Buffer){0};
    return MHD_create_response_from_buffer_with_free_callback(taken.size, taken.data, memory_free);
}

enum MHD_Result response_send(struct MHD_Connection *connection, unsigned status, const char *content_type,
                              struct MHD_Response *response) {
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
    /* A browser must neither take stored text for a page, nor show a page inside another site's. */
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "X-Frame-Options", "DENY");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result response_send_text(struct MHD_Connection *connection, unsigned status, const char *text) {
    Buffer body = {0};
    buffer_append_text(&body, text);
    return response_send(connection, status, PLAIN_TEXT, response_from_buffer(&body));
}
