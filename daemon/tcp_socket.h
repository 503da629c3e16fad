#pragma once

#include "engine/base/buffer.h"

/* Whether the text is HOST:PORT, with an IPv6 address in brackets. */
MUST_USE bool tcp_address_check(const char *address, Error *err);
/* Listens on the host's first address that works. Appends that address, with the real port if 0 was asked for. */
MUST_USE bool tcp_socket_listen(const char *address, int *out, Buffer *bound, Error *err);
