/* Starts that agree on `same` and have reached the same steps share their future, so they form one group, and an event
 * moves only the few groups of its key. When `within` runs out for a start, it leaves its group for WON or LOST.
 *
 *     starts:  | out of the window | counted | too recent to count |
 *                                  ^ first   ^ end                 ^ count
 *
 * The sequence holds while some counted start is in a group that has reached the last step. */
#include "engine/segments/automaton.h"

#include "engine/base/memory.h"

enum { LOST, WON, FIRST_START }; /* LOST also ends a list, and marks an empty slot. */

typedef struct Start {
    int64_t time_ns;
    uint64_t same;
    uint32_t group;
    uint32_t groups; /* In the first start of a key: the list of that key's groups. */
} Start;

/* Each start opens the one with its own number. */
typedef struct Group {
    uint32_t joined; /* The group that it has become part of, or itself. */
    uint32_t next, reached, counted;
} Group;

struct Automaton {
    /* Copied from the rule: a profile outlives its program when only plain segments are edited. */
    Window window;
    int64_t within_ns;
    bool ends_absent;
    uint32_t last_step;
    uint32_t first, end, count;
    uint32_t first_open; /* Before it, `within` has run out. */
    uint32_t winners;    /* Among the counted. */
    size_t slot_count;
    Group *groups;
    uint32_t *slots; /* A hash table of each key's first start. */
    Start starts[];
};

Automaton *automaton_new(const Rule *rule, size_t starts_max) {
    size_t room = FIRST_START + starts_max, slot_count = rule->same.count ? 2 * room : 1;
    Automaton *automaton =
        memory_alloc_zeroed(sizeof *automaton + room * (sizeof(Start) + sizeof(Group)) + slot_count * sizeof(uint32_t));
    *automaton = (Automaton){rule->window, rule->within_ns, sequence_ends_absent(rule), sequence_last_step(rule),
                             .slot_count = slot_count};
    automaton->first = automaton->end = automaton->count = automaton->first_open = FIRST_START;
    automaton->groups = (Group *)(automaton->starts + room);
    automaton->slots = (uint32_t *)(automaton->groups + room);
    automaton->groups[WON] = (Group){WON, .reached = automaton->last_step};
    return automaton;
}

static Group *group_of(Automaton *automaton, uint32_t start) {
    Group *groups = automaton->groups;
    uint32_t group = automaton->starts[start].group;
    while (groups[group].joined != group) group = groups[group].joined = groups[groups[group].joined].joined;
    return &groups[group];
}

static bool has_won(const Automaton *automaton, const Group *group) { return group->reached & automaton->last_step; }

static int64_t deadline_of(const Automaton *automaton, uint32_t start) {
    int64_t within_ns = automaton->within_ns;
    return within_ns == NEVER ? NEVER : time_add(automaton->starts[start].time_ns, within_ns);
}

static void count_start(Automaton *automaton, uint32_t start, int sign) {
    Group *group = group_of(automaton, start);
    group->counted += (uint32_t)sign;
    if (has_won(automaton, group)) automaton->winners += (uint32_t)sign;
}

static void close_start(Automaton *automaton, uint32_t start) {
    bool is_counted = start >= automaton->first && start < automaton->end;
    if (is_counted) count_start(automaton, start, -1);
    automaton->starts[start].group = has_won(automaton, group_of(automaton, start)) ? WON : LOST;
    if (is_counted) count_start(automaton, start, 1);
}

/* Puts a group on a list, or into one there that has reached the same steps. One that is cut off needs no more events.
 */
static void enlist(Automaton *automaton, uint32_t *list, uint32_t number) {
    Group *groups = automaton->groups, *group = &groups[number];
    if (!group->reached) return;
    uint32_t twin = *list;
    while (twin && groups[twin].reached != group->reached) twin = groups[twin].next;
    if (twin) {
        group->joined = twin;
        groups[twin].counted += group->counted;
    } else {
        group->next = *list;
        *list = number;
    }
}

void automaton_add(Automaton *automaton, Occurrence occurrence) {
    while (automaton->first_open < automaton->count &&
           deadline_of(automaton, automaton->first_open) < occurrence.time_ns)
        close_start(automaton, automaton->first_open++);
    size_t at = occurrence.same % automaton->slot_count;
    while (automaton->slots[at] && automaton->starts[automaton->slots[at]].same != occurrence.same)
        at = (at + 1) % automaton->slot_count;
    uint32_t *slot = &automaton->slots[at], list = LOST;
    for (uint32_t number = automaton->starts[*slot].groups, next; number; number = next) {
        Group *group = &automaton->groups[number];
        next = group->next;
        if (has_won(automaton, group)) automaton->winners -= group->counted;
        group->reached = (group->reached & ~occurrence.forbids) | (group->reached << 1 & occurrence.steps);
        if (has_won(automaton, group)) automaton->winners += group->counted;
        enlist(automaton, &list, number);
    }
    if (occurrence.steps & 1) {
        uint32_t start = automaton->count++;
        automaton->starts[start] = (Start){occurrence.time_ns, occurrence.same, start};
        automaton->groups[start] = (Group){start, .reached = 1};
        enlist(automaton, &list, start);
        if (!*slot) *slot = start;
    }
    automaton->starts[*slot].groups = list;
}

static bool is_over(Automaton *automaton, uint32_t start, int64_t now_ns) {
    return automaton->starts[start].time_ns <= bound_at(automaton->window.from, now_ns) ||
           !group_of(automaton, start)->reached;
}

static int64_t counts_from(const Automaton *automaton, uint32_t start, int64_t now_ns) {
    Bound to = automaton->window.to;
    int64_t time_ns = automaton->starts[start].time_ns;
    int64_t inside_ns = time_ns > bound_at(to, now_ns) ? bound_reaches(to, time_ns) : now_ns;
    return automaton->ends_absent ? MAX(inside_ns, deadline_of(automaton, start)) : inside_ns;
}

bool automaton_holds(Automaton *automaton, int64_t now_ns, int64_t *due_ns) {
    while (automaton->end < automaton->count &&
           (is_over(automaton, automaton->end, now_ns) || counts_from(automaton, automaton->end, now_ns) <= now_ns))
        count_start(automaton, automaton->end++, 1);
    while (automaton->first < automaton->end && is_over(automaton, automaton->first, now_ns))
        count_start(automaton, automaton->first++, -1);
    if (automaton->winners)
        lower_due(due_ns, bound_reaches(automaton->window.from, automaton->starts[automaton->first].time_ns));
    else if (automaton->end < automaton->count)
        lower_due(due_ns, counts_from(automaton, automaton->end, now_ns));
    return automaton->winners;
}
