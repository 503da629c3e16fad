/* A daemon's status, for people. */
#pragma once

#include "daemon/http/client.h"
#include "daemon/reloader.h"

MUST_USE bool status_text_fetch(HttpClient *client, bool lists_partitions, Buffer *out, Error *err);
MUST_USE bool status_fetch_reloads(HttpClient *client, ReloadStatus *out, Error *err); /* Without the time. */
