/* Shared by the parsers of nodes and of conditions. */
#pragma once

#include "engine/json/scanner.h"
#include "engine/segments/rule.h"

typedef struct RuleParser {
    RuleOptions options;
    Str label;
    StrList *references;
    Buffer path; /* Of the node in hand, such as "$.all[1]". */
    Buffer scratch;
    size_t depth;
    bool is_in_where;
} RuleParser;

/* Fails, naming the member `key` of the node in hand, or with NULL the node itself. */
PRINTF(4) void rule_fault(RuleParser *parser, const char *key, Error *err, const char *format, ...);
#define REFUSE(parser, key, err, ...) (rule_fault(parser, key, err, __VA_ARGS__), false)

Str rule_member(RuleParser *parser, Str node, const char *key); /* Empty if there is none. */
/* Each leaves *out alone if there is no such member. A choice is an index into `words`, which ends with NULL. */
MUST_USE bool rule_text(RuleParser *parser, Str node, const char *key, Str *out, Error *err);
MUST_USE bool rule_flag(RuleParser *parser, Str node, const char *key, bool *out, Error *err);
MUST_USE bool rule_choice(RuleParser *parser, Str node, const char *key, const char *const *words, size_t *out,
                          Error *err);
MUST_USE bool rule_duration(RuleParser *parser, Str node, const char *key, int64_t *out_ns, Error *err);
MUST_USE bool rule_window(RuleParser *parser, Str node, const char *key, Window *out, Error *err);

/* Reads op, value, type, ignore_case and if_missing, for a property or an aggregate. */
MUST_USE bool parse_condition(RuleParser *parser, Rule *rule, Error *err);
MUST_USE bool parse_filter(RuleParser *parser, const Filter *filter, Condition *out, Error *err);
