/* The sessions that outlast a request, by their session_id. Any thread may call. */
#pragma once

#include "engine/session.h"

typedef struct Sessions Sessions;

/* Each user has ids of their own. */
typedef struct SessionKey {
    const User *user;
    const char *id;
} SessionKey;

Sessions *sessions_new(Engine *engine);
void sessions_release(Sessions **sessions); /* None may be borrowed. */

/* Makes the session if it is new, unless it `must_exist`. Fails while another request has it. */
MUST_USE bool sessions_borrow(Sessions *sessions, SessionKey key, bool must_exist, Session **out, Error *err);
/* It ends after that long without use; at once for 0. */
void sessions_give_back(Sessions *sessions, SessionKey key, int64_t timeout_seconds);
/* Frees those that have ended, and says whether any is left. Call it often. */
bool sessions_sweep(Sessions *sessions);
