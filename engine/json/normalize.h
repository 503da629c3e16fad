/* The normal form of the JSON type, which is how ClickHouse prints it: no spaces, keys sorted, dotted keys nested, and
 * no nulls or empty objects. */
#pragma once

#include "engine/base/buffer.h"

/* Appends the normal form of `text`, which must be one object and need not be padded. Fails with INCORRECT_DATA, and
 * then appends nothing. */
MUST_USE bool json_normalize(Str text, Buffer *out, Error *err);
/* The same for a value that the scanner has accepted. */
MUST_USE bool json_normalize_scanned(Str value, Buffer *out, Error *err);
