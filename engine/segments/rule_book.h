/* The rows of a table of criteria, tenant by tenant. Starts as {plan}. */
#pragma once

#include "engine/segments/plan.h"

typedef struct RuleBook {
    const SegmentsPlan *plan;
    Arena *arena;
    Names tenants, segments;
    VEC(Criterion) latest;  /* For each of `segments`. */
    VEC(Criteria) criteria; /* For each of `tenants`, after rule_book_sort. */
} RuleBook;

void rule_book_release(RuleBook *book);
void rule_book_add_tenants(RuleBook *book, const Batch *rows); /* Accepts NULL. */
/* Adds the snapshot's rows: of every tenant, or of those that the book has. */
MUST_USE bool rule_book_read(RuleBook *book, const Exec *exec, bool of_every_tenant, Error *err);
void rule_book_add(RuleBook *book, const Batch *rows); /* Each replaces a row with no higher version. */
void rule_book_sort(RuleBook *book);
