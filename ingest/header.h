/* Which column each field of a row belongs to, for formats whose values go by position. */
#pragma once

#include "ingest/row_builder.h"

/* A slot for each field in turn; NULL where a header names no column. */
typedef VEC(Slot *) FieldMap;

void field_map_in_order(FieldMap *map, const RowBuilder *builder);
/* The column with this name; or else the only one that differs just in case, spaces, hyphens and underscores. */
Slot *header_find_column(const RowBuilder *builder, Str name);
/* Maps the fields by a header, which is a String column. Failure leaves its reason in builder->why. */
MUST_USE bool field_map_by_names(FieldMap *map, RowBuilder *builder, const Column *names);
/* Whether a header's second row gives each column the type that it has. */
MUST_USE bool field_map_check_types(const FieldMap *map, RowBuilder *builder, const Column *types);
/* Yields false, after explaining in builder->why that a row had `found` fields and not `expected`. */
bool refuse_field_count(RowBuilder *builder, size_t expected, size_t found);
