#include "engine/segments/plan.h"

static Str id_text(Arena *arena, const Type *type, Str id, Buffer *scratch) {
    scratch->size = 0;
    id_print(scratch, type, id);
    return (Str){arena_text(arena, buffer_str(scratch)), scratch->size};
}

static AudienceStatus audience_status(const SegmentsPlan *plan, const Exec *exec, size_t listed_max, Arena *arena) {
    const Object *object = plan->object, *held_by = NULL;
    const Members *members = members_of(snapshot_data(exec->snapshot, object));
    AudienceStatus status = {arena_text(arena, str_from(object->database)), arena_text(arena, str_from(object->name)),
                             clock_present(plan, exec, &held_by), .unknown_events = members->unknown_events};
    /* Under load a source is always some milliseconds behind, which is not worth telling. */
    if (held_by && status.clock_ns < exec->now_ns - NS_PER_SECOND)
        status.held_by = arena_printf(arena, "%s.%s", held_by->database, held_by->name);
    AUTO(buffer) Buffer scratch = {0};
    for (uint32_t i = 0; i < members->segments.count; i++) {
        uint64_t state = sparse_get(&members->states, i);
        if (state == SEGMENT_UNDEFINED || status.segment_count++ >= listed_max) continue;
        Str name = names_get(&members->segments, i), tenant = names_get(&members->tenants, name_tenant(name));
        const char *word = state >= SEGMENT_STATES ? "building" : state == SEGMENT_READY ? "ready" : "invalid";
        ARENA_PUSH(arena, &status.segments,
                   (SegmentStatus){id_text(arena, plan_type(plan, COLUMN_TENANT), tenant, &scratch),
                                   id_text(arena, plan_type(plan, COLUMN_SEGMENT), name_id(name), &scratch), word,
                                   members_size(members, i), members_moves(members, i, CHANGE_ENTER),
                                   members_moves(members, i, CHANGE_EXIT)});
    }
    return status;
}

AudienceStatusList segments_status(const Exec *exec, size_t listed_max, Arena *arena) {
    AudienceStatusList list = {0};
    VEC_EACH (object, &exec->snapshot->catalog->objects)
        if (segments_plan_of(*object))
            ARENA_PUSH(arena, &list, audience_status(segments_plan_of(*object), exec, listed_max, arena));
    return list;
}

AudienceStatusList engine_audiences(Engine *engine, Arena *arena) {
    enum { LISTED_MAX = 1000 };
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    Exec exec = engine_exec(engine, snapshot, NULL);
    return segments_status(&exec, LISTED_MAX, arena);
}
