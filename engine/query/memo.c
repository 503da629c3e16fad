#include "engine/query/memo.h"

#include "engine/query/operator.h"

typedef struct Entry {
    const void *subject;
    Mutex mutex; /* Guards the rest. It is held while building, so that other runs wait and do not build too. */
    uint64_t edition;
    Keepsake *keepsake;
} Entry;

struct Memo {
    Mutex mutex; /* Guards the list, but not its items. */
    VEC(Entry *) entries;
};

void *keepsake_new(size_t bytes, void (*clear)(Keepsake *keepsake)) {
    Keepsake *keepsake = memory_alloc_zeroed(bytes);
    *keepsake = (Keepsake){1, clear};
    return keepsake;
}

void keepsake_release(Keepsake **keepsake) {
    Keepsake *dying = TAKE(*keepsake);
    if (!dying || !ref_drop(&dying->refs)) return;
    dying->clear(dying);
    memory_free(dying);
}

static void clear_memo(void *context) {
    Memo *memo = context;
    VEC_EACH (entry, &memo->entries) {
        keepsake_release(&(*entry)->keepsake);
        memory_free(*entry);
    }
    vec_release(&memo->entries);
}

Memo *memo_new(Arena *arena) {
    Memo *memo = ARENA_NEW(arena, Memo);
    memo->mutex = MUTEX_INIT;
    arena_defer(arena, clear_memo, memo);
    return memo;
}

static bool is_fixed(const Expr *expr) { return !expr || expr_is_deterministic(expr); }

static bool has_fixed_exprs(const Plan *plan) {
    VEC_EACH (key, &plan->order) TRY(!key->fill || (is_fixed(key->fill->from) && is_fixed(key->fill->to)));
    return is_fixed(plan->condition) && is_fixed(plan->scan.request.filter) && is_fixed(plan->join.residual) &&
           expr_list_is_deterministic(&plan->exprs) && expr_list_is_deterministic(&plan->group.aggregates) &&
           expr_list_is_deterministic(&plan->join.left_keys) && expr_list_is_deterministic(&plan->join.right_keys);
}

/* Raises *latest to the edition of each table that the plan reads. False if its rows depend on anything else. */
static bool find_edition(const Plan *plan, const Exec *exec, uint64_t *latest) {
    TRY(plan->kind != PLAN_FED && has_fixed_exprs(plan));
    if (plan->kind == PLAN_SCAN) {
        const Relation *relation = plan->scan.relation;
        uint64_t edition = relation->edition ? relation->edition(relation, exec) : 0;
        TRY(edition);
        *latest = MAX(*latest, edition);
    }
    VEC_EACH (input, &plan->inputs) TRY(find_edition(*input, exec, latest));
    return true;
}

static Entry *entry_for(Memo *memo, const void *subject) {
    LOCK(&memo->mutex);
    VEC_EACH (entry, &memo->entries)
        if ((*entry)->subject == subject) return *entry;
    Entry *entry = NEW(Entry);
    *entry = (Entry){subject, MUTEX_INIT};
    VEC_PUSH(&memo->entries, entry);
    return entry;
}

bool memo_recall(const Exec *exec, const Plan *input, BuildFn build, const void *subject, Keepsake **out, Error *err) {
    uint64_t edition = 0;
    if (!exec->run->memo || !find_edition(input, exec, &edition)) return build(subject, exec, out, err);
    Entry *entry = entry_for(exec->run->memo, subject);
    LOCK(&entry->mutex);
    if (!entry->keepsake || entry->edition != edition) {
        keepsake_release(&entry->keepsake);
        TRY(build(subject, exec, out, err));
        entry->edition = edition;
        entry->keepsake = *out;
    }
    *out = entry->keepsake;
    ref_retain(&entry->keepsake->refs);
    return true;
}
