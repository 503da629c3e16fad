/* Runs SQL test files, each on a fresh engine in memory, in UTC, once for each block size.
 *
 *   SELECT 1,            A statement ends with a semicolon at the end of a line. Inline rows are part of it.
 *       2;
 *   --> 1<tab>2          Each line of its output, or
 *   --! UNKNOWN_TABLE    its error, which may be followed by some words that the message must have.
 *   --@ reopen           Restarts the engine on the same store, with a new session.
 *   --@ upkeep           Does the merges, TTL and refreshes that are due. Nothing runs in the background.
 *   --@ own              Tells record.py that the next statement's expectation is from the specification.
 */
#include "daemon/host.h"
#include "daemon/streams.h"
#include "engine/session.h"
#include "engine/types/timezone.h"

#include <glib.h>
#include <stdio.h>

enum { THREADS = 3, MEMORY_LIMIT_MIB = 2048, DIFFERENCES_SHOWN = 6, LINE_BYTES_SHOWN = 300 };
static const char *const block_sizes[] = {NULL, "7"}; /* NULL leaves the default. */

typedef struct FileRun {
    const char *path, *block_size;
    Str rest;
    size_t line_number; /* Of the line taken last. */
    Host *host;
    Session *session;
    size_t failures;
} FileRun;

static Str take_line(Str *text) {
    const char *end = memchr(text->data, '\n', text->size);
    Str line = {text->data, end ? (size_t)(end - text->data) : text->size};
    *text = str_slice(*text, line.size + (end != NULL), text->size);
    return line;
}

static Str next_line(FileRun *run) {
    run->line_number++;
    return take_line(&run->rest);
}

static Str after_mark(Str line) { return str_slice(line, MIN(strlen("--> "), line.size), line.size); }

static void report(FileRun *run, size_t line_number, Str subject) {
    run->failures++;
    Str first_line = take_line(&subject);
    printf("%s:%zu: %.*s", run->path, line_number, STR_ARG(first_line));
    if (run->block_size) printf("  [max_block_size = %s]", run->block_size);
    putchar('\n');
}

static void print_side(char sign, Str line) {
    printf("  %c %.*s\n", sign, (int)MIN(line.size, (size_t)LINE_BYTES_SHOWN), line.data);
}

static void print_differences(Str expected, Str actual) {
    for (size_t shown = 0; (expected.size || actual.size) && shown < DIFFERENCES_SHOWN;) {
        bool has_expected = expected.size, has_actual = actual.size;
        Str wanted = take_line(&expected), got = take_line(&actual);
        if (has_expected && has_actual && str_equal(wanted, got)) continue;
        if (has_expected) print_side('-', wanted);
        if (has_actual) print_side('+', got);
        shown++;
    }
}

static bool collect(void *output, Str bytes, Error *err) {
    buffer_append_str(output, bytes);
    return true;
}

static bool error_matches(const Error *err, Str expected) {
    g_autofree char *text = g_strndup(expected.data, expected.size);
    g_auto(GStrv) code_and_words = g_strsplit(text, " ", 2);
    return !g_strcmp0(code_and_words[0], error_code_name(err->code)) &&
           (!code_and_words[1] || strstr(error_text(err).text, code_and_words[1]));
}

static void check_statement(FileRun *run, Str line) {
    size_t line_number = run->line_number;
    AUTO(buffer) Buffer statement = {0};
    for (; !(line.size && line.data[line.size - 1] == ';') && run->rest.size; line = next_line(run)) {
        buffer_append_str(&statement, line);
        buffer_append_char(&statement, '\n');
    }
    buffer_append(&statement, line.data, line.size - (line.size && line.data[line.size - 1] == ';'));

    AUTO(buffer) Buffer expected = {0};
    while (str_starts_with(run->rest, STR("-->"))) {
        buffer_append_str(&expected, after_mark(next_line(run)));
        buffer_append_char(&expected, '\n');
    }
    Str expected_error = str_starts_with(run->rest, STR("--!")) ? after_mark(next_line(run)) : STR("");

    AUTO(buffer) Buffer output = {0};
    Request request = {
        .script = buffer_str(&statement), .default_format = "TabSeparated", .context = &output, .write = collect};
    Error err;
    bool succeeded = session_run(run->session, &request, &err);
    if (output.size && output.data[output.size - 1] != '\n') buffer_append_char(&output, '\n');
    if (succeeded ? !expected_error.size && str_equal(buffer_str(&expected), buffer_str(&output))
                  : error_matches(&err, expected_error))
        return;
    report(run, line_number, buffer_str(&statement));
    ErrorText failure = succeeded ? (ErrorText){0} : error_text(&err);
    print_differences(expected_error.size ? expected_error : buffer_str(&expected),
                      succeeded ? buffer_str(&output) : str_from(failure.text));
}

static bool begin_session(FileRun *run, Error *err) {
    run->session = session_new(host_engine(run->host));
    return !run->block_size || session_set(run->session, "max_block_size", str_from(run->block_size), err);
}

static bool follow_directive(FileRun *run, Str directive, Error *err) {
    if (str_equal(directive, STR("own"))) return true;
    if (str_equal(directive, STR("reopen"))) {
        session_release(&run->session);
        return host_reopen(run->host, err) && begin_session(run, err);
    }
    if (str_equal(directive, STR("upkeep"))) {
        for (bool did_work = true; did_work;)
            TRY(engine_upkeep(host_engine(run->host), &(Progress){0}, &did_work, err));
        return true;
    }
    return FAIL(err, ERR_SYNTAX_ERROR, "no directive named %s", excerpt(directive).text);
}

static bool run_lines(FileRun *run, Error *err) {
    static const Disk cold_disk = {.name = "cold", .directory = "/cold"};
    HostOptions options = {
        .disks = &cold_disk, .disk_count = 1, .threads = THREADS, .zone = timezone_utc(), .is_local = true};
    TRY(host_open(&options, &run->host, err));
    TRY(begin_session(run, err));
    while (run->rest.size) {
        Str line = next_line(run);
        if (str_starts_with(line, STR("--@")))
            TRY(follow_directive(run, str_trim(after_mark(line)), err));
        else if (str_starts_with(line, STR("-->")) || str_starts_with(line, STR("--!")))
            return FAIL(err, ERR_SYNTAX_ERROR, "this expectation does not follow a statement");
        else if (str_trim(line).size && !str_starts_with(line, STR("--")))
            check_statement(run, line);
    }
    return true;
}

static bool file_passes(const char *path) {
    AUTO(buffer) Buffer text = {0};
    Error err;
    if (!stream_read_file(path, &text, &err)) {
        puts(error_text(&err).text);
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(block_sizes); i++) {
        FileRun run = {.path = path, .block_size = block_sizes[i], .rest = buffer_str(&text)};
        if (!run_lines(&run, &err)) report(&run, run.line_number, str_from(error_text(&err).text));
        session_release(&run.session);
        host_release(&run.host);
        if (run.failures) return false;
    }
    return true;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        (void)fputs("Usage: run_sql FILE...\n", stderr);
        return EXIT_FAILURE;
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    memory_set_limit((size_t)MEMORY_LIMIT_MIB << 20);
    int failed = 0;
    for (int i = 1; i < argc; i++) failed += !file_passes(argv[i]);
    printf("%d files passed, %d failed\n", argc - 1 - failed, failed);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
