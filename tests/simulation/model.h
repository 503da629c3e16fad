/* The simulation's pipeline, and a naive account of what its tables should hold. */
#pragma once

#include "engine/base/buffer.h"
#include "tests/unit/unit.h"

enum {
    KEYS = 48,
    POISON = 13, /* A view fails on this value. */
    START_SECONDS = 2000000000,
    DEADLINES = 16,
    DEADLINE_STEP_SECONDS = 30,
};

typedef struct Event {
    uint64_t key, version, value;
} Event;

typedef struct KeyModel {
    uint64_t log_rows, log_sum, log_hash; /* The hash depends on the order of the values. */
    uint64_t summed_rows, sum;
    uint64_t has_latest, version, latest;
} KeyModel;

typedef struct Messages {
    uint64_t count, hash; /* The hash depends on the order of the values. */
} Messages;
static inline void messages_add(Messages *messages, uint64_t value) { messages->hash += ++messages->count * value; }

/* Plain data, so that a copy is a point in history. */
typedef struct Model {
    int64_t offset;
    uint64_t dead_letters;
    KeyModel keys[KEYS];
    uint64_t rows_by_deadline[DEADLINES];
    Messages sent; /* If model_output is defined. */
    uint64_t copied_rows, copied_sum;
    bool has_copy, has_extra_column, has_wide_version, is_recent_detached;
} Model;

extern const char model_pipeline[];
extern const char model_output[]; /* Sends to Kafka the value of each row that is added to the log. */

Event event_at(int64_t offset);
void model_consume(Model *model); /* The event at its offset. */

/* Appends a random statement that writes, and does to the model what it should do. False if it should be refused. */
bool model_statement(Model *model, Random *random, Buffer *sql);

typedef struct Probe {
    const char *query;
    void (*expect)(const Model *model, int64_t now_seconds, Buffer *out); /* TabSeparated, or an error's code. */
} Probe;
extern const Probe probes[]; /* Ends with {0}. */
