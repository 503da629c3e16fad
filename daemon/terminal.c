#include "daemon/terminal.h"

#include "daemon/streams.h"

#include <stdio.h>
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

/* Reads lines up to one that ends with a semicolon. False when the user leaves. */
static bool read_entry(Buffer *entry) {
    g_autofree char *line = NULL;
    size_t capacity = 0;
    for (entry->size = 0;;) {
        (void)fputs(entry->size ? "      > " : "riffle> ", stderr);
        if (getline(&line, &capacity, stdin) < 0) {
            (void)fputc('\n', stderr);
            return false;
        }
        Str words = str_trim(str_from(line));
        bool is_last = words.size && words.data[words.size - 1] == ';';
        Str word = str_slice(words, 0, words.size - is_last);
        if (!entry->size && (str_equal_ignoring_case(word, STR("exit")) || str_equal_ignoring_case(word, STR("quit"))))
            return false;
        if (entry->size || words.size) buffer_append_text(entry, line);
        if (is_last) return true;
    }
}

static void run_prompt(ScriptRunner runner) {
    (void)fputs("riffle " RIFFLE_VERSION ". End a statement with a semicolon; leave with Ctrl-D.\n", stderr);
    AUTO(buffer) Buffer entry = {0};
    Error err;
    while (read_entry(&entry))
        if (!runner.run(runner.context, buffer_str(&entry), NULL, &err))
            (void)fprintf(stderr, "%s\n", error_text(&err).text);
}

bool terminal_run(const TerminalFlags *flags, ScriptRunner runner, Error *err) {
    TRY(set_parameters(flags->parameters, runner, err));
    AUTO(byte_source) ByteSource *input = isatty(STDIN_FILENO) ? NULL : stream_stdin();
    AUTO(buffer) Buffer script = {0};
    if (flags->query) {
        buffer_append_text(&script, flags->query);
        return runner.run(runner.context, buffer_str(&script), input, err);
    }
    if (!input) {
        run_prompt(runner);
        return true;
    }
    TRY(stream_fill(input, SIZE_MAX, &script, err));
    return runner.run(runner.context, buffer_str(&script), NULL, err);
}
