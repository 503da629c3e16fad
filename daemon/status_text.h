/* A daemon's status, for people. */
#pragma once

#include "daemon/http/client.h"

MUST_USE bool status_text_fetch(HttpClient *client, bool lists_partitions, Buffer *out, Error *err);
/* Shows one frame of a live view: in place on a terminal, else one after another. */
MUST_USE bool status_text_show_frame(Str frame, Error *err);
