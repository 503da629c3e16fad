/* The input formats, by name. */
#pragma once

#include "engine/formats.h"

/* A FindInputFormat. Names match in any letter case. */
MUST_USE bool input_format_find(const char *name, const InputFormat **out, Error *err);
const InputFormat *input_format_at(size_t index); /* NULL past the last. */
