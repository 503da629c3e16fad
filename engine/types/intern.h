/* The table of all types, for the files that make them. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/types/type.h"

/* The type called `name`. If it is new, it is made from a deep copy of `draft`, and a NULL `plain` means itself. */
const Type *type_intern(const Type *draft, Buffer *name);
