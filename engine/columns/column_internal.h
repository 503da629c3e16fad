/* Shared by the files that implement column.h. */
#pragma once

#include "engine/columns/column.h"

Column *column_new_shell(const Type *type, ColumnForm form, size_t rows); /* With no arrays or children yet. */
/* to[i] = from[rows[i]], for values of `width` bytes. */
void gather_values(void *to, const void *from, size_t width, const uint32_t *rows, size_t count);
