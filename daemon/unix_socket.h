#pragma once

#include "engine/base/error.h"

/* Gives a non-blocking descriptor. It replaces a socket that a dead daemon left, and refuses one that is in use. */
MUST_USE bool unix_socket_listen(const char *path, unsigned mode, int *out, Error *err);
