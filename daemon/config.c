#include "daemon/config.h"

#include "daemon/host.h"
#include "daemon/log.h"
#include "daemon/streams.h"
#include "daemon/tcp_socket.h"

#include <glib.h>
#include <ini.h>

enum {
    FILE_BYTES_MAX = 1 << 20,
    LINE_BYTES_MAX = 16 << 10,
    SECTION_BYTES_MAX = 48, /* inih silently cuts longer names. */
    THREADS_MAX = 1024,
    SHARDS_MAX = 65536,
    MEMORY_MIB_MIN = 16,
    DEFAULT_OUTBOX_BYTES = 1 << 30,
    CONNECTIONS_DEFAULT = 1000,
    CONNECTIONS_MAX = 10000,
    LOGIN_SECONDS_DEFAULT = 30,
    SECONDS_MAX = 86400,
};
#define SERVICE_RUNTIME_DIR "/run/riffle"

const char *config_default_socket(Arena *arena) {
    const char *chosen = g_getenv("RIFFLE_SOCKET");
    if (chosen && chosen[0]) return chosen;
    bool is_service = g_file_test(SERVICE_RUNTIME_DIR, G_FILE_TEST_IS_DIR);
    return arena_printf(arena, "%s/riffle.sock", is_service ? SERVICE_RUNTIME_DIR : g_get_user_runtime_dir());
}

Config config_default(void) {
    Arena *arena = arena_new();
    return (Config){
        .arena = arena,
        .data_dir = "riffle-data",
        .socket = config_default_socket(arena),
        .socket_mode = 0600,
        .zone = timezone_system(),
        .max_memory_bytes = host_default_memory_bytes(),
        .shard = ONLY_SHARD,
        .outbox_max_bytes = DEFAULT_OUTBOX_BYTES,
        .threads = host_default_threads(),
        .log_priority = LOG_INFO,
        .max_connections = CONNECTIONS_DEFAULT,
        .login_seconds = LOGIN_SECONDS_DEFAULT,
    };
}

void config_release(Config *config) { arena_release(&config->arena); }

typedef struct Parsing {
    Config *config;
    const char *directory;
    Str rest;
    int line_number;
    bool has_failed;
    Error *err;
} Parsing;

static bool refuse_value(const char *value, const char *wanted, Error *err) {
    return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "%s is not %s", excerpt(str_from(value)).text, wanted);
}

static bool read_path(const Parsing *parsing, const char *value, const char **out, Error *err) {
    if (!value[0]) return refuse_value(value, "a path", err);
    g_autofree char *path = g_canonicalize_filename(value, parsing->directory);
    *out = arena_text(parsing->config->arena, str_from(path));
    return true;
}

static bool set_data_dir(Parsing *parsing, const char *value, Error *err) {
    return read_path(parsing, value, &parsing->config->data_dir, err);
}

static bool set_socket(Parsing *parsing, const char *value, Error *err) {
    return read_path(parsing, value, &parsing->config->socket, err);
}

static bool set_files_dir(Parsing *parsing, const char *value, Error *err) {
    return read_path(parsing, value, &parsing->config->files_dir, err);
}

static bool set_backup_dir(Parsing *parsing, const char *value, Error *err) {
    return read_path(parsing, value, &parsing->config->backup_dir, err);
}

static bool set_shard(Parsing *parsing, const char *value, Error *err) {
    g_auto(GStrv) numbers = g_strsplit(value, "/", -1);
    guint64 index, count;
    if (g_strv_length(numbers) != 2 || !g_ascii_string_to_unsigned(numbers[1], 10, 1, SHARDS_MAX, &count, NULL) ||
        !g_ascii_string_to_unsigned(numbers[0], 10, 0, count - 1, &index, NULL))
        return refuse_value(value, "an index from 0 and a count, such as 0/2 or 1/2", err);
    parsing->config->shard = (Shard){(uint32_t)index, (uint32_t)count};
    return true;
}

static bool read_switch(const char *value, bool *out, Error *err) {
    *out = !g_ascii_strcasecmp(value, "true");
    return *out || !g_ascii_strcasecmp(value, "false") || refuse_value(value, "true or false", err);
}

static bool set_replica(Parsing *parsing, const char *value, Error *err) {
    return read_switch(value, &parsing->config->is_replica, err);
}

static bool add_pipeline(Parsing *parsing, const char *value, Error *err) {
    const char *path = NULL;
    TRY(read_path(parsing, value, &path, err));
    ARENA_PUSH(parsing->config->arena, &parsing->config->pipelines, path);
    return true;
}

static bool set_socket_mode(Parsing *parsing, const char *value, Error *err) {
    guint64 mode;
    if (!g_ascii_string_to_unsigned(value, 8, 0, 0777, &mode, NULL))
        return refuse_value(value, "an octal file mode, such as 0660", err);
    parsing->config->socket_mode = (unsigned)mode;
    return true;
}

static bool set_time_zone(Parsing *parsing, const char *value, Error *err) {
    return timezone_find(value, &parsing->config->zone, err);
}

static bool set_threads(Parsing *parsing, const char *value, Error *err) {
    guint64 threads;
    if (!g_ascii_string_to_unsigned(value, 10, 1, THREADS_MAX, &threads, NULL))
        return refuse_value(value, "a number from 1 to 1024", err);
    parsing->config->threads = threads;
    return true;
}

static bool read_size(const char *value, size_t min_mib, size_t *out, Error *err) {
    static const char units[] = "KMGT";
    g_autoptr(GRegex) size =
        g_regex_new("^(\\d{1,15}(?:\\.\\d+)?) *(?:([KMGT])(?:i?B)?|B)?$", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_utf8_validate(value, -1, NULL) || !g_regex_match(size, value, 0, &match))
        return refuse_value(value, "a size, such as 512M or 4G", err);
    g_autofree char *unit = g_match_info_fetch(match, 2);
    int shift = unit && unit[0] ? 10 * (int)(strchr(units, g_ascii_toupper(unit[0])) - units + 1) : 0;
    double bytes = g_ascii_strtod(value, NULL) * (double)(1ULL << shift);
    g_autofree char *range = g_strdup_printf("between %zuM and 1024T", min_mib);
    if (bytes < (double)(min_mib << 20) || bytes > 0x1p50) return refuse_value(value, range, err);
    *out = (size_t)bytes;
    return true;
}

static bool set_max_memory(Parsing *parsing, const char *value, Error *err) {
    return read_size(value, MEMORY_MIB_MIN, &parsing->config->max_memory_bytes, err);
}

static bool set_outbox_max_size(Parsing *parsing, const char *value, Error *err) {
    return read_size(value, 1, &parsing->config->outbox_max_bytes, err);
}

static bool read_count(const char *value, unsigned most, unsigned *out, Error *err) {
    guint64 count;
    if (!g_ascii_string_to_unsigned(value, 10, 1, most, &count, NULL))
        return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "%s is not a number from 1 to %u", excerpt(str_from(value)).text,
                    most);
    *out = (unsigned)count;
    return true;
}

static bool set_listen(Parsing *parsing, const char *value, Error *err) {
    parsing->config->listen = arena_text(parsing->config->arena, str_from(value));
    return tcp_address_check(value, err);
}

static bool set_tls_certificate(Parsing *parsing, const char *value, Error *err) {
    return read_path(parsing, value, &parsing->config->tls_certificate, err);
}

static bool set_tls_key(Parsing *parsing, const char *value, Error *err) {
    return read_path(parsing, value, &parsing->config->tls_key, err);
}

static bool set_max_connections(Parsing *parsing, const char *value, Error *err) {
    return read_count(value, CONNECTIONS_MAX, &parsing->config->max_connections, err);
}

static bool set_login_timeout(Parsing *parsing, const char *value, Error *err) {
    return read_count(value, SECONDS_MAX, &parsing->config->login_seconds, err);
}

static bool set_log_level(Parsing *parsing, const char *value, Error *err) {
    static const char *const names[] = {[LOG_ERR] = "error", [LOG_WARNING] = "warning", [LOG_INFO] = "info"};
    for (int priority = 0; priority < (int)COUNT_OF(names); priority++) {
        if (!names[priority] || g_ascii_strcasecmp(names[priority], value)) continue;
        parsing->config->log_priority = priority;
        return true;
    }
    return refuse_value(value, "error, warning or info", err);
}

static const struct {
    const char *name;
    bool (*set)(Parsing *parsing, const char *value, Error *err);
} server_keys[] = {
    {"data_dir", set_data_dir},
    {"socket", set_socket},
    {"socket_mode", set_socket_mode},
    {"pipeline", add_pipeline},
    {"files_dir", set_files_dir},
    {"time_zone", set_time_zone},
    {"threads", set_threads},
    {"log_level", set_log_level},
    {"max_memory", set_max_memory},
    {"listen", set_listen},
    {"tls_certificate", set_tls_certificate},
    {"tls_key", set_tls_key},
    {"max_connections", set_max_connections},
    {"login_timeout", set_login_timeout},
    {"outbox_max_size", set_outbox_max_size},
    {"backup_dir", set_backup_dir},
    {"shard", set_shard},
    {"replica", set_replica},
};

static bool set_server_key(Parsing *parsing, const char *name, const char *value, Error *err) {
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < COUNT_OF(server_keys); i++) {
        if (!strcmp(name, server_keys[i].name))
            return server_keys[i].set(parsing, value, err) || WITH_CONTEXT(err, "%s", name);
        suggestion_offer(&suggestion, server_keys[i].name);
    }
    error_set(err, ERR_INVALID_CONFIG_PARAMETER, "[server] has no key %s", excerpt(str_from(name)).text);
    return WITH_SUGGESTION(err, &suggestion);
}

static bool add_disk(Parsing *parsing, const char *name, const char *value, Error *err) {
    Config *config = parsing->config;
    VEC_EACH (disk, &config->disks)
        if (!strcmp(disk->name, name))
            return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "disk %s is named twice", excerpt(str_from(name)).text);
    Disk disk = {.name = arena_text(config->arena, str_from(name))};
    TRY(read_path(parsing, value, &disk.directory, err));
    ARENA_PUSH(config->arena, &config->disks, disk);
    return true;
}

static KafkaSection *kafka_section(Config *config, Str table_name) {
    const char *table = NULL;
    if (table_name.size) {
        bool has_database = memchr(table_name.data, '.', table_name.size);
        table = arena_printf(config->arena, "%s%.*s", has_database ? "" : "default.", STR_ARG(table_name));
    }
    VEC_EACH (section, &config->kafka)
        if (!g_strcmp0(section->table, table)) return section;
    ARENA_PUSH(config->arena, &config->kafka, (KafkaSection){.table = table});
    return &config->kafka.items[config->kafka.count - 1];
}

static Account *account_named(Config *config, Str name) {
    VEC_EACH (account, &config->accounts)
        if (str_equal(str_from(account->user.name), name)) return account;
    ARENA_PUSH(config->arena, &config->accounts, (Account){{arena_text(config->arena, name)}});
    return &config->accounts.items[config->accounts.count - 1];
}

static bool set_user_key(Config *config, Account *account, const char *name, const char *value, Error *err) {
    User *user = &account->user;
    unsigned seconds;
    if (!strcmp(name, "password_hash")) {
        account->password_hash = arena_text(config->arena, str_from(value));
        return password_hash_check(value, err);
    }
    if (!strcmp(name, "read_only")) return read_switch(value, &user->read_only, err);
    if (!strcmp(name, "max_memory_usage")) return read_size(value, 1, &user->max_memory_usage, err);
    if (!strcmp(name, "max_execution_time")) {
        TRY(read_count(value, SECONDS_MAX, &seconds, err));
        user->max_execution_time = seconds;
        return true;
    }
    error_set(err, ERR_INVALID_CONFIG_PARAMETER, "a user has no such key");
    return WITH_HINT(err, "the keys are password_hash (from `riffle hash-password`), read_only, max_execution_time and "
                          "max_memory_usage");
}

static bool check_access(const Config *config, Error *err) {
    if (!config->tls_certificate != !config->tls_key)
        return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "tls_certificate and tls_key go together");
    VEC_EACH (account, &config->accounts) {
        const char *name = account->user.name;
        if (strchr(name, ':')) return refuse_value(name, "a name that can log in, because of its colon", err);
        if (!account->password_hash && strcmp(name, "default") != 0)
            return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "[user %s] has no password_hash", name);
    }
    return true;
}

static bool set_key(Parsing *parsing, const char *section, const char *name, const char *value, Error *err) {
    Config *config = parsing->config;
    if (strlen(section) > SECTION_BYTES_MAX)
        return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "a section's name has at most %d bytes", SECTION_BYTES_MAX);
    size_t kind_bytes = strcspn(section, " ");
    g_autofree char *kind = g_ascii_strdown(section, (gssize)kind_bytes);
    g_autofree char *key = g_ascii_strdown(name, -1);
    Str subject = str_trim(str_from(section + kind_bytes));
    if (!strcmp(kind, "server") && !subject.size) return set_server_key(parsing, key, value, err);
    if (!strcmp(kind, "disks") && !subject.size) return add_disk(parsing, name, value, err);
    if (!strcmp(kind, "kafka"))
        return kafka_section_add(kafka_section(config, subject), key, value, config->arena, err);
    if (!strcmp(kind, "user") && subject.size)
        return set_user_key(config, account_named(config, subject), key, value, err) ||
               WITH_CONTEXT(err, "%s", excerpt(str_from(name)).text);
    if (section[0])
        error_set(err, ERR_INVALID_CONFIG_PARAMETER, "there is no section %s", excerpt(str_from(section)).text);
    else
        error_set(err, ERR_INVALID_CONFIG_PARAMETER, "%s stands before any section", excerpt(str_from(name)).text);
    return WITH_HINT(err, "the sections are [server], [user NAME], [disks], [kafka] and [kafka DATABASE.TABLE]");
}

static int take_key(void *context, const char *section, const char *name, const char *value) {
    Parsing *parsing = context;
    size_t bytes = strlen(value);
    bool is_quoted = bytes >= 2 && strchr("\"'", value[0]) && value[bytes - 1] == value[0];
    g_autofree char *bare = is_quoted ? g_strndup(value + 1, bytes - 2) : g_strdup(value);
    parsing->has_failed = !set_key(parsing, section, name, bare, parsing->err);
    return true;
}

/* Like fgets, for inih. It counts lines, and ends the file at the first failure. */
static char *give_line(char *line, int capacity, void *context) {
    Parsing *parsing = context;
    if (parsing->has_failed || !parsing->rest.size) return NULL;
    parsing->line_number++;
    const char *end = memchr(parsing->rest.data, '\n', parsing->rest.size);
    size_t bytes = end ? (size_t)(end - parsing->rest.data) + 1 : parsing->rest.size;
    if (bytes >= (size_t)capacity - 1 || memchr(parsing->rest.data, '\0', bytes)) {
        error_set(parsing->err, ERR_INVALID_CONFIG_PARAMETER, "a line must be UTF-8 text of under %d bytes", capacity);
        parsing->has_failed = true;
        return NULL;
    }
    memcpy(line, parsing->rest.data, bytes);
    line[bytes] = '\0';
    const char *carriage_return = strchr(line, '\r');
    if ((carriage_return && carriage_return[strspn(carriage_return, "\r\n")]) ||
        (!strchr("#;", *line) && strstr(line, "\u00a0"))) {
        error_set(parsing->err, ERR_INVALID_CONFIG_PARAMETER, "the line has a no-break space or a lone CR");
        error_set_hint(parsing->err, "use plain spaces, and end lines with LF or CRLF");
        parsing->has_failed = true;
        return NULL;
    }
    parsing->rest = str_slice(parsing->rest, bytes, parsing->rest.size);
    return line;
}

bool config_read(Config *config, const char *path, Error *err) {
    AUTO(byte_source) ByteSource *file = NULL;
    AUTO(buffer) Buffer text = {0};
    TRY(stream_open(path, &file, err) && stream_fill(file, FILE_BYTES_MAX, &text, err));
    if (text.size >= FILE_BYTES_MAX) return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "%s has over 1 MiB", path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *directory = g_path_get_dirname(absolute);
    Parsing parsing = {.config = config, .directory = directory, .rest = buffer_str(&text), .err = err};

    /* Debian's inih takes its options at run time. */
    ini_allow_multiline = false;
    ini_inline_comment_prefixes = ";#";
    ini_max_line = LINE_BYTES_MAX;
    int malformed_line = ini_parse_stream(give_line, &parsing, take_key, &parsing);
    if (!malformed_line && !parsing.has_failed)
        return (check_access(config, err) && kafka_sections_check(&config->kafka, err)) ||
               WITH_CONTEXT(err, "%s", path);
    if (malformed_line) error_set(err, ERR_INVALID_CONFIG_PARAMETER, "expected [section] or key = value");
    g_snprintf(err->place, sizeof err->place, "%s:%d", path, malformed_line ? malformed_line : parsing.line_number);
    return false;
}

bool config_apply_flags(Config *config, const ConfigFlags *flags, Error *err) {
    if (flags->config) TRY(config_read(config, flags->config, err));
    if (flags->data_dir) config->data_dir = flags->data_dir;
    if (flags->pipelines) config->pipelines.count = 0;
    for (char **path = flags->pipelines; path && *path; path++) ARENA_PUSH(config->arena, &config->pipelines, *path);
    return true;
}

bool config_apply_environment(Config *config, Error *err) {
    const char *password = g_getenv("RIFFLE_PASSWORD");
    if (password && strlen(password) > PASSWORD_BYTES_MAX)
        return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "RIFFLE_PASSWORD has at most %d bytes", PASSWORD_BYTES_MAX);
    if (password && password[0]) {
        Account *account = account_named(config, STR("default"));
        account->password_hash = NULL;
        account->password = password;
    }
    VEC_EACH (account, &config->accounts)
        if (!account->password_hash && !account->password)
            return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "[user default] needs a password_hash or RIFFLE_PASSWORD");
    return true;
}
