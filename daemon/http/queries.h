/* The loop's half of `/`: it hands statements to threads, and suspends a connection whenever it must wait for one. */
#pragma once

#include "engine/session.h"

#include <microhttpd.h>

typedef struct Queries Queries;
typedef struct QueryCall QueryCall;

/* `wake`, which any thread may call, must lead to queries_resume on the loop. */
Queries *queries_new(Engine *engine, bool is_tcp, void (*wake)(void *context), void *context);
/* Cancels every statement, waits for the threads, and leaves no connection suspended. */
void queries_stop(Queries *queries);
void queries_release(Queries **queries); /* After all calls have ended. */

void queries_resume(Queries *queries);
/* Cancels the statements whose clients have gone, which a suspended connection does not notice. */
void queries_check_clients(Queries *queries);
bool queries_sweep_sessions(Queries *queries); /* As sessions_sweep. */

QueryCall *query_call_begin(Queries *queries, struct MHD_Connection *connection, const User *user, bool read_only,
                            bool is_pinot);
/* For each later call of the request handler. */
enum MHD_Result query_call_continue(QueryCall *call, const char *upload, size_t *upload_bytes);
void query_call_end(QueryCall *call);
