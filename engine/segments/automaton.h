/* Follows every start of a sequence at once, at a near-constant cost for each event. Events come in order, and time
 * never goes back. */
#pragma once

#include "engine/segments/rule.h"

typedef struct Occurrence {
    int64_t time_ns;
    uint64_t same;
    uint32_t steps;   /* The ordinary steps that it can be. */
    uint32_t forbids; /* The ordinary steps after which it must not come. */
} Occurrence;

static inline bool sequence_ends_absent(const Rule *rule) { return rule->steps.items[rule->steps.count - 1].is_absent; }
static inline uint32_t sequence_last_step(const Rule *rule) { /* The bit of the last ordinary one. */
    uint32_t bit = 0;
    VEC_EACH (step, &rule->steps)
        if (!step->is_absent) bit = bit ? bit << 1 : 1;
    return bit;
}

typedef struct Automaton Automaton; /* One block, for memory_free. */
Automaton *automaton_new(const Rule *rule, size_t starts_max);
void automaton_add(Automaton *automaton, Occurrence occurrence);
bool automaton_holds(Automaton *automaton, int64_t now_ns, int64_t *due_ns); /* As sequence_holds. */
