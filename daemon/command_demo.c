/* An ordinary daemon in a throwaway directory, watched through its own socket. */
#include "daemon/command.h"
#include "daemon/daemon.h"
#include "daemon/demo/mock_kafka.h"
#include "daemon/demo/scenes.h"
#include "daemon/log.h"
#include "daemon/screen.h"
#include "daemon/status_text.h"
#include "daemon/streams.h"
#include "engine/base/wakeup.h"

#include <ftw.h>
#include <stdio.h>

enum { FRAME_MS = 1000, OPEN_DIRECTORIES_MAX = 8 };
#define EXAMPLE_BROKERS "localhost:9092"

static struct {
    int seconds, rate_percent;
} flags = {.rate_percent = 100};

typedef struct Demo {
    char *directory, *program;
    Config config;
    MockKafka *kafka;
    Daemon *daemon;
    Wakeup wakeup;
    bool has_failed;
    Error *err;
} Demo;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    return remove(path);
}

static void demo_release(Demo *demo) {
    daemon_release(&demo->daemon);
    mock_kafka_release(&demo->kafka);
    config_release(&demo->config);
    if (demo->directory) nftw(demo->directory, remove_entry, OPEN_DIRECTORIES_MAX, FTW_DEPTH | FTW_PHYS);
    g_free(demo->directory);
    g_free(demo->program);
}

static bool fail_with_glib(const GError *problem, Error *err) {
    return FAIL(err, ERR_CANNOT_OPEN_FILE, "%s", problem->message);
}

/* In a checkout, or where `meson install` put them. */
static bool find_examples(const Demo *demo, const char **out, Error *err) {
    static const char *const places[] = {"../conf/pipelines", "../share/riffle/pipelines"};
    g_autofree char *program_directory = g_path_get_dirname(demo->program);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        *out = arena_printf(demo->config.arena, "%s/%s", program_directory, places[i]);
        if (g_file_test(*out, G_FILE_TEST_IS_DIR)) return true;
    }
    return FAIL(err, ERR_FILE_DOESNT_EXIST, "the example pipelines are in neither %s nor %s, seen from %s", places[0],
                places[1], program_directory);
}

/* Copies them, pointed at the embedded broker. */
static bool copy_examples(const Demo *demo, Error *err) {
    const char *examples;
    TRY(find_examples(demo, &examples, err));
    g_autoptr(GError) problem = NULL;
    g_autoptr(GDir) listing = g_dir_open(examples, 0, &problem);
    for (const char *name; !problem && (name = g_dir_read_name(listing));) {
        if (!g_str_has_suffix(name, ".sql")) continue;
        AUTO(buffer) Buffer original = {0};
        TRY(stream_read_file(arena_printf(demo->config.arena, "%s/%s", examples, name), &original, err));
        g_autoptr(GString) text = g_string_new(buffer_text(&original));
        g_string_replace(text, EXAMPLE_BROKERS, mock_kafka_address(demo->kafka), 0);
        g_file_set_contents(arena_printf(demo->config.arena, "%s/%s", demo->directory, name), text->str, -1, &problem);
    }
    return !problem || fail_with_glib(problem, err);
}

static bool prepare(Demo *demo, Error *err) {
    g_autoptr(GError) problem = NULL;
    demo->program = g_file_read_link("/proc/self/exe", &problem);
    if (!problem) demo->directory = g_dir_make_tmp("riffle-demo-XXXXXX", &problem);
    if (problem) return fail_with_glib(problem, err);
    Config *config = &demo->config;
    config->data_dir = arena_printf(config->arena, "%s/data", demo->directory);
    config->socket = arena_printf(config->arena, "%s/socket", demo->directory);
    config->log_priority = LOG_ERR;
    ARENA_PUSH(config->arena, &config->pipelines, demo->directory);
    /* The mock sits out an empty fetch's whole wait, even if messages arrive. */
    KafkaSection section = {0};
    TRY(kafka_section_add(&section, "fetch.wait.max.ms", "10", config->arena, err));
    ARENA_PUSH(config->arena, &config->kafka, section);
    return mock_kafka_open(&demo->kafka, err) && copy_examples(demo, err);
}

static void write_invitation(const Demo *demo, Buffer *out) {
    const char *socket = demo->config.socket;
    buffer_printf(
        out,
        "\nIn another terminal, produce an event of your own and find it:\n"
        "  echo '{\"time\":%ld,\"user_id\":1,\"country\":\"AQ\",\"action\":\"view\"}' | kcat -P -b %s -t clicks\n"
        "  %s sql -s %s -q \"SELECT * FROM clicks WHERE country = 'AQ'\"\n"
        "  curl --unix-socket %s localhost -d 'SELECT * FROM system.dead_letter_queue'\n"
        "Ctrl-C ends the demo and deletes its data.\n",
        (long)time(NULL) / 3600 * 3600, mock_kafka_address(demo->kafka), demo->program, socket, socket);
}

static bool show_frame(const Demo *demo, HttpClient *client, Error *err) {
    AUTO(buffer) Buffer frame = {0};
    TRY(status_text_fetch(client, false, &frame, err));
    for (const Scene *scene = scenes; scene->topic; scene++) {
        if (!scene->query) continue;
        AUTO(buffer) Buffer target = {0};
        buffer_append_text(&target, "/?default_format=PrettyCompact");
        http_target_add(&target, "query", str_from(scene->query));
        buffer_printf(&frame, "\n%s:\n", scene->caption);
        TRY(http_client_get(client, buffer_text(&target), &frame, err));
    }
    write_invitation(demo, &frame);
    return screen_show_frame(buffer_str(&frame), err);
}

static void *watch(void *context) {
    Demo *demo = context;
    AUTO(http_client) HttpClient *client = http_client_new(demo->config.socket);
    for (int frames = 0; !flags.seconds || frames < flags.seconds; frames++) {
        if (!wakeup_wait(&demo->wakeup, FRAME_MS)) break;
        if (show_frame(demo, client, demo->err)) continue;
        /* The socket goes when a signal stops the daemon. */
        demo->has_failed = demo->err->code != ERR_NETWORK_ERROR;
        break;
    }
    daemon_ask_to_stop(demo->daemon);
    return NULL;
}

static bool run_demo(Error *err) {
    if (flags.seconds < 0) return FAIL(err, ERR_BAD_ARGUMENTS, "--seconds cannot be negative");
    if (flags.rate_percent < 1 || flags.rate_percent > 100)
        return FAIL(err, ERR_BAD_ARGUMENTS, "--rate is a percentage from 1 to 100");
    Error watch_error;
    AUTO(demo) Demo demo = {.config = config_default(), .wakeup = WAKEUP_INIT, .err = &watch_error};
    TRY(prepare(&demo, err) && daemon_start(&demo.config, &demo.daemon, err));
    mock_kafka_start_producing(demo.kafka, flags.rate_percent);
    GThread *watcher = g_thread_new("demo-view", watch, &demo);
    bool succeeded = daemon_run(demo.daemon, err);
    wakeup_stop(&demo.wakeup);
    g_thread_join(watcher);
    if (demo.has_failed) *err = watch_error;
    return succeeded && !demo.has_failed;
}

const Command demo_command = {
    .name = "demo",
    .summary = "Watch the example pipelines run on an embedded broker with made-up events",
    .options =
        (const GOptionEntry[]){
            {"seconds", 0, 0, G_OPTION_ARG_INT, &flags.seconds, "Stop after this long (default: at Ctrl-C)", "N"},
            {"rate", 0, 0, G_OPTION_ARG_INT, &flags.rate_percent, "Make only this share of the events", "PERCENT"},
            {0},
        },
    .run = run_demo,
};
