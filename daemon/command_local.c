#include "daemon/command.h"
#include "daemon/host.h"
#include "daemon/terminal.h"
#include "engine/session.h"
#include "engine/types/timezone.h"

static struct {
    TerminalFlags terminal;
    char *data_dir;
} flags;

static bool set_in_session(void *session, const char *name, Str value, Error *err) {
    return session_set(session, name, value, err);
}

static bool run_in_session(void *session, const ScriptJob *job, Error *err) {
    Request request = {
        .script = job->script,
        .data = job->data,
        .default_format = terminal_format(&flags.terminal),
        .progress = job->progress,
        .context = job->context,
        .write = job->write,
    };
    return session_run(session, &request, err);
}

static bool run_local(Error *err) {
    memory_set_limit(host_default_memory_bytes());
    AUTO(host) Host *host = NULL;
    TRY(host_open(&(HostOptions){.data_dir = flags.data_dir, .zone = timezone_system(), .is_local = true}, &host, err));
    host_start_background(host);
    AUTO(session) Session *session = session_new(host_engine(host));
    if (flags.terminal.database) TRY(session_use(session, flags.terminal.database, err));
    return terminal_run(&flags.terminal, (ScriptRunner){session, set_in_session, run_in_session}, err);
}

const Command local_command = {
    .name = "local",
    .summary = "Run SQL in this process, with no daemon and no Kafka",
    .details = "Examples:\n"
               "  riffle local -q 'SELECT sum(number) FROM numbers(10)'\n"
               "  riffle local --data-dir data < script.sql\n"
               "  riffle local --data-dir data -q 'INSERT INTO clicks FORMAT JSONEachRow' < clicks.jsonl\n",
    .options =
        (const GOptionEntry[]){
            {"data-dir", 0, 0, G_OPTION_ARG_FILENAME, &flags.data_dir, "Keep tables here; without it nothing is kept",
             "DIR"},
            TERMINAL_OPTIONS(flags.terminal),
            {0},
        },
    .run = run_local,
};
