/* Does what start-up or a reload would, on a store that keeps its changes only in memory. */
#include "daemon/command.h"
#include "daemon/daemon.h"
#include "daemon/pipeline_files.h"
#include "daemon/streams.h"
#include "engine/operations.h"
#include "sinks/kafka/transaction.h"
#include "sinks/parts/verify.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static ConfigFlags flags;

static void report_damage(const Error *damage) { (void)fprintf(stderr, "%s\n", error_text(damage).text); }

static bool verify_data(const Config *config, Error *err) {
    AUTO(file_ops) FileOps *files = file_ops_new_posix();
    AUTO(store) Store *store = NULL;
    TRY(disk_store_open(files, config->data_dir, config->disks.items, config->disks.count, true, &store, err));
    Verification found = disk_store_verify(store, report_damage);
    if (found.damaged_parts)
        return FAIL(err, ERR_CORRUPTED_DATA, "%s: %" PRIu64 " of %" PRIu64 " parts cannot be read", config->data_dir,
                    found.damaged_parts, found.damaged_parts + found.sound_parts);
    g_autofree char *size = g_format_size_full(found.sound_bytes, G_FORMAT_SIZE_IEC_UNITS);
    printf("%s: every checksum matches (the commit log and %" PRIu64 " parts, %s)\n", config->data_dir,
           found.sound_parts, size);
    if (found.vanished_parts)
        printf("%s: the daemon replaced %" PRIu64 " more parts before they were read\n", config->data_dir,
               found.vanished_parts);
    return true;
}

static bool check_data(const Config *config, Error *err) {
    if (access(config->data_dir, F_OK) == 0 || errno != ENOENT) return verify_data(config, err);
    if (flags.config || flags.pipelines) {
        printf("%s: does not exist yet, so it counts as empty\n", config->data_dir);
        return true;
    }
    error_set(err, ERR_FILE_DOESNT_EXIST, "there is no data directory %s", excerpt(str_from(config->data_dir)).text);
    return WITH_HINT(err, "say what to check with --config, --pipeline or --data-dir");
}

static bool check_clients(const Source *table, const KafkaSections *sections, Error *err) {
    return kafka_check_reading(table, sections, err) &&
           (link_check(table, sections, err) || WITH_CONTEXT(err, "for writing"));
}

/* Tries it on a table that brings whatever part of a login the section leaves out. */
static bool check_section(const KafkaSection *section, const Config *config, Error *err) {
    KafkaProperty login[] = {{"sasl.mechanism", "PLAIN"}, {"sasl.username", "user"}, {"sasl.password", "password"}};
    const char *brokers = kafka_section_brokers(section, &config->kafka);
    g_auto(GStrv) names = g_strsplit(section->table ? section->table : ".", ".", 2);
    Source table = {.database = names[0],
                    .name = names[1],
                    .brokers = brokers ? brokers : "",
                    .properties = {login, COUNT_OF(login)}};
    return check_clients(&table, &config->kafka, err) ||
           WITH_CONTEXT(err, "[kafka%s%s]", section->table ? " " : "", section->table ? section->table : "");
}

/* A daemon would start, but those tables would only wait. */
static bool check_kafka(Engine *engine, const Config *config, Error *err) {
    AUTO(source_list) SourceList list = engine_kafka_tables(engine);
    VEC_EACH (section, &config->kafka) {
        TRY(check_section(section, config, err));
        bool is_used = !section->table;
        VEC_EACH (table, &list.sources)
            is_used |=
                !g_strcmp0(section->table, arena_printf(config->arena, "%s.%s", (*table)->database, (*table)->name));
        if (!is_used) printf("%s: [kafka %s] names no Kafka table\n", flags.config, section->table);
    }
    VEC_EACH (table, &list.sources)
        TRY(check_clients(*table, &config->kafka, err) ||
            WITH_CONTEXT(err, "table %s.%s", (*table)->database, (*table)->name));
    return true;
}

static bool check_pipeline(const Config *config, Error *err) {
    HostOptions options = daemon_host_options(config);
    options.is_dry_run = true;
    AUTO(host) Host *host = NULL;
    TRY(host_open(&options, &host, err));
    Engine *engine = host_engine(host);
    /* Without a file, nothing says which shard the directory is meant to be. */
    if (flags.config) TRY(engine_take_role(engine, config->shard, config->is_replica, err));
    if (config->pipelines.count)
        TRY(pipeline_files_apply(engine, config->pipelines.items, config->pipelines.count, err));
    TRY(check_kafka(engine, config, err));
    VEC_EACH (path, &config->pipelines) printf("%s: would apply\n", *path);
    return true;
}

/* The service's environment may have a password that this one lacks, so having no user is only pointed out. */
static bool check_listener(const Config *config, Error *err) {
    if (!config->listen) return true;
    if (!config->accounts.count) printf("%s: has no [user], so the daemon will need RIFFLE_PASSWORD\n", flags.config);
    AUTO(buffer) Buffer pem = {0};
    return !config->tls_certificate ||
           (stream_read_file(config->tls_certificate, &pem, err) && stream_read_file(config->tls_key, &pem, err));
}

static bool run_check(Error *err) {
    (void)setvbuf(stdout, NULL, _IOLBF, 0); /* Keeps the verdicts in order with errors. */
    AUTO(config) Config config = config_default();
    TRY(config_apply_flags(&config, &flags, err) && check_listener(&config, err));
    if (flags.config) printf("%s: is valid\n", flags.config);
    memory_set_limit(config.max_memory_bytes);
    return check_data(&config, err) && check_pipeline(&config, err);
}

const Command check_command = {
    .name = "check",
    .summary = "Verify a configuration, pipeline files and a data directory; change nothing",
    .details = "It gives the verdict that `riffle serve` or a reload would, and reads every part against its\n"
               "checksums. It may run beside the daemon.\n\n"
               "Examples:\n"
               "  riffle check --config /etc/riffle/riffle.conf\n"
               "  riffle check --pipeline rollups.sql\n",
    .options = (const GOptionEntry[]){CONFIG_OPTIONS(flags), {0}},
    .run = run_check,
};
