/* Evaluates many terms at once. A term is a conjunction of conditions that do not depend on the time.
 *
 * The operands on one property cut its values into classes, within which no condition's verdict changes. For each class
 * a row of bits says which terms are still possible, so a property costs one search and one AND of rows:
 *
 *     terms    0: age > 30    1: age <= 40    2: plan = 'pro'
 *     age      < 30: 011    30: 011    between: 111    40: 111    > 40: 101    missing: 001
 *
 * Conditions that cannot be put so, such as `contains`, are tested afterwards: each distinct one at most once, and only
 * if one of its terms is still possible. */
#pragma once

#include "engine/segments/properties.h"

typedef struct Terms Terms;

Terms *terms_new(Arena *arena, Properties *properties); /* Lives as long as the arena. */
/* Gives the term's bit. A term that is `shared` may get that of an equal one. */
uint32_t terms_add(Terms *terms, const Condition *conditions, size_t count, bool shared);
MUST_USE bool terms_finish(Terms *terms, Error *err);
size_t terms_count(const Terms *terms);
/* Writes a bit for each term, and zeros in the rest of the last word. */
void terms_evaluate(const Terms *terms, const Value *values, uint64_t *out);
