#include "engine/segments/audience.h"

/* Rows go through each step in groups, so that their cache misses overlap. */
enum { GROUP_ROWS = 32 };

/* What is left serves only an aside that is signing off. */
static void empty(FollowerState *state) {
    Audience *audience = (Audience *)state;
    for (uint32_t entity = 0; audience->profiles.root && entity < audience->members.entities.count; entity++) {
        Profile *profile = audience_profile(audience, entity);
        profile_release(&profile);
    }
    VEC_EACH (program, &audience->programs) program_release(program);
    sparse_release(&audience->profiles);
    vec_release(&audience->timers);
    vec_release(&audience->unsettled);
    batch_list_release(&audience->removed_criteria);
}

static void destroy(FollowerState *state) {
    Audience *audience = (Audience *)state;
    empty(state);
    members_clear(&audience->members);
    vec_release(&audience->programs);
    vec_release(&audience->bit_of_segment);
    column_release(&audience->segment_ids);
    vec_release(&audience->asides);
    memory_free(audience);
}

Audience *audience_new(int64_t clock_ns) {
    Audience *audience = NEW(Audience);
    *audience = (Audience){{.refs = 1, .destroy = destroy, .empty = empty}, .clock_ns = clock_ns};
    return audience;
}

void audience_release(Audience **audience) { follower_state_release((FollowerState **)audience); }

uint32_t audience_add_tenant(Audience *audience, Str id) {
    uint32_t tenant = names_add(&audience->members.tenants, id);
    if (tenant == audience->programs.count) VEC_PUSH(&audience->programs, NULL);
    return tenant;
}

uint32_t audience_add_segment(Audience *audience, uint32_t tenant, Str id) {
    AUTO(buffer) Buffer name = {0};
    name_append(&name, tenant, id);
    uint32_t segment = names_add(&audience->members.segments, buffer_str(&name));
    if (segment == audience->bit_of_segment.count) VEC_PUSH(&audience->bit_of_segment, NO_NAME);
    return segment;
}

static void define_segments(Audience *audience, uint32_t tenant, Program *program, bool are_defined) {
    VEC_EACH (segment, &program->segments) {
        uint32_t number = audience_add_segment(audience, tenant, segment->criterion->id);
        uint64_t *state = sparse_edit(&audience->members.states, number);
        *state -= *state % SEGMENT_STATES;
        *state += !are_defined ? SEGMENT_UNDEFINED : segment->rule ? SEGMENT_READY : SEGMENT_INVALID;
        audience->bit_of_segment.items[number] = segment->bit;
        if (segment->rule) program->number_of_bit[segment->bit] = number;
    }
}

void audience_set_program(Audience *audience, uint32_t tenant, Program *program) {
    Program **slot = &audience->programs.items[tenant];
    if (*slot) define_segments(audience, tenant, *slot, false);
    program_release(slot);
    if ((*slot = program)) define_segments(audience, tenant, program, true);
}

Profile *audience_swap_profile(Audience *audience, uint32_t entity, Profile *profile) {
    Profile *old = audience_profile(audience, entity);
    if (old != profile) *sparse_edit(&audience->profiles, entity) = (uint64_t)profile;
    return old;
}

void pass_release(Pass *pass) {
    buffer_release(&pass->moved);
    vec_release(&pass->movers);
    buffer_release(&pass->list);
    buffer_release(&pass->names);
}

/* ---- Timers ---- */

void audience_schedule(Audience *audience, uint32_t entity, Profile *profile) {
    Timer timer = {profile_due(profile), entity};
    if (timer.due_ns >= profile->timer_ns) return;
    profile->timer_ns = timer.due_ns;
    size_t place = audience->timers.count;
    VEC_PUSH(&audience->timers, timer);
    Timer *heap = audience->timers.items;
    for (; place && heap[(place - 1) / 2].due_ns > timer.due_ns; place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = timer;
}

static Timer take_first_timer(Audience *audience) {
    Timer *heap = audience->timers.items, first = heap[0], last = heap[--audience->timers.count];
    size_t place = 0, count = audience->timers.count;
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && heap[child + 1].due_ns < heap[child].due_ns;
        if (heap[child].due_ns >= last.due_ns) break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    return first;
}

/* ---- One entity ---- */

typedef struct Subject {
    uint32_t entity;
    Program *program;
} Subject;

static Subject subject_of(const Audience *audience, uint32_t entity) {
    return (Subject){entity, audience->programs.items[name_tenant(names_get(&audience->members.entities, entity))]};
}

static void recall_verdicts(const Audience *audience, Program *program, Membership membership) {
    uint64_t *before = memset(program->before, 0, program->verdict_words * sizeof *before);
    for (uint32_t i = 0; i < membership.count; i++)
        bit_set(before, audience->bit_of_segment.items[membership.segments[i]]);
}

TEMPLATE size_t list_entered(const Program *program, uint32_t *out) {
    const uint64_t *after = program->after, *before = program->before;
    const uint32_t *numbers = program->number_of_bit;
    size_t count = 0, words = program->verdict_words;
    /* Most words are empty, and which ones cannot be predicted, so they are first told apart without branches. */
    for (size_t first = 0; first < words; first += 64) {
        uint64_t filled = 0;
        for (size_t i = first; i < MIN(first + 64, words); i++)
            filled |= (uint64_t)((after[i] & ~before[i]) != 0) << (i - first);
        while (filled) {
            size_t i = bit_take(&filled, first / 64);
            uint64_t word = after[i] & ~before[i];
            do out[count++] = numbers[bit_take(&word, i)];
            while (word);
        }
    }
    return count;
}

/* Makes program->after the entity's verdicts. */
KERNEL void store_verdicts(Pass *pass, Subject subject, Membership was, bool is_live) {
    const Program *program = subject.program;
    size_t room = program->segments.count + 1, kept = 0, exits = 0;
    uint32_t *moved = pass_begin_move(pass, room), *list = (uint32_t *)buffer_reserve(&pass->list, room * sizeof *list);
    const uint32_t *bits = pass->audience->bit_of_segment.items;
    for (uint32_t i = 0; i < was.count; i++) {
        uint32_t segment = list[kept] = moved[exits] = was.segments[i];
        bool stays = bit_get(program->after, bits[segment]);
        kept += stays;
        exits += !stays;
    }
    size_t enters = list_entered(program, moved + exits);
    if (!exits && !enters && is_live == was.is_live) return;
    memcpy(list + kept, moved + exits, enters * sizeof *list);
    members_set(&pass->audience->members, subject.entity, (Membership){list, (uint32_t)(kept + enters), is_live});
    pass_end_move(pass, subject.entity, exits, enters);
}

static Profile *need_profile(Audience *audience, Subject subject) {
    Profile *profile = audience_profile(audience, subject.entity);
    if (!profile) audience_swap_profile(audience, subject.entity, profile = profile_new(subject.program));
    return profile;
}

static void judge_profile(Pass *pass, Subject subject, bool is_new, const Value *values) {
    Audience *audience = pass->audience;
    Program *program = subject.program;
    Profile *profile = need_profile(audience, subject);
    profile_set_properties(program, profile, values);
    if (is_new) {
        pass->list.size = 0;
        if (program->buckets.count)
            id_print(&pass->list, plan_type(pass->plan, COLUMN_ENTITY),
                     name_id(names_get(&audience->members.entities, subject.entity)));
        profile_start(program, profile, buffer_str(&pass->list));
        pass->list.size = 0;
    }
    memcpy(program->after + program->plain_words, program->before + program->plain_words,
           (program->verdict_words - program->plain_words) * sizeof(uint64_t));
    profile_judge(program, profile, audience->clock_ns);
    audience_schedule(audience, subject.entity, profile);
}

/* Acts on what has become stale in a profile. */
static void settle(Pass *pass, Subject subject, Profile *profile) {
    Audience *audience = pass->audience;
    Program *program = subject.program;
    uint64_t stale = 0;
    for (size_t i = 0; i < words_for(program->compounds.count); i++) stale |= program->stale[i];
    if (!stale && profile->track_count) {
        audience_schedule(audience, subject.entity, profile);
        return;
    }
    Membership was = members_get(&audience->members, subject.entity);
    if (was.is_live) {
        recall_verdicts(audience, program, was);
        memcpy(program->after, program->before, program->verdict_words * sizeof(uint64_t));
        profile_judge(program, profile, audience->clock_ns);
        store_verdicts(pass, subject, was, true);
    } else {
        memset(program->stale, 0, words_for(program->compounds.count) * sizeof(uint64_t));
    }
    if (was.is_live || profile->track_count) {
        audience_schedule(audience, subject.entity, profile);
        return;
    }
    audience_swap_profile(audience, subject.entity, NULL);
    profile_release(&profile);
}

static void catch_up(Pass *pass, Subject subject) {
    Profile *profile = audience_profile(pass->audience, subject.entity);
    if (!profile) return;
    profile_catch_up(subject.program, profile, pass->audience->clock_ns);
    settle(pass, subject, profile);
}

/* With no properties, its row has gone. */
static void update_entity(Pass *pass, Subject subject, const Str *properties) {
    Audience *audience = pass->audience;
    Program *program = subject.program;
    Membership was = members_get(&audience->members, subject.entity);
    bool is_live = properties != NULL;
    if (!program) {
        if (was.is_live != is_live) members_set(&audience->members, subject.entity, (Membership){.is_live = is_live});
        return;
    }
    recall_verdicts(audience, program, was);
    if (is_live) {
        const Value *values = properties_read(program->profile.properties, *properties);
        terms_evaluate(program->plain, values, program->after);
        if (program->compounds.count) judge_profile(pass, subject, !was.is_live, values);
    } else {
        memset(program->after, 0, program->verdict_words * sizeof(uint64_t));
    }
    store_verdicts(pass, subject, was, is_live);
    if (!is_live) catch_up(pass, subject);
}

bool pass_advance(Pass *pass, int64_t until_ns, Error *err) {
    Audience *audience = pass->audience;
    pass->cause = CAUSE_CLOCK;
    /* A clock that is only starting skips the time before its table was made. */
    if (!audience->clock_ns && pass->change) audience->clock_ns = MIN(until_ns, clock_origin(pass->plan, pass->change));
    while (audience->timers.count && audience->timers.items->due_ns <= until_ns) {
        Timer timer = take_first_timer(audience);
        Profile *profile = audience_profile(audience, timer.entity);
        if (!profile || profile->timer_ns != timer.due_ns) continue;
        profile->timer_ns = NEVER;
        audience->clock_ns = MAX(audience->clock_ns, timer.due_ns);
        catch_up(pass, subject_of(audience, timer.entity));
        TRY(pass_flush_if_full(pass, err));
    }
    audience->clock_ns = MAX(audience->clock_ns, until_ns);
    return pass_flush(pass, err);
}

/* ---- Rows ---- */

typedef struct Group {
    size_t count;
    uint32_t rows[GROUP_ROWS];
    Subject subjects[GROUP_ROWS];
} Group;

static uint32_t find_tenant(Audience *audience, Str id) {
    return audience->is_restricted ? names_find(&audience->members.tenants, id) : audience_add_tenant(audience, id);
}

static void find_subjects(Pass *pass, const Feeder *feeder, const Batch *rows, size_t first, Group *group) {
    Audience *audience = pass->audience;
    Members *members = &audience->members;
    size_t ends[GROUP_ROWS + 1] = {0}, count = 0;
    uint64_t hashes[GROUP_ROWS];
    uint32_t tenant = NO_NAME;
    pass->names.size = 0;
    for (size_t row = first; row < MIN(first + GROUP_ROWS, rows->rows); row++) {
        IdRoom room;
        Str id = id_of_row(rows->columns[feeder->tenant], row, &room);
        if (tenant == NO_NAME || !str_equal(id, names_get(&members->tenants, tenant)))
            tenant = find_tenant(audience, id);
        if (tenant == NO_NAME) continue;
        name_append(&pass->names, tenant, id_of_row(rows->columns[feeder->id], row, &room));
        group->rows[count] = (uint32_t)row;
        __builtin_prefetch(group->subjects[count].program = audience->programs.items[tenant]);
        ends[++count] = pass->names.size;
    }
    Str names = buffer_str(&pass->names);
    for (size_t i = 0; i < count; i++)
        names_prefetch_slot(&members->entities, hashes[i] = hash_bytes(str_slice(names, ends[i], ends[i + 1])));
    for (size_t i = 0; i < count; i++) names_prefetch_entry(&members->entities, hashes[i]);
    for (size_t i = 0; i < count; i++) {
        uint32_t entity = members_add_entity(members, str_slice(names, ends[i], ends[i + 1]), hashes[i]);
        group->subjects[i].entity = entity;
        __builtin_prefetch(sparse_find(&members->handles, entity));
        __builtin_prefetch(sparse_find(&audience->profiles, entity));
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(members_get(members, group->subjects[i].entity).segments);
        __builtin_prefetch(audience_profile(audience, group->subjects[i].entity));
    }
    group->count = count;
}

static void update_entities(Pass *pass, const Batch *rows, const Column *doomed, const Group *group, bool are_removed) {
    const Feeder *feeder = &pass->plan->feeders[CAUSE_ENTITY];
    for (size_t i = 0; i < group->count; i++) {
        Str properties = text_of_row(rows->columns[feeder->properties], group->rows[i]);
        bool is_gone = are_removed || (doomed && column_integer(doomed, group->rows[i])) ||
                       feeder_row_is_deleted(feeder, rows, group->rows[i]);
        update_entity(pass, group->subjects[i], is_gone ? NULL : &properties);
    }
}

static inline void prefetch_tail(const void *start, size_t bytes) {
    enum { LINE_BYTES = 64, BYTES_MAX = 12 * LINE_BYTES };
    for (size_t at = bytes > BYTES_MAX ? bytes - BYTES_MAX : 0; at < bytes; at += LINE_BYTES)
        __builtin_prefetch((const char *)start + at);
}

static void prefetch_tracks(const Audience *audience, const Group *group, const uint32_t *streams) {
    const Profile *profiles[GROUP_ROWS];
    for (size_t i = 0; i < group->count; i++) {
        profiles[i] = streams[i] == NO_NAME ? NULL : audience_profile(audience, group->subjects[i].entity);
        if (profiles[i]) prefetch_tail(profiles[i]->tracks, profiles[i]->track_count * sizeof(Track));
    }
    for (size_t i = 0; i < group->count; i++) {
        const Track *track = profiles[i] ? profile_track(profiles[i], streams[i]) : NULL;
        if (!track) continue;
        const RecordLayout *layout = &group->subjects[i].program->streams.items[streams[i]].layout;
        prefetch_tail(track_record(track, layout, track->begin),
                      (track->end - track->begin + 1) * layout->words * sizeof(uint64_t));
    }
}

static void note_unsettled(Audience *audience, uint32_t entity) {
    size_t count = audience->unsettled.count;
    if (!count || audience->unsettled.items[count - 1] != entity) VEC_PUSH(&audience->unsettled, entity);
}

static bool settle_removal(Pass *pass, Error *err) {
    Audience *audience = pass->audience;
    VEC_EACH (entity, &audience->unsettled) {
        catch_up(pass, subject_of(audience, *entity));
        TRY(pass_flush_if_full(pass, err));
    }
    vec_release(&audience->unsettled);
    return true;
}

static void update_events(Pass *pass, const Batch *rows, const Group *group, EventEdit edit) {
    Audience *audience = pass->audience;
    const Feeder *feeder = &pass->plan->feeders[CAUSE_EVENT];
    uint32_t streams[GROUP_ROWS];
    for (size_t i = 0; i < group->count; i++) {
        const Program *program = group->subjects[i].program;
        streams[i] = program
                         ? names_find(&program->stream_names, text_of_row(rows->columns[feeder->event], group->rows[i]))
                         : NO_NAME;
    }
    prefetch_tracks(audience, group, streams);
    for (size_t i = 0; i < group->count; i++) {
        Subject subject = group->subjects[i];
        if (edit == EVENT_ADD)
            audience->members.unknown_events += !members_get(&audience->members, subject.entity).is_live;
        if (streams[i] == NO_NAME) continue;
        Profile *profile = need_profile(audience, subject);
        Event event = feeder_row_event(feeder, rows, group->rows[i], streams[i], profile);
        profile_edit_events(subject.program, profile, &event, edit, audience->clock_ns);
        if (edit == EVENT_ADD) settle(pass, subject, profile);
        if (edit == EVENT_REMOVE) note_unsettled(audience, subject.entity);
    }
}

typedef enum RowAction { ENTITY_SET, ENTITY_REMOVE, EVENTS_ADD, EVENTS_LOAD, EVENTS_REMOVE } RowAction;

static bool for_each_group(Pass *pass, const Batch *rows, const Column *doomed, RowAction action, Error *err) {
    const Feeder *feeder = &pass->plan->feeders[action < EVENTS_ADD ? CAUSE_ENTITY : CAUSE_EVENT];
    for (size_t first = 0; rows && first < rows->rows; first += GROUP_ROWS) {
        Group group;
        find_subjects(pass, feeder, rows, first, &group);
        if (action < EVENTS_ADD)
            update_entities(pass, rows, doomed, &group, action == ENTITY_REMOVE);
        else
            update_events(pass, rows, &group, (EventEdit)(action - EVENTS_ADD));
        TRY(pass_flush_if_full(pass, err));
    }
    return true;
}

bool pass_apply(Pass *pass, Cause cause, const Delta *delta, Error *err) {
    pass->cause = cause;
    if (cause == CAUSE_ENTITY)
        TRY(for_each_group(pass, delta->added, delta->doomed, ENTITY_SET, err) &&
            for_each_group(pass, delta->removed, NULL, ENTITY_REMOVE, err));
    else
        TRY(for_each_group(pass, delta->added, NULL, EVENTS_ADD, err) &&
            for_each_group(pass, delta->removed, NULL, EVENTS_REMOVE, err) &&
            (delta->is_unfinished || settle_removal(pass, err)));
    return pass_flush(pass, err);
}

static bool load_events(void *pass, const Batch *rows, Error *err) {
    return memory_admit(0, 0, err) && for_each_group(pass, rows, NULL, EVENTS_LOAD, err);
}

static bool load_entities(void *pass, const Batch *rows, Error *err) {
    return memory_admit(0, 0, err) && for_each_group(pass, rows, NULL, ENTITY_SET, err);
}

bool pass_load(Pass *pass, const Exec *exec, Error *err) {
    Audience *audience = pass->audience;
    const Feeder *feeders = pass->plan->feeders;
    AUTO(names) Names with_events = {0};
    for (uint32_t tenant = 0; tenant < audience->programs.count; tenant++)
        if (audience->programs.items[tenant] && audience->programs.items[tenant]->streams.count)
            names_add(&with_events, names_get(&audience->members.tenants, tenant));
    if (with_events.count)
        TRY(feeder_read(&feeders[CAUSE_EVENT], exec, &with_events, NULL, (BatchSink){load_events, pass}, err));
    for (uint32_t entity = 0; entity < audience->members.entities.count; entity++)
        catch_up(pass, subject_of(audience, entity));
    const Names *tenants = audience->is_restricted ? &audience->members.tenants : NULL;
    return feeder_read(&feeders[CAUSE_ENTITY], exec, tenants, NULL, (BatchSink){load_entities, pass}, err) &&
           pass_flush(pass, err);
}
