/* Errors in ClickHouse's HTTP protocol, as the daemon writes them and `riffle sql` reads them. */
#pragma once

#include "engine/base/buffer.h"

#define EXCEPTION_CODE_HEADER "X-ClickHouse-Exception-Code"
#define EXCEPTION_TAG_HEADER "X-ClickHouse-Exception-Tag"
/* An error that comes after the status has gone follows the rows: this, the response's tag, CRLF, the error's text. */
#define EXCEPTION_MARK "\r\n__exception__\r\n"
enum { EXCEPTION_TAG_BYTES = 16 };

unsigned http_error_status(const Error *err);
void http_error_write(const Error *err, Buffer *out);
void http_error_write_trailer(const Error *err, const char *tag, Buffer *out);
void http_error_read(Str text, Error *err); /* From text that begins as http_error_write's does. */
