#pragma once

#include "engine/base/error.h"

#include <sys/types.h>

/* Gives a non-blocking descriptor. It replaces a socket that a dead daemon left, and refuses one that is in use. */
MUST_USE bool unix_socket_listen(const char *path, unsigned mode, int *out, Error *err);
/* The process that listens there, by the number that it has in our own namespace. */
MUST_USE bool unix_socket_owner(const char *path, pid_t *out, Error *err);
