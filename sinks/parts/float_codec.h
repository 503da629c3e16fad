/* Floats, bit for bit. Most were written as short decimals, so they are kept as integers where that is exact:
 *
 *   digits (varint, up to 18), list of value * 10^digits, patches with the bits of the values that do not come back
 *   or 19, list of the values' bits
 */
#pragma once

#include "sinks/parts/integer_codec.h"

/* `width` is that of a float or a double. */
void floats_encode(const void *values, size_t count, size_t width, Buffer *out);
MUST_USE bool floats_decode(Reader *in, size_t count, const Selection *rows, size_t width, void *out);
