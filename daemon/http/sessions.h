/* The sessions that outlast a request, by their session_id. Any thread may call. */
#pragma once

#include "engine/session.h"

typedef struct Sessions Sessions;

Sessions *sessions_new(Engine *engine);
void sessions_release(Sessions **sessions); /* None may be borrowed. */

/* Makes the session if it is new. Fails while another request has it. */
MUST_USE bool sessions_borrow(Sessions *sessions, const char *id, Session **out, Error *err);
/* It ends after that long without use; at once for 0. */
void sessions_give_back(Sessions *sessions, const char *id, int64_t timeout_seconds);
