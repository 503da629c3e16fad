/* Prometheus's text format: a family is announced once, and all its samples follow. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"
#include "engine/base/durations.h"

typedef struct Exposition {
    Buffer *out;
    Arena *arena;       /* Holds labels. */
    const char *family; /* The latest. */
} Exposition;

/* Labels are text such as `a="1",b="2"`. This gives `labels` with one more, whose value may hold any bytes. */
const char *exposition_label(const Exposition *page, const char *labels, const char *name, const char *value);
const char *exposition_label_bytes(const Exposition *page, const char *labels, const char *name, Str value);

/* The name gets the prefix "riffle_". One that ends with "_total" is a counter, and any other a gauge. */
void exposition_family(Exposition *page, const char *name, const char *help);
void exposition_sample(const Exposition *page, const char *labels, double value); /* NAN writes nothing. */

void exposition_histogram_family(Exposition *page, const char *name, const char *help);
void exposition_histogram(const Exposition *page, const char *labels, const Durations *durations); /* In seconds. */
