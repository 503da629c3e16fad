/* One connection, and whether its current request may go on. Only the loop's thread may call. */
#pragma once

#include "daemon/http/access.h"

/* All of one listener's connections. */
typedef struct Visitors Visitors;
typedef struct Visitor Visitor;

/* With NULL `users` nobody logs in, and everybody is the user `default` with no limits. Otherwise a connection has
 * `login_seconds` to present each request. `wake`, which any thread may call, must lead to visitors_resume. */
Visitors *visitors_new(Users *users, unsigned login_seconds, void (*wake)(void *context), void *context);
void visitors_stop(Visitors *visitors); /* Leaves no connection suspended. */
void visitors_release(Visitors **visitors);
void visitors_resume(Visitors *visitors);
void visitors_drop_late(Visitors *visitors);

Visitor *visitor_new(Visitors *visitors, struct MHD_Connection *connection);
void visitor_release(Visitor **visitor);

typedef enum Admission {
    ADMISSION_GRANTED,
    ADMISSION_REFUSED,
    ADMISSION_PENDING, /* The connection is suspended. Ask again when the handler is next called. */
} Admission;
Admission visitor_admit(Visitor *visitor, const User **out, Error *err);
void visitor_end_request(Visitor *visitor);
