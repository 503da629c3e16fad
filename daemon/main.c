#include "daemon/command.h"
#include "ingest/kafka/kafka.h"

#include <locale.h>
#include <stdio.h>
#include <sys/resource.h>

enum { EXIT_USAGE = 2 };

static const Command *const commands[] = {&serve_command, &sql_command,    &local_command,         &status_command,
                                          &check_command, &reload_command, &hash_password_command, &demo_command};

static void print_usage(FILE *stream) {
    (void)fputs("riffle keeps tables, rollups and rankings up to date from Kafka, with ClickHouse's SQL.\n\n"
                "Usage: riffle COMMAND [OPTION...]\n\nCommands:\n",
                stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        (void)fprintf(stream, "  %-14s %s\n", commands[i]->name, commands[i]->summary);
    (void)fputs("\n`riffle COMMAND --help` lists a command's options; `riffle --version` prints the version.\n",
                stream);
}

static bool parse_options(const Command *command, int argc, char **argv) {
    g_autofree char *program = g_strconcat("riffle ", command->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) parser = g_option_context_new(NULL);
    g_option_context_set_summary(parser, command->summary);
    g_option_context_set_description(parser, command->details);
    g_option_context_add_main_entries(parser, command->options, NULL);
    g_autoptr(GError) problem = NULL;
    if (g_option_context_parse(parser, &argc, &argv, &problem) && argc > 1)
        g_set_error(&problem, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "Unexpected argument %s",
                    excerpt(str_from(argv[1])).text);
    if (problem) (void)fprintf(stderr, "%s: %s. Try `%s --help`.\n", program, problem->message, program);
    return !problem;
}

/* Parts, clients and brokers together need more than the customary soft limit of 1,024. */
static void allow_many_open_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files)) return;
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static int run_command(const Command *command, int argc, char **argv) {
    if (!parse_options(command, argc, argv)) return EXIT_USAGE;
    allow_many_open_files();
    Error err;
    if (command->run(&err)) return EXIT_SUCCESS;
    (void)fprintf(stderr, "%s\n", error_text(&err).text);
    return EXIT_FAILURE;
}

/* Exit handlers would tear OpenSSL down under a Kafka client that is still waiting for a broker. */
static int leave(int status) {
    if (!kafka_wait_for_clients()) _Exit(status);
    return status;
}

int main(int argc, char **argv) {
    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* For GLib's help text. Nothing may depend on the user's locale. */
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    const char *name = argv[1];
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, name)) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (g_strv_contains((const char *[]){"--version", "-V", "version", NULL}, name)) {
        puts("riffle " RIFFLE_VERSION);
        return EXIT_SUCCESS;
    }
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!strcmp(name, commands[i]->name)) return leave(run_command(commands[i], argc - 1, argv + 1));
        suggestion_offer(&suggestion, commands[i]->name);
    }
    (void)fprintf(stderr, "riffle: no command named %s. Try `riffle %s`.\n", excerpt(str_from(name)).text,
                  suggestion.best ? suggestion.best : "--help");
    return EXIT_USAGE;
}
