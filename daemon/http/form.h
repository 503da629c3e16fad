/* A body of type multipart/form-data, whose parts stand for URL parameters. */
#pragma once

#include "daemon/http/statement.h"

bool form_is_type(const char *content_type);
/* Reads the whole body, and adds its parts to the statement. A file is refused. */
MUST_USE bool form_read(const char *content_type, ByteSource *body, HttpStatement *statement, Error *err);
