#include "daemon/http/sessions.h"

#include "engine/base/wakeup.h"

#include <glib.h>

enum { SESSIONS_MAX = 10000 };

typedef struct KeptSession {
    Session *session;
    bool is_borrowed;
    int64_t expiry_ms;
} KeptSession;

struct Sessions {
    Engine *engine;
    Mutex mutex;
    GHashTable *by_id;
    int64_t next_sweep_ms;
};

static void destroy_kept(void *context) {
    KeptSession *kept = context;
    session_release(&kept->session);
    memory_free(kept);
}

Sessions *sessions_new(Engine *engine) {
    Sessions *sessions = NEW(Sessions);
    *sessions = (Sessions){.engine = engine,
                           .mutex = MUTEX_INIT,
                           .by_id = g_hash_table_new_full(g_str_hash, g_str_equal, memory_free, destroy_kept)};
    return sessions;
}

void sessions_release(Sessions **sessions) {
    if (!*sessions) return;
    g_hash_table_destroy((*sessions)->by_id);
    memory_release(sessions);
}

static gboolean has_expired(void *id, void *kept_session, void *now_ms) {
    const KeptSession *kept = kept_session;
    return !kept->is_borrowed && kept->expiry_ms <= *(int64_t *)now_ms;
}

bool sessions_sweep(Sessions *sessions) {
    int64_t now_ms = monotonic_ms();
    LOCK(&sessions->mutex);
    if (now_ms >= sessions->next_sweep_ms) {
        g_hash_table_foreach_remove(sessions->by_id, has_expired, &now_ms);
        sessions->next_sweep_ms = now_ms + MS_PER_SECOND;
    }
    return g_hash_table_size(sessions->by_id);
}

static char *key_text(SessionKey key) { return g_strconcat(key.user->name, "\n", key.id, NULL); }

bool sessions_borrow(Sessions *sessions, SessionKey key, bool must_exist, Session **out, Error *err) {
    g_autofree char *id = key_text(key);
    int64_t now_ms = monotonic_ms();
    LOCK(&sessions->mutex);
    KeptSession *kept = g_hash_table_lookup(sessions->by_id, id);
    if (kept && has_expired(id, kept, &now_ms)) {
        g_hash_table_remove(sessions->by_id, id);
        kept = NULL;
    }
    if (kept && kept->is_borrowed)
        return FAIL(err, ERR_SESSION_IS_LOCKED, "session %s is running another statement",
                    excerpt(str_from(key.id)).text);
    if (!kept && must_exist)
        return FAIL(err, ERR_SESSION_NOT_FOUND, "there is no session %s", excerpt(str_from(key.id)).text);
    if (!kept) {
        if (g_hash_table_size(sessions->by_id) >= SESSIONS_MAX)
            return FAIL(err, ERR_TOO_MANY_SIMULTANEOUS_QUERIES, "%d sessions are open already", SESSIONS_MAX);
        kept = NEW(KeptSession);
        kept->session = session_new_for(sessions->engine, key.user);
        g_hash_table_insert(sessions->by_id, memory_copy_text(str_from(id)), kept);
    }
    kept->is_borrowed = true;
    *out = kept->session;
    return true;
}

void sessions_give_back(Sessions *sessions, SessionKey key, int64_t timeout_seconds) {
    g_autofree char *id = key_text(key);
    LOCK(&sessions->mutex);
    KeptSession *kept = g_hash_table_lookup(sessions->by_id, id);
    kept->is_borrowed = false;
    kept->expiry_ms = monotonic_ms() + timeout_seconds * MS_PER_SECOND;
    if (!timeout_seconds) g_hash_table_remove(sessions->by_id, id);
}
