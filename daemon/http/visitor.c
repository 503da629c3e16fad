/* Passwords are hashed on one thread, in order of arrival, which bounds both the cost and the rate of guesses. */
#include "daemon/http/visitor.h"

#include "daemon/log.h"
#include "engine/base/wakeup.h"

#include <glib.h>
#include <netdb.h>

struct Visitors {
    Users *users;
    int64_t login_ms;
    void (*wake)(void *context);
    void *context;
    GQueue all;
    GThreadPool *verifier;
    GAsyncQueue *verified;
    size_t waiting; /* For the verifier. */
    _Atomic(bool) is_stopping;
};

struct Visitor {
    GList link;
    Visitors *visitors;
    struct MHD_Connection *connection;
    int64_t deadline_ms; /* 0 while an admitted request runs. */
    Login login;         /* The latest. The verifier has it, and `is_valid`, while the connection is suspended. */
    bool is_valid, has_verdict;
};

static void verify(void *task, void *context) {
    Visitor *visitor = task;
    Visitors *visitors = context;
    visitor->is_valid = !visitors->is_stopping && users_verify(visitors->users, &visitor->login);
    g_async_queue_push(visitors->verified, visitor);
    visitors->wake(visitors->context);
}

Visitors *visitors_new(Users *users, unsigned login_seconds, void (*wake)(void *context), void *context) {
    Visitors *visitors = NEW(Visitors);
    *visitors = (Visitors){users, (int64_t)login_seconds * MS_PER_SECOND, wake, context};
    visitors->verifier = g_thread_pool_new(verify, visitors, 1, false, NULL);
    visitors->verified = g_async_queue_new();
    return visitors;
}

void visitors_resume(Visitors *visitors) {
    for (Visitor *visitor; visitors->waiting && (visitor = g_async_queue_try_pop(visitors->verified));) {
        visitors->waiting--;
        visitor->has_verdict = true;
        visitor->deadline_ms = monotonic_ms() + visitors->login_ms;
        MHD_resume_connection(visitor->connection);
    }
}

void visitors_stop(Visitors *visitors) {
    visitors->is_stopping = true;
    g_thread_pool_free(TAKE(visitors->verifier), false, true);
    visitors_resume(visitors);
}

void visitors_release(Visitors **visitors) {
    if (!*visitors) return;
    g_async_queue_unref((*visitors)->verified);
    memory_release(visitors);
}

/* libmicrohttpd's own timeout starts afresh with every byte, so a trickle would keep a connection for ever. */
void visitors_drop_late(Visitors *visitors) {
    int64_t now_ms = monotonic_ms();
    for (GList *link = visitors->all.head; link; link = link->next) {
        const Visitor *visitor = link->data;
        if (visitor->deadline_ms && visitor->deadline_ms <= now_ms)
            shutdown(MHD_get_connection_info(visitor->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                     SHUT_RDWR);
    }
}

void visitor_end_request(Visitor *visitor) {
    if (visitor->visitors->users) visitor->deadline_ms = monotonic_ms() + visitor->visitors->login_ms;
}

Visitor *visitor_new(Visitors *visitors, struct MHD_Connection *connection) {
    Visitor *visitor = NEW(Visitor);
    *visitor = (Visitor){.link.data = visitor, .visitors = visitors, .connection = connection};
    g_queue_push_tail_link(&visitors->all, &visitor->link);
    visitor_end_request(visitor);
    return visitor;
}

void visitor_release(Visitor **visitor) {
    if (!*visitor) return;
    g_queue_unlink(&(*visitor)->visitors->all, &(*visitor)->link);
    memory_release(visitor);
}

/* A name that is no user's is left out of the log: it may be a password in the wrong field. */
static Admission refuse(const Visitor *visitor, Error *err) {
    const struct sockaddr *address =
        MHD_get_connection_info(visitor->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    char host[NI_MAXHOST] = "an unknown address";
    getnameinfo(address, sizeof(struct sockaddr_in6), host, sizeof host, NULL, 0, NI_NUMERICHOST);
    const Account *account = visitor->login.account;
    log_line(LOG_WARNING, "a login as %s from %s failed", account ? account->user.name : "an unknown user", host);
    error_set(err, ERR_AUTHENTICATION_FAILED, "the user or the password is wrong");
    return ADMISSION_REFUSED;
}

/* A quick answer would tell a guesser who does not wait for slow ones that this guess was right. So while others wait
 * for the verifier, only a connection that has logged in already gets one. */
static bool is_known(const Visitor *visitor, const Login *login) {
    bool is_repeated = visitor->is_valid && visitor->login.account == login->account &&
                       login_digests_equal(visitor->login.digest, login->digest);
    return is_repeated || (!visitor->visitors->waiting && users_recognize(visitor->visitors->users, login));
}

static Admission log_in(Visitor *visitor, Error *err) {
    Visitors *visitors = visitor->visitors;
    if (visitor->has_verdict) {
        visitor->has_verdict = false;
        return visitor->is_valid ? ADMISSION_GRANTED : refuse(visitor, err);
    }
    Login login;
    if (!access_read_login(visitor->connection, visitors->users, &login, err)) return ADMISSION_REFUSED;
    visitor->is_valid = is_known(visitor, &login);
    visitor->login = login;
    if (visitor->is_valid) return ADMISSION_GRANTED;
    visitor->deadline_ms = 0;
    visitors->waiting++;
    MHD_suspend_connection(visitor->connection);
    g_thread_pool_push(visitors->verifier, visitor, NULL);
    return ADMISSION_PENDING;
}

Admission visitor_admit(Visitor *visitor, const User **out, Error *err) {
    static const User owner = {"default"};
    *out = &owner;
    if (!visitor->visitors->users)
        return access_check_host(visitor->connection, err) ? ADMISSION_GRANTED : ADMISSION_REFUSED;
    Admission admission = log_in(visitor, err);
    if (admission != ADMISSION_GRANTED) return admission;
    visitor->deadline_ms = 0;
    *out = &visitor->login.account->user;
    return ADMISSION_GRANTED;
}
