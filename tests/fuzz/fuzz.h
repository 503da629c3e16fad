/* One libFuzzer program for all targets; FUZZ_TARGET names the one to run. It must run from the top of the checkout. */
#pragma once

#include "daemon/host.h"
#include "engine/columns/batch.h"

typedef struct Target {
    const char *name;
    void (*run)(Str input); /* Exactly PADDING_BYTES follow the input. */
    void (*seed)(void);     /* Calls add_seed with sound inputs. */
} Target;

extern const Target json_target, sql_target, rules_target, formats_target, pages_target, states_target, parts_target,
    log_target;

void add_seed(Str input);

/* Aborts with the error if the call fails. It names the local `err`. */
#define MUST(call) ((call) ? (void)0 : abort_with(#call, &err))
_Noreturn void abort_with(const char *what, const Error *err);

Host *host_in_memory(void);
MUST_USE bool run_script(Engine *engine, Str script, Progress *progress, Error *err); /* Throws the results away. */

/* The tables of tests/compatibility/values.sql. */
typedef struct Sample {
    Schema schema;
    Batch *rows;
} Sample;
typedef enum SampleKind { SAMPLE_SCALARS, SAMPLE_COMPOSITES, SAMPLE_STATES, SAMPLE_COUNT } SampleKind;
const Sample *sample(SampleKind kind);

void touch_values(const Column *column); /* Uses each value as a query would, so that a bad one shows. */
