/* The output formats, by name. */
#pragma once

#include "engine/formats.h"

/* A FindOutputFormat. Names match in any letter case. */
MUST_USE bool output_format_find(const char *name, const OutputFormat **out, Error *err);
const OutputFormat *output_format_at(size_t index); /* NULL past the last. */
