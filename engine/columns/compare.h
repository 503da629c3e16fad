/* Order and identity of values, for columns of any form and the same layout. As in ORDER BY and GROUP BY, numbers come
 * before NaN and NaN before NULL, and each of the two equals itself. */
#pragma once

#include "engine/columns/column.h"

int column_compare(const Column *a, size_t a_row, const Column *b, size_t b_row);
/* Mixes each row's value into hashes[row]. Values that compare equal hash alike, in any form, nullable or not. */
void column_hash(const Column *column, uint64_t *hashes);
/* Finds the first and the last row in that order. The column has rows. */
void column_extremes(const Column *column, size_t *least_row, size_t *greatest_row);
/* Sets changed[row] to 1 for each row that differs from the one before it, and leaves the other flags alone. */
void column_mark_changes(const Column *column, uint8_t *changed);
