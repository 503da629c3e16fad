/* Objects that a history may add to the model's pipeline. Their rows follow from other tables, so a query over those is
 * their model. */
#pragma once

enum { EXTRA_TWINS_MAX = 3, EXTRA_WRITES_MAX = 6 };

typedef struct Extra {
    const char *definitions;
    const char *twins[EXTRA_TWINS_MAX][2]; /* Pairs of queries that must always give the same rows. */
    const char *writes[EXTRA_WRITES_MAX];  /* Statements that change only its own tables. */
} Extra;

extern const Extra extras[]; /* Ends with {0}. */
