#include "engine/segments/revision.h"

typedef struct TenantRevision {
    Program *program; /* NULL if it has no segments, or once an audience has it. */
    uint64_t hash, live_hash;
    StrList differing; /* The ids of segments. */
    Criteria changed;  /* The new versions of those. */
    bool is_partial;
} TenantRevision;

struct Revision {
    Arena *arena;
    Names tenant_ids;
    VEC(TenantRevision) tenants;
    bool is_total;
    Audience *draft;
};

void revision_release(Revision **revision) {
    Revision *dying = TAKE(*revision);
    if (!dying) return;
    VEC_EACH (tenant, &dying->tenants) program_release(&tenant->program);
    names_release(&dying->tenant_ids);
    audience_release(&dying->draft);
    arena_release(&dying->arena);
    memory_free(dying);
}

bool revision_compile(const RuleBook *book, Revision **out, Error *err) {
    AUTO(revision) Revision *revision = NEW(Revision);
    *revision = (Revision){arena_new(), names_share(&book->tenants)};
    VEC_EACH (criteria, &book->criteria) {
        TenantRevision tenant = {.hash = criteria_hash(criteria)};
        if (criteria->count) TRY(program_compile(criteria, plan_rule_options(book->plan), &tenant.program, err));
        ARENA_PUSH(revision->arena, &revision->tenants, tenant);
    }
    *out = TAKE(revision);
    return true;
}

bool revision_check(const Revision *revision, Error *err) {
    VEC_EACH (tenant, &revision->tenants) TRY(!tenant->program || program_check(tenant->program, err));
    return true;
}

Audience *revision_draft(const Revision *revision) { return revision->draft; }

static const Program *program_of(const Audience *audience, Str tenant_id) {
    uint32_t tenant = names_find(&audience->members.tenants, tenant_id);
    return tenant == NO_NAME ? NULL : audience->programs.items[tenant];
}

static uint64_t hash_of(const Program *program) { return program ? program->hash : 0; }

static void note_differences(Arena *arena, TenantRevision *tenant, const Program *in, const Program *other) {
    for (size_t i = 0; in && i < in->segments.count; i++) {
        const Segment *segment = &in->segments.items[i];
        const Criterion *criterion = segment->criterion;
        const Segment *twin = other ? program_segment(other, criterion->label) : NULL;
        if (twin && twin->criterion->hash == criterion->hash) continue;
        tenant->is_partial &= segment->is_plain && !segment->is_referenced;
        ARENA_PUSH(arena, &tenant->differing, (Str){arena_text(arena, criterion->id), criterion->id.size});
        if (in == tenant->program) ARENA_PUSH(arena, &tenant->changed, *criterion);
    }
}

void revision_compare(Revision *revision, const Audience *live) {
    revision->is_total = !live;
    for (uint32_t i = 0; live && i < revision->tenants.count; i++) {
        TenantRevision *tenant = &revision->tenants.items[i];
        const Program *old = program_of(live, names_get(&revision->tenant_ids, i));
        tenant->live_hash = hash_of(old);
        tenant->is_partial = true;
        note_differences(revision->arena, tenant, tenant->program, old);
        note_differences(revision->arena, tenant, old, tenant->program);
    }
}

bool revision_fits(const Revision *revision, const RuleBook *book, const Audience *live) {
    for (uint32_t i = 0; i < book->tenants.count; i++) {
        Str id = names_get(&book->tenants, i);
        uint32_t own = names_find(&revision->tenant_ids, id);
        TRY(own != NO_NAME && revision->tenants.items[own].hash == criteria_hash(&book->criteria.items[i]));
    }
    for (uint32_t i = 0; i < revision->tenants.count; i++) {
        Str id = names_get(&revision->tenant_ids, i);
        const TenantRevision *tenant = &revision->tenants.items[i];
        TRY(tenant->live_hash == hash_of(program_of(live, id)) &&
            (tenant->hash == tenant->live_hash || names_find(&book->tenants, id) != NO_NAME));
    }
    return true;
}

void revision_mark_building(const Revision *revision, Audience *live, bool is_building) {
    for (uint32_t i = 0; i < revision->tenants.count; i++) {
        uint32_t tenant = audience_add_tenant(live, names_get(&revision->tenant_ids, i));
        VEC_EACH (id, &revision->tenants.items[i].differing) {
            uint64_t *state = sparse_edit(&live->members.states, audience_add_segment(live, tenant, *id));
            *state = is_building ? *state + SEGMENT_STATES : *state - SEGMENT_STATES;
        }
    }
}

bool revision_load(Revision *revision, const SegmentsPlan *plan, const Exec *exec, int64_t clock_ns, Error *err) {
    Audience *draft = revision->draft = audience_new(clock_ns);
    draft->is_restricted = !revision->is_total;
    for (uint32_t i = 0; i < revision->tenants.count; i++) {
        TenantRevision *tenant = &revision->tenants.items[i];
        if (tenant->is_partial && !tenant->changed.count) continue;
        Program *program = tenant->is_partial ? NULL : TAKE(tenant->program);
        if (tenant->is_partial) TRY(program_compile(&tenant->changed, plan_rule_options(plan), &program, err));
        audience_set_program(draft, audience_add_tenant(draft, names_get(&revision->tenant_ids, i)), program);
    }
    if (draft->is_restricted && !draft->programs.count) {
        audience_release(&revision->draft);
        return true;
    }
    AUTO(pass) Pass pass = {draft, plan};
    return pass_load(&pass, exec, err);
}

/* ---- Adopting ---- */

typedef enum Mark { UNMARKED, MARK_WANTED, MARK_KEPT } Mark;

typedef struct Adoption {
    Pass *pass;
    Audience *live, *draft;
    uint32_t *tenants, *segments; /* From the draft's numbers to the live ones. */
    Sparse twins;                 /* From a live entity to the draft's, plus one. */
    bool *stands;                 /* For each live segment: whether its members stay as they are. */
    uint8_t *marks;
} Adoption;

static void adoption_release(Adoption *adoption) {
    memory_free(adoption->tenants);
    memory_free(adoption->segments);
    sparse_release(&adoption->twins);
    memory_free(adoption->stands);
    memory_free(adoption->marks);
}

static void map_tenants_and_segments(Adoption *adoption) {
    const Members *members = &adoption->draft->members;
    adoption->tenants = NEW_ARRAY(uint32_t, members->tenants.count);
    adoption->segments = NEW_ARRAY(uint32_t, members->segments.count);
    for (uint32_t i = 0; i < members->tenants.count; i++)
        adoption->tenants[i] = audience_add_tenant(adoption->live, names_get(&members->tenants, i));
    for (uint32_t i = 0; i < members->segments.count; i++) {
        Str name = names_get(&members->segments, i);
        adoption->segments[i] =
            audience_add_segment(adoption->live, adoption->tenants[name_tenant(name)], name_id(name));
    }
}

static bool is_partial(const Revision *revision, Str tenant_id) {
    uint32_t own = names_find(&revision->tenant_ids, tenant_id);
    return own != NO_NAME && revision->tenants.items[own].is_partial;
}

static void map_entities(Adoption *adoption, const Revision *revision) {
    enum { GROUP = 32 };
    const Members *members = &adoption->draft->members;
    Members *live = &adoption->live->members;
    AUTO(memory) bool *needs_only_members = NEW_ARRAY(bool, members->tenants.count);
    for (uint32_t i = 0; i < members->tenants.count; i++)
        needs_only_members[i] = is_partial(revision, names_get(&members->tenants, i));
    AUTO(buffer) Buffer names = {0};
    for (uint32_t next = 0; next < members->entities.count; names.size = 0) {
        size_t ends[GROUP + 1] = {0}, count = 0;
        uint64_t hashes[GROUP];
        uint32_t entities[GROUP];
        for (; next < members->entities.count && count < GROUP; next++) {
            Str name = names_get(&members->entities, next);
            if (needs_only_members[name_tenant(name)] && !members_get(members, next).count) continue;
            name_append(&names, adoption->tenants[name_tenant(name)], name_id(name));
            hashes[count] = hash_bytes(str_slice(buffer_str(&names), ends[count], names.size));
            names_prefetch_slot(&live->entities, hashes[count]);
            entities[count] = next;
            ends[++count] = names.size;
        }
        for (size_t i = 0; i < count; i++) names_prefetch_entry(&live->entities, hashes[i]);
        for (size_t i = 0; i < count; i++) {
            uint32_t entity = members_add_entity(live, str_slice(buffer_str(&names), ends[i], ends[i + 1]), hashes[i]);
            *sparse_edit(&adoption->twins, entity) = entities[i] + 1;
        }
    }
}

static void adopt_segments(Adoption *adoption, uint32_t entity, Membership was, Membership wanted) {
    Pass *pass = adoption->pass;
    size_t room = was.count + wanted.count, count = 0, exits = 0, enters = 0;
    uint32_t *moved = pass_begin_move(pass, room), *list = (uint32_t *)buffer_reserve(&pass->list, room * sizeof *list);
    for (size_t i = 0; i < wanted.count; i++) adoption->marks[adoption->segments[wanted.segments[i]]] = MARK_WANTED;
    for (size_t i = 0; i < was.count; i++) {
        uint32_t segment = was.segments[i];
        if (adoption->marks[segment]) adoption->marks[segment] = MARK_KEPT;
        if (adoption->marks[segment] || adoption->stands[segment])
            list[count++] = segment;
        else
            moved[exits++] = segment;
    }
    for (size_t i = 0; i < wanted.count; i++) {
        uint32_t segment = adoption->segments[wanted.segments[i]];
        if (adoption->marks[segment] == MARK_WANTED) list[count++] = moved[exits + enters++] = segment;
        adoption->marks[segment] = UNMARKED;
    }
    if (!exits && !enters && was.is_live == wanted.is_live) return;
    members_set(&adoption->live->members, entity, (Membership){list, (uint32_t)count, wanted.is_live});
    pass_end_move(pass, entity, exits, enters);
}

static void adopt_profile(Adoption *adoption, uint32_t entity, uint32_t twin) {
    Profile *profile = twin == NO_NAME ? NULL : audience_swap_profile(adoption->draft, twin, NULL);
    AUTO(profile) Profile *old = audience_swap_profile(adoption->live, entity, profile);
    if (!profile) return;
    profile->timer_ns =
        old ? old->timer_ns : NEVER; /* The old one's place on the queue serves, if it is early enough. */
    audience_schedule(adoption->live, entity, profile);
}

static bool adopt_entities(Adoption *adoption, uint32_t tenant, bool keeps_profiles, Error *err) {
    enum { AHEAD = 16 };
    const Members *live = &adoption->live->members;
    for (uint32_t entity = members_last_entity(live, tenant); entity != NO_NAME;
         entity = members_previous_entity(live, entity)) {
        __builtin_prefetch(members_get(live, entity - AHEAD).segments);
        uint32_t twin = (uint32_t)sparse_get(&adoption->twins, entity) - 1;
        Membership was = members_get(live, entity);
        Membership wanted = twin == NO_NAME ? (Membership){0} : members_get(&adoption->draft->members, twin);
        if (keeps_profiles)
            wanted.is_live = was.is_live;
        else
            adopt_profile(adoption, entity, twin);
        adopt_segments(adoption, entity, was, wanted);
        TRY(pass_flush_if_full(adoption->pass, err));
    }
    return true;
}

static bool adopt_partial(Adoption *adoption, Str id, TenantRevision *revised, Error *err) {
    Audience *live = adoption->live;
    if (!revised->differing.count) return true;
    uint32_t tenant = audience_add_tenant(live, id);
    audience_set_program(live, tenant, TAKE(revised->program));
    const Program *program = live->programs.items[tenant];
    for (size_t i = 0; program && i < program->segments.count; i++)
        if (program->segments.items[i].rule)
            adoption->stands[program->number_of_bit[program->segments.items[i].bit]] = true;
    VEC_EACH (segment, &revised->differing) adoption->stands[audience_add_segment(live, tenant, *segment)] = false;
    return adopt_entities(adoption, tenant, true, err);
}

static bool adopt_whole(Adoption *adoption, Str id, Error *err) {
    Audience *draft = adoption->draft;
    uint32_t tenant = audience_add_tenant(adoption->live, id), twin = names_find(&draft->members.tenants, id);
    audience_set_program(adoption->live, tenant, twin == NO_NAME ? NULL : TAKE(draft->programs.items[twin]));
    return adopt_entities(adoption, tenant, false, err);
}

bool revision_adopt(Revision *revision, Pass *pass, Error *err) {
    Audience *live = pass->audience;
    AUTO(adoption) Adoption adoption = {pass, live, revision->draft};
    if (revision->draft) {
        AUTO(pass) Pass of_draft = {revision->draft, pass->plan};
        TRY(pass_advance(&of_draft, live->clock_ns, err));
        map_tenants_and_segments(&adoption);
        map_entities(&adoption, revision);
    }
    adoption.stands = NEW_ZEROED_ARRAY(bool, live->members.segments.count);
    adoption.marks = NEW_ZEROED_ARRAY(uint8_t, live->members.segments.count);
    const Names *tenants = revision->is_total ? &live->members.tenants : &revision->tenant_ids;
    for (uint32_t i = 0; i < tenants->count; i++) {
        Str id = names_get(tenants, i);
        TRY(is_partial(revision, id) ? adopt_partial(&adoption, id, &revision->tenants.items[i], err)
                                     : adopt_whole(&adoption, id, err));
    }
    return pass_flush(pass, err);
}
