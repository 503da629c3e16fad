/* Bloom filters, as summaries store them: one byte with the number of probes, then the bits. Probe i of a value tests
 * bit (low + i * high) % bits, where low and high are the halves of the 128-bit XXH3 of its bytes. */
#pragma once

#include "engine/columns/column.h"

/* Appends to a String column the filter of a column's values or, for arrays, of their elements. */
MUST_USE bool bloom_append(Column *filters, const Column *values, double error_rate, Error *err);
bool bloom_may_hold(Str filter, const Column *values, size_t row); /* Of a flat column of the same type. */
