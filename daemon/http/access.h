/* What a request's headers say about who sends it. */
#pragma once

#include "daemon/http/users.h"

#include <microhttpd.h>

bool access_is_browser(struct MHD_Connection *connection);
/* From Basic authentication, ClickHouse's headers, or the URL. Fails if there is no password, or more than one. */
MUST_USE bool access_read_login(struct MHD_Connection *connection, const Users *users, Login *out, Error *err);
/* Refuses a request that a page on another site may have made a browser send. */
MUST_USE bool access_check_site(struct MHD_Connection *connection, Error *err);
/* Where no password is asked, refuses a browser that came by a name that a stranger could point at this machine. */
MUST_USE bool access_check_host(struct MHD_Connection *connection, Error *err);
