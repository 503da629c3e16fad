/* Answers for libmicrohttpd to send. Each is called from its request handler, and returns what the handler should. */
#pragma once

#include "engine/base/buffer.h"

#include <microhttpd.h>

#define PLAIN_TEXT "text/plain; charset=UTF-8"

struct MHD_Response *response_from_buffer(Buffer *body); /* Takes the bytes over. */
enum MHD_Result response_send(struct MHD_Connection *connection, unsigned status, const char *content_type,
                              struct MHD_Response *response); /* Takes the response over. */
enum MHD_Result response_send_text(struct MHD_Connection *connection, unsigned status, const char *text);
