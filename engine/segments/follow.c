/* A Segments table as a follower of its three tables, and the builds that run beside it. */
#include "engine/catalog/change_state.h"
#include "engine/segments/revision.h"

typedef struct JournalEntry {
    Cause cause;
    Batch *added, *removed;
    Column *doomed;
} JournalEntry;
typedef VEC(JournalEntry) Journal;

/* A revision that is loaded from a snapshot without the writer's lock. What the tables take meanwhile is kept in its
 * journal and played to it afterwards. The lock guards `journal` and `is_ready`, and the revision once it is ready. */
typedef struct Aside {
    Engine *engine;
    const SegmentsPlan *plan;
    Audience *live;
    Revision *revision;
    Journal journal;
    bool is_ready, is_spent;
} Aside;

static void journal_release(Journal *journal) {
    VEC_EACH (entry, journal) {
        batch_release(&entry->added);
        batch_release(&entry->removed);
        column_release(&entry->doomed);
    }
    vec_release(journal);
}

static Journal take_journal(Aside *aside) {
    Journal journal = aside->journal;
    aside->journal = (Journal){0};
    return journal;
}

static bool play_journal(const Aside *aside, const Journal *journal, Error *err) {
    AUTO(pass) Pass pass = {revision_draft(aside->revision), aside->plan};
    VEC_EACH (entry, journal)
        TRY(!pass.audience ||
            pass_apply(&pass, entry->cause, &(Delta){entry->added, .removed = entry->removed, .doomed = entry->doomed},
                       err));
    return true;
}

static void write_journals(const Audience *audience, Cause cause, const Delta *delta) {
    VEC_EACH (aside, &audience->asides)
        if (!(*aside)->is_spent)
            VEC_PUSH(&(*aside)->journal, (JournalEntry){cause, delta->added ? batch_retain(delta->added) : NULL,
                                                        delta->removed ? batch_retain(delta->removed) : NULL,
                                                        delta->doomed ? column_retain(delta->doomed) : NULL});
}

/* ---- Following ---- */

static bool apply_criteria(Pass *pass, const Delta *delta, Error *err) {
    Audience *live = pass->audience;
    if (delta->removed) VEC_PUSH(&live->removed_criteria, batch_retain(delta->removed));
    if (delta->is_unfinished) return true;
    AUTO(rule_book) RuleBook book = {pass->plan};
    rule_book_add_tenants(&book, delta->added);
    VEC_EACH (rows, &live->removed_criteria) rule_book_add_tenants(&book, *rows);
    batch_list_release(&live->removed_criteria);
    if (!book.tenants.count) return true;
    TRY(rule_book_read(&book, &pass->change->exec, false, err));
    rule_book_sort(&book);
    pass->cause = CAUSE_CRITERIA;
    VEC_EACH (each, &live->asides) {
        Aside *aside = *each;
        if (!aside->is_ready || aside->is_spent || !revision_fits(aside->revision, &book, live)) continue;
        aside->is_spent = true;
        AUTO(journal) Journal journal = take_journal(aside);
        return play_journal(aside, &journal, err) && revision_adopt(aside->revision, pass, err);
    }
    AUTO(revision) Revision *revision = NULL;
    TRY(revision_compile(&book, &revision, err));
    revision_compare(revision, live);
    return revision_load(revision, pass->plan, &pass->change->exec, live->clock_ns, err) &&
           revision_adopt(revision, pass, err);
}

enum { WASTE_TOLERATED = 1 << 16 };

static void plan_census(Audience *audience) {
    audience->entities_at_next_census = 2 * (size_t)audience->members.entities.count + WASTE_TOLERATED;
}

/* Numbers are never given back, so an audience in which most belong to nobody is built again. */
static bool is_mostly_waste(Audience *audience) {
    size_t count = audience->members.entities.count, used = 0;
    if (count < audience->entities_at_next_census) return false;
    for (uint32_t entity = 0; entity < count; entity++)
        used += members_get(&audience->members, entity).is_live || audience_profile(audience, entity);
    plan_census(audience);
    return count > 4 * used + WASTE_TOLERATED;
}

static bool apply(Change *change, const Object *object, FollowerState *state, const Object *table, const Delta *delta,
                  Error *err) {
    Audience *audience = (Audience *)state;
    if (audience->is_passing_on)
        return FAIL(err, ERR_INFINITE_LOOP, "the changes of %s come back to it", excerpt(str_from(object->name)).text);
    AUTO(pass) Pass pass = {audience, segments_plan_of(object), change};
    if (!audience->unsettled.count) TRY(pass_advance(&pass, clock_present(pass.plan, &change->exec, NULL), err));
    Cause cause = plan_cause(pass.plan, table);
    if (cause == CAUSE_CRITERIA) {
        TRY(apply_criteria(&pass, delta, err));
    } else if (cause != CAUSE_CLOCK) {
        write_journals(audience, cause, delta);
        TRY(pass_apply(&pass, cause, delta, err));
    }
    state->spoiled |= !delta->is_unfinished && is_mostly_waste(audience);
    return pass_finish(&pass, err);
}

/* An audience with these members and no programs. */
static Audience *restore_members(const Members *old, int64_t clock_ns) {
    Audience *audience = audience_new(clock_ns);
    for (uint32_t i = 0; i < old->tenants.count; i++) audience_add_tenant(audience, names_get(&old->tenants, i));
    for (uint32_t i = 0; i < old->segments.count; i++) {
        Str name = names_get(&old->segments, i);
        audience_add_segment(audience, name_tenant(name), name_id(name));
    }
    Members *members = &audience->members;
    for (uint32_t entity = 0; entity < old->entities.count; entity++) {
        Str name = names_get(&old->entities, entity);
        Membership membership = members_get(old, entity);
        if (membership.count) members_set(members, members_add_entity(members, name, hash_bytes(name)), membership);
    }
    members->moves = sparse_share(&old->moves);
    members->unknown_events = old->unknown_events;
    return audience;
}

/* The draft's members, if it has any, are what the views have been told of, so they hear of the differences. If it has
 * none but has a clock, this is a start-up and they know already. */
static bool build(Change *change, const Object *object, FollowerState **out, Error *err) {
    const SegmentsPlan *plan = segments_plan_of(object);
    const TableData *data = snapshot_data(change->draft, object);
    int64_t clock_ns;
    bool is_new = !clock_read(plan, change->draft, &clock_ns);
    if (is_new || change->resyncing) TRY(clock_start(plan, &change->exec, &clock_ns, err));
    Cause cause = change->resyncing ? plan_cause(plan, change->resyncing) : CAUSE_CRITERIA;

    AUTO(rule_book) RuleBook book = {plan};
    TRY(rule_book_read(&book, &change->exec, true, err));
    rule_book_sort(&book);
    AUTO(revision) Revision *revision = NULL;
    TRY(revision_compile(&book, &revision, err));
    if (is_new || (change->resyncing && cause == CAUSE_CRITERIA)) TRY(revision_check(revision, err));
    revision_compare(revision, NULL);
    TRY(revision_load(revision, plan, &change->exec, clock_ns, err));

    bool is_heard = data->derived || (is_new && (object->readers.count || object->followers.count));
    AUTO(audience) Audience *audience =
        is_heard ? restore_members(members_of(data), clock_ns) : revision_draft(revision);
    if (!is_heard) ref_retain(&audience->state.refs);
    AUTO(pass) Pass pass = {audience, plan, change, cause};
    TRY((!is_heard || revision_adopt(revision, &pass, err)) && pass_finish(&pass, err));
    plan_census(audience);
    *out = &TAKE(audience)->state;
    return true;
}

const FollowerOps segments_ops = {build, apply};

bool segments_open(Engine *engine, Error *err) {
    AUTO(change) Change *change = change_begin_quick(engine);
    VEC_EACH (object, &change_catalog(change)->objects)
        if (segments_plan_of(*object)) TRY(follower_rebuild(change, *object, err));
    change_publish(change, false);
    return true;
}

/* ---- Building aside ---- */

/* From now on the aside hears of every change. Gives the snapshot that it starts from, and that one's clock. */
static bool enlist(Aside *aside, Snapshot **snapshot, int64_t *clock_ns, Error *err) {
    AUTO(change) Change *change = change_begin_quick(aside->engine);
    const Object *object = aside->plan->object;
    FollowerState *state;
    if (change_catalog(change) != object->planning.catalog) return FAIL(err, ERR_UNFINISHED, "the catalog has changed");
    TRY(follower_edit_state(change, object, &state, err));
    AUTO(pass) Pass pass = {(Audience *)state, aside->plan, change};
    TRY(pass_advance(&pass, clock_present(aside->plan, &change->exec, NULL), err));
    revision_compare(aside->revision, pass.audience);
    revision_mark_building(aside->revision, pass.audience, true);
    TRY(pass_finish(&pass, err));
    ref_retain(&state->refs);
    aside->live = pass.audience;
    VEC_PUSH(&aside->live->asides, aside);
    *snapshot = snapshot_retain(change->draft);
    *clock_ns = aside->live->clock_ns;
    change_publish(change, true);
    return true;
}

static bool build_aside(Aside *aside, const Exec *exec, const BatchList *rows, Error *err) {
    enum { CATCH_UP_ROUNDS = 4 };
    AUTO(rule_book) RuleBook book = {aside->plan};
    VEC_EACH (batch, rows) rule_book_add_tenants(&book, *batch);
    TRY(rule_book_read(&book, exec, false, err));
    VEC_EACH (batch, rows) rule_book_add(&book, *batch);
    rule_book_sort(&book);
    AUTO(snapshot) Snapshot *snapshot = NULL;
    int64_t clock_ns;
    TRY(revision_compile(&book, &aside->revision, err) && enlist(aside, &snapshot, &clock_ns, err));
    Exec loading = engine_exec(aside->engine, snapshot, exec->progress);
    TRY(revision_load(aside->revision, aside->plan, &loading, clock_ns, err));
    for (size_t round = 0; round < CATCH_UP_ROUNDS; round++) {
        AUTO(journal) Journal journal = {0};
        {
            LOCK(&aside->engine->write_mutex);
            journal = take_journal(aside);
        }
        TRY(play_journal(aside, &journal, err));
    }
    LOCK(&aside->engine->write_mutex);
    aside->is_ready = true;
    return true;
}

void asides_build(Asides *asides, const Exec *exec, const Object *table, const BatchList *rows) {
    VEC_EACH (follower, &table->followers) {
        const SegmentsPlan *plan = segments_plan_of(*follower);
        if (!plan || plan_cause(plan, table) != CAUSE_CRITERIA) continue;
        Aside *aside = NEW(Aside);
        *aside = (Aside){exec->engine, plan};
        VEC_PUSH(asides, aside);
        Error ignored;
        (void)!build_aside(aside, exec, rows, &ignored);
    }
}

static void discharge(Aside *aside) {
    AUTO(change) Change *change = change_begin_quick(aside->engine);
    Audience *live = aside->live;
    VEC_EACH (each, &live->asides)
        if (*each == aside) *each = live->asides.items[--live->asides.count];
    revision_mark_building(aside->revision, live, false);
    const Object *object = catalog_by_id(change_catalog(change), aside->plan->object->definition.id);
    FollowerState *state;
    Error ignored; /* The segments then show as building until the next change. */
    if (!segments_plan_of(object) || !follower_edit_state(change, object, &state, &ignored)) return;
    AUTO(pass) Pass pass = {(Audience *)state, segments_plan_of(object), change};
    if (pass_finish(&pass, &ignored)) change_publish(change, false);
}

void asides_release(Asides *asides) {
    VEC_EACH (each, asides) {
        Aside *aside = *each;
        if (aside->live) discharge(aside);
        audience_release(&aside->live);
        revision_release(&aside->revision);
        journal_release(&aside->journal);
        memory_free(aside);
    }
    vec_release(asides);
}
