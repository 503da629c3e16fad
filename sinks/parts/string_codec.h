/* Strings. A varint gives the size of the dictionary, and then:
 *
 *   if it is 0   spans, bytes
 *   else         the dictionary's spans and bytes, list of codes
 */
#pragma once

#include "sinks/parts/integer_codec.h"

/* The column has any form and no NULL rows. */
void strings_encode(const Column *column, Buffer *out);
/* Gives a column in dictionary form if it was stored so, or NULL if the bytes are malformed. */
Column *strings_decode(Reader *in, const Type *type, size_t count, const Selection *rows);
