/* segmentExplain. It works one entity out from the snapshot's tables, so it needs nothing of the writer's. */
#include "engine/functions/cast.h"
#include "engine/json/scanner.h"
#include "engine/json/write.h"
#include "engine/segments/profile.h"
#include "engine/segments/rule_book.h"
#include "engine/types/print.h"

#include <math.h>

enum { ARG_TABLE, ARG_TENANT, ARG_SEGMENT, ARG_ENTITY, ARG_COUNT };

typedef struct Explainer {
    const SegmentsPlan *plan;
    const Exec *exec;
    int64_t now_ns;
    Arena *arena;
    Names tenant; /* Just the one. */
    Program *program;

    Str entity, properties; /* The second has no data if the entity has no row. */
    Profile *profile;
    VEC(Event) events;
    Buffer out, scratch;
} Explainer;

static void explainer_release(Explainer *explainer) {
    arena_release(&explainer->arena);
    names_release(&explainer->tenant);
    program_release(&explainer->program);
    profile_release(&explainer->profile);
    buffer_release(&explainer->out);
    buffer_release(&explainer->scratch);
}

static bool load_program(Explainer *explainer, Str tenant, Error *err) {
    if (names_find(&explainer->tenant, tenant) != NO_NAME) return true;
    names_release(&explainer->tenant);
    program_release(&explainer->program);
    names_add(&explainer->tenant, tenant);
    AUTO(rule_book) RuleBook book = {explainer->plan};
    names_add(&book.tenants, tenant);
    TRY(rule_book_read(&book, explainer->exec, false, err));
    rule_book_sort(&book);
    return program_compile(book.criteria.items, plan_rule_options(explainer->plan), &explainer->program, err);
}

static Str keep_properties(Explainer *explainer, Cause cause, const Batch *rows, size_t row) {
    Str text = text_of_row(rows->columns[explainer->plan->feeders[cause].properties], row);
    return (Str){arena_text(explainer->arena, text), text.size};
}

static bool take_entity(void *context, const Batch *rows, Error *err) {
    Explainer *explainer = context;
    explainer->properties = keep_properties(explainer, CAUSE_ENTITY, rows, 0);
    return true;
}

static bool take_events(void *context, const Batch *rows, Error *err) {
    Explainer *explainer = context;
    const Feeder *feeder = &explainer->plan->feeders[CAUSE_EVENT];
    for (size_t row = 0; row < rows->rows; row++) {
        uint32_t stream = names_find(&explainer->program->stream_names, text_of_row(rows->columns[feeder->event], row));
        if (stream == NO_NAME) continue;
        Event event = feeder_row_event(feeder, rows, row, stream, explainer->profile);
        event.properties = keep_properties(explainer, CAUSE_EVENT, rows, row);
        ARENA_PUSH(explainer->arena, &explainer->events, event);
        profile_edit_events(explainer->program, explainer->profile, &event, EVENT_LOAD, explainer->now_ns);
    }
    return memory_admit(0, 0, err);
}

static bool load_entity(Explainer *explainer, Str id, Error *err) {
    const Feeder *feeders = explainer->plan->feeders;
    arena_release(&explainer->arena);
    profile_release(&explainer->profile);
    explainer->arena = arena_new();
    explainer->profile = profile_new(explainer->program);
    explainer->entity = id;
    explainer->properties = (Str){0};
    memset(&explainer->events, 0, sizeof explainer->events);
    return feeder_read(&feeders[CAUSE_ENTITY], explainer->exec, &explainer->tenant, &id,
                       (BatchSink){take_entity, explainer}, err) &&
           (!explainer->program->streams.count ||
            feeder_read(&feeders[CAUSE_EVENT], explainer->exec, &explainer->tenant, &id,
                        (BatchSink){take_events, explainer}, err));
}

static Value read_property(Explainer *explainer, Str text, Str path, Reading reading) {
    Properties *properties = properties_new(explainer->arena, explainer->plan->object->table->zone);
    properties_want(properties, path, reading);
    return *properties_read(properties, text.size ? text : (Str){arena_alloc(explainer->arena, 1), 0});
}

static void write_property(Explainer *explainer, Str text, Str path) {
    Value json = read_property(explainer, text, path, READ_JSON);
    buffer_append_str(&explainer->out, json.is_present ? json.text : STR("null"));
}

static void write_number(Explainer *explainer, Value value, bool is_time) {
    Buffer *out = &explainer->out;
    if (!value.is_present || !isfinite((double)value.number)) {
        buffer_append_text(out, "null");
    } else if (is_time) {
        AUTO(column) Column *time = column_new(plan_type(explainer->plan, COLUMN_CHANGED_AT));
        column_append_integer(time, (uint64_t)(int64_t)floorl(value.number / NS_PER_MS));
        json_write_value(out, time, 0, explainer->plan->object->planning.settings);
    } else if (fabsl(value.number) <= UINT64_MAX && value.number == floorl(value.number)) {
        buffer_printf(out, "%.0Lf", value.number);
    } else {
        char *room = buffer_reserve(out, SPELL_MAX_BYTES);
        out->size += (size_t)(spell_double(room, (double)value.number) - room);
    }
}

static Str properties_of(const Explainer *explainer, uint32_t stream, const uint64_t *record) {
    uint32_t arrival = *record_arrival(&explainer->program->streams.items[stream].layout, record);
    VEC_EACH (event, &explainer->events)
        if (event->stream == stream && event->time_ns == record_time(record) && event->arrival == arrival)
            return event->properties;
    UNREACHABLE();
}

static bool explain_behaviour(Explainer *explainer, const Rule *rule) {
    Program *program = explainer->program;
    const Fact *fact = program_fact(program, rule);
    Finding finding = {0};
    int64_t unused_ns = NEVER;
    bool holds = (rule->kind == RULE_EVENT ? aggregate_holds : sequence_holds)(program, explainer->profile, fact,
                                                                               explainer->now_ns, &unused_ns, &finding);
    if (finding.record) {
        write_property(explainer, properties_of(explainer, fact->selectors->stream, finding.record),
                       rule->condition.path);
    } else {
        write_number(explainer, finding.value, rule->kind == RULE_SEQUENCE || rule->condition.reading == READ_TIME);
    }
    return holds;
}

static bool is_member(const Explainer *explainer, Str label) {
    const Members *members = members_of(snapshot_data(explainer->exec->snapshot, explainer->plan->object));
    const Segment *named = program_segment(explainer->program, label);
    uint32_t tenant = names_find(&members->tenants, names_get(&explainer->tenant, 0));
    uint32_t entity = names_find_in_tenant(&members->entities, tenant, explainer->entity);
    TRY(named && entity != NO_NAME);
    uint32_t segment = names_find_in_tenant(&members->segments, tenant, named->criterion->id);
    Membership membership = members_get(members, entity);
    for (size_t i = 0; i < membership.count; i++)
        if (membership.segments[i] == segment) return true;
    return false;
}

static bool explain_leaf(Explainer *explainer, const Rule *rule) {
    Buffer *out = &explainer->out;
    buffer_append_str(out, str_trim(str_slice(rule->json, 1, rule->json.size - 1)));
    if (rule->kind == RULE_SEGMENT) return is_member(explainer, rule->name);
    buffer_append_text(out, ",\"actual\":");
    if (rule->kind == RULE_PROP) {
        write_property(explainer, explainer->properties, rule->condition.path);
        Value value = read_property(explainer, explainer->properties, rule->condition.path, rule->condition.reading);
        int64_t unused_ns = NEVER;
        return condition_passes(&rule->condition, &value, explainer->now_ns, &unused_ns);
    }
    if (rule->kind != RULE_BUCKET) return explain_behaviour(explainer, rule);
    AUTO(buffer) Buffer id = {0};
    id_print(&id, plan_type(explainer->plan, COLUMN_ENTITY), explainer->entity);
    double bucket = bucket_of(&explainer->scratch, rule->name, buffer_str(&id));
    write_number(explainer, (Value){bucket, .is_present = true}, false);
    return bucket >= rule->low && bucket < rule->high;
}

static bool explain_node(Explainer *explainer, const Rule *rule, bool is_root);

static bool explain_children(Explainer *explainer, const Rule *rule) {
    Buffer *out = &explainer->out;
    buffer_append_text(out, rule->kind == RULE_NOT ? "\"not\":" : rule->kind == RULE_ALL ? "\"all\":[" : "\"any\":[");
    size_t passed = 0;
    VEC_EACH (child, &rule->children) {
        if (child > rule->children.items) buffer_append_char(out, ',');
        passed += explain_node(explainer, *child, false);
    }
    if (rule->kind == RULE_NOT) return !passed;
    buffer_append_char(out, ']');
    if (rule->kind == RULE_ANY) buffer_printf(out, ",\"min\":%zu", rule->min);
    buffer_printf(out, ",\"actual\":%zu", passed);
    return passed >= (rule->kind == RULE_ALL ? rule->children.count : rule->min);
}

static bool explain_node(Explainer *explainer, const Rule *rule, bool is_root) {
    Buffer *out = &explainer->out;
    buffer_append_char(out, '{');
    bool holds = rule->kind < RULE_PROP ? explain_children(explainer, rule) : explain_leaf(explainer, rule);
    buffer_printf(out, ",\"verdict\":%s", holds ? "true" : "false");
    if (is_root) buffer_printf(out, ",\"member\":%s", holds && explainer->properties.data ? "true" : "false");
    buffer_append_char(out, '}');
    return holds;
}

static bool explain_row(Explainer *explainer, const Arg *args, size_t row, Column *out, Error *err) {
    IdRoom room;
    TRY(load_program(explainer, id_of_row(args[ARG_TENANT].column, row & args[ARG_TENANT].mask, &room), err));
    Buffer *label = &explainer->out;
    label->size = 0;
    print_value(label, args[ARG_SEGMENT].column, row & args[ARG_SEGMENT].mask, NULL);
    const Segment *segment = program_segment(explainer->program, buffer_str(label));
    if (!segment) return FAIL(err, ERR_BAD_ARGUMENTS, "the tenant has no segment %s", excerpt(buffer_str(label)).text);
    if (segment->problem) *err = *segment->problem;
    TRY(!segment->problem &&
        load_entity(explainer, id_of_row(args[ARG_ENTITY].column, row & args[ARG_ENTITY].mask, &room), err));
    explainer->out.size = 0;
    explain_node(explainer, segment->rule, true);
    column_append_string(out, buffer_str(&explainer->out));
    return true;
}

static bool run_explain(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const SegmentsPlan *plan = call->data;
    AUTO(explainer) Explainer explainer = {plan, exec, clock_present(plan, exec, NULL)};
    AUTO(column) Column *results = column_new(type_of(TYPE_STRING));
    for (size_t row = 0; row < rows; row++)
        TRY(exec_check(exec, err) && explain_row(&explainer, args, row, results, err));
    *out = TAKE(results);
    return true;
}

static bool bind_explain(const Planning *planning, Call *call, Error *err) {
    Str text;
    TRY(call_constant_string(call, ARG_TABLE, &text, err));
    char *name = arena_text(planning->arena, text), *dot = strchr(name, '.');
    if (dot) *dot = '\0';
    const SegmentsPlan *plan = segments_plan_of(
        planning->catalog ? catalog_object(planning->catalog, dot ? name : planning->database, dot ? dot + 1 : name)
                          : NULL);
    if (!plan) return FAIL(err, ERR_BAD_ARGUMENTS, "there is no Segments table %s", excerpt(text).text);
    for (size_t arg = ARG_TENANT; arg < ARG_COUNT; arg++) {
        const Type *type = plan_type(plan, (SegmentsColumn)(arg - ARG_TENANT));
        TRY(cast_check(call->arg_types[arg], type, err));
        /* A narrowing cast would wrap round to somebody else's id. */
        bool is_kept =
            type_is_integer(type) && type_is_integer(call->arg_types[arg]) && !call->arg_types[arg]->nullable;
        if (!is_kept) call->arg_types[arg] = type;
    }
    call->data = plan;
    call->result = type_of(TYPE_STRING);
    return true;
}

const FunctionDef segment_functions[] = {
    {"segmentExplain", .args_min = ARG_COUNT, .args_max = ARG_COUNT, .flags = FUNCTION_PER_RUN, .bind = bind_explain,
     .run = run_explain, .doc = "A segment's rule as JSON, with each node's value and verdict for one entity."},
    {0},
};
