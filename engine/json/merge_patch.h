/* RFC 7386. */
#pragma once

#include "engine/base/buffer.h"

/* Appends `target` with `patch` applied. Both are values that a scan has accepted; an empty target is a missing one.
 * Members keep their places, and new ones follow. */
void json_merge_patch(Buffer *out, Str target, Str patch);
