/* Order and identity of values, for columns of any form and the same layout. As in ORDER BY and GROUP BY, numbers come
 * before NaN and NaN before NULL, and each of the two equals itself. */
#pragma once

#include "engine/columns/column.h"

int column_compare(const Column *a, size_t a_row, const Column *b, size_t b_row);
/* Mixes each row's value into hashes[row]. Values that compare equal hash alike, in any form, nullable or not. */
void column_hash(const Column *column, uint64_t *hashes);
/* Shifts each value of a number column of up to 8 bytes into its row's word, and then `with_nulls` a bit for NULL.
 * Equal values give equal bits. */
void column_pack(const Column *column, bool with_nulls, uint64_t *words);
/* Whether each row i equals row rows[i] of a flat column, or else rows[i] is UINT32_MAX. */
bool column_matches_rows(const Column *column, const Column *flat, const uint32_t *rows);
/* Finds the first and the last row in that order. The column has rows. */
void column_extremes(const Column *column, size_t *least_row, size_t *greatest_row);
/* Sets changed[row] to 1 for each row that differs from the one before it, and leaves the other flags alone. */
void column_mark_changes(const Column *column, uint8_t *changed);
