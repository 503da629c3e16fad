/* New criteria for some tenants. Their members are worked out in an audience of its own, the draft, and only the
 * differences from the live one then become changes.
 *
 * Where only plain segments differ, and no other segment names them, the draft holds just those: the events are not
 * read, and the live profiles stay. */
#pragma once

#include "engine/segments/audience.h"
#include "engine/segments/rule_book.h"

typedef struct Revision Revision;

/* The steps, in order. Only `compare` and `adopt` need the writer's lock. */
MUST_USE bool revision_compile(const RuleBook *sorted_book, Revision **out, Error *err);
void revision_compare(Revision *revision, const Audience *live); /* With NULL it is to replace all tenants. */
MUST_USE bool revision_load(Revision *revision, const SegmentsPlan *plan, const Exec *exec, int64_t clock_ns,
                            Error *err);
MUST_USE bool revision_adopt(Revision *revision, Pass *pass, Error *err);
void revision_release(Revision **revision);

MUST_USE bool revision_check(const Revision *revision, Error *err); /* Before loading: refuses invalid criteria. */
Audience *revision_draft(const Revision *revision);                 /* NULL if there was nothing to load. */
/* Whether it gives this book's criteria, and the live audience still has those that it was compared with. */
bool revision_fits(const Revision *revision, const RuleBook *sorted_book, const Audience *live);
/* Adds to or takes from the count of builds of each segment that differs. */
void revision_mark_building(const Revision *revision, Audience *live, bool is_building);
