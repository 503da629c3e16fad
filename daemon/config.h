/* The daemon's settings: defaults, then the INI file, then flags. docs/configuration.md lists them. */
#pragma once

#include "daemon/http/users.h"
#include "engine/operations.h"
#include "engine/types/timezone.h"
#include "ingest/kafka/properties.h"
#include "sinks/parts/disk_store.h"

typedef struct Config {
    Arena *arena; /* Holds the strings and lists. */
    const char *data_dir, *socket, *files_dir;
    const char *backup_dir; /* NULL for one inside the data directory. */
    Shard shard;
    bool is_replica;
    unsigned socket_mode;
    VEC(const char *) pipelines; /* Files and directories. */
    const TimeZone *zone;
    size_t max_memory_bytes, outbox_max_bytes, threads;
    int log_priority;
    VEC(Disk) disks;
    KafkaSections kafka;

    const char *listen; /* HOST:PORT, or NULL. */
    const char *tls_certificate, *tls_key;
    unsigned max_connections, login_seconds;
    VEC(Account) accounts;
} Config;

Config config_default(void);
void config_release(Config *config);
/* Paths in the file are relative to its directory. */
MUST_USE bool config_read(Config *config, const char *path, Error *err);

typedef struct ConfigFlags {
    char *config, *data_dir;
    char **pipelines;
} ConfigFlags;
/* Reads the file that they name, then overrides it with the others, which it borrows. */
MUST_USE bool config_apply_flags(Config *config, const ConfigFlags *flags, Error *err);
/* Gives the user `default` the password in RIFFLE_PASSWORD, if that is set. */
MUST_USE bool config_apply_environment(Config *config, Error *err);

/* Where the daemon listens, and clients look, unless they are told otherwise. */
const char *config_default_socket(Arena *arena);
