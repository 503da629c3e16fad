/* The tables of the database `system` that are made when they are read. Each has those of ClickHouse's columns that
 * mean something here. */
#pragma once

#include "engine/catalog/snapshot.h"
#include "engine/statements/rows.h"

typedef struct SystemScan {
    Arena *arena;
    const Exec *exec;
    const Catalog *catalog;
    const Settings *settings;
    const Schema *schema;
    Rows *rows;
} SystemScan;

typedef struct SystemTable {
    const char *name;
    const char *columns; /* For schema_from_text. */
    void (*fill)(const SystemScan *scan);
} SystemTable;

extern const SystemTable system_databases, system_tables, system_columns, system_parts; /* system_catalog.c */
extern const SystemTable system_processes;                                              /* processes.c */
