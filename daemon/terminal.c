#include "daemon/terminal.h"

#include "daemon/prompt/progress_line.h"
#include "daemon/prompt/prompt.h"
#include "daemon/streams.h"

#include <sys/stat.h>
#include <unistd.h>

const char *terminal_format(const TerminalFlags *flags) {
    if (flags->format) return flags->format;
    return isatty(STDOUT_FILENO) ? "PrettyCompact" : "TabSeparated";
}

static bool set_parameters(char **parameters, ScriptRunner runner, Error *err) {
    for (; parameters && *parameters; parameters++) {
        const char *parameter = *parameters, *equals = strchr(parameter, '=');
        if (!equals)
            return FAIL(err, ERR_BAD_ARGUMENTS, "--param takes NAME=VALUE, not %s", excerpt(str_from(parameter)).text);
        g_autofree char *name = g_strdup_printf("param_%.*s", (int)(equals - parameter), parameter);
        TRY(runner.set(runner.context, name, str_from(equals + 1), err));
    }
    return true;
}

/* A pager at the end of a pipe owns the screen, so there is no progress line then. Ctrl-C is left to end the process:
 * it also ends whatever feeds standard input, and an INSERT must not take that for the end of its rows. */
static bool run_script(ScriptRunner runner, Str script, ByteSource *data, Error *err) {
    struct stat output;
    if (isatty(STDERR_FILENO) && !fstat(STDOUT_FILENO, &output) && !S_ISFIFO(output.st_mode))
        return run_with_progress_line(runner, script, data, &(Progress){0}, err);
    return runner.run(runner.context, &(ScriptJob){script, data, .write = stream_write_stdout}, err);
}

bool terminal_run(const TerminalFlags *flags, ScriptRunner runner, Error *err) {
    TRY(set_parameters(flags->parameters, runner, err));
    AUTO(byte_source) ByteSource *input = isatty(STDIN_FILENO) ? NULL : stream_stdin();
    AUTO(buffer) Buffer script = {0};
    if (flags->query) {
        buffer_append_text(&script, flags->query);
        return run_script(runner, buffer_str(&script), input, err);
    }
    if (!input) {
        prompt_run(runner);
        return true;
    }
    TRY(stream_fill(input, SIZE_MAX, &script, err));
    return run_script(runner, buffer_str(&script), NULL, err);
}
