/* Reading the members. A filter that gives the tenant and the entity is a look-up. So is the size of a segment: where
 * no entity is asked for, a segment's rows are constants. Anything else walks the lists of the tenants concerned. */
#include "engine/segments/audience.h"
#include "engine/tables/table_scan.h"

enum { LANE_ENTITIES = 1 << 16, CONSTANT_ROWS_MAX = 1 << 16 };

typedef struct Lane {
    uint32_t next, end;
    bool is_chain; /* It goes from an entity to the one before it in its tenant, and not to the next number. */
} Lane;

typedef struct MemberScan {
    Scan base;
    const SegmentsPlan *plan;
    const Exec *exec;
    TableData *data;
    const Members *members;
    Arena *arena;
    bool is_needed[SEGMENTS_COLUMNS];
    Conditions of_segments, of_entities;
    VEC(uint32_t) segments; /* Those that pass `of_segments`. */
    bool *is_chosen;        /* The same as flags; NULL if the rows have yet to be tested. */
    VEC(Lane) lanes;
    size_t next_segment;
    uint64_t rows_given; /* Of that one. */
} MemberScan;

static void destroy(Scan *base) {
    MemberScan *scan = (MemberScan *)base;
    table_data_release(&scan->data);
    arena_release(&scan->arena);
    memory_free(scan);
}

static Batch *begin_rows(const MemberScan *scan) {
    Batch *rows = batch_new(SEGMENTS_COLUMNS, 0);
    for (SegmentsColumn i = 0; i < COLUMN_CHANGE; i++)
        if (scan->is_needed[i]) rows->columns[i] = column_new(plan_type(scan->plan, i));
    return rows;
}

static void add_row(const MemberScan *scan, Batch *rows, uint32_t segment, uint32_t entity) {
    const Members *members = scan->members;
    Str name = names_get(&members->segments, segment);
    Column **columns = rows->columns;
    if (columns[COLUMN_TENANT]) id_append(columns[COLUMN_TENANT], names_get(&members->tenants, name_tenant(name)));
    if (columns[COLUMN_SEGMENT]) id_append(columns[COLUMN_SEGMENT], name_id(name));
    if (columns[COLUMN_ENTITY] && entity != NO_NAME)
        id_append(columns[COLUMN_ENTITY], name_id(names_get(&members->entities, entity)));
    rows->rows++;
}

static void end_rows(const MemberScan *scan, Batch *rows) {
    if (scan->is_needed[COLUMN_CHANGE] || scan->is_needed[COLUMN_CAUSE] || scan->is_needed[COLUMN_CHANGED_AT])
        fill_change_columns(scan->plan->object->table, rows);
}

static bool apply_conditions(const MemberScan *scan, const Conditions *conditions, Batch **rows, Error *err) {
    VEC_EACH (condition, conditions) {
        AUTO(selection) Selection passing = {0};
        if ((*rows)->rows) TRY(expr_select(*condition, scan->exec, *rows, &passing, err));
        AUTO(batch) Batch *all = *rows;
        *rows = batch_select(all, passing);
    }
    return true;
}

static bool next_members(Scan *base, size_t index, Batch **out, Error *err) {
    enum { AHEAD = 16 };
    MemberScan *scan = (MemberScan *)base;
    const Members *members = scan->members;
    Lane *lane = &scan->lanes.items[index];
    for (*out = NULL; !*out && lane->next != lane->end;) {
        TRY(exec_check(scan->exec, err));
        AUTO(batch) Batch *rows = begin_rows(scan);
        while (lane->next != lane->end && rows->rows < BATCH_ROWS) {
            uint32_t entity = lane->next;
            lane->next = lane->is_chain ? members_previous_entity(members, entity) : entity + 1;
            __builtin_prefetch(members_get(members, lane->is_chain ? entity - AHEAD : entity + AHEAD).segments);
            Membership membership = members_get(members, entity);
            for (uint32_t i = 0; i < membership.count; i++)
                if (UNLIKELY(!scan->is_chosen || scan->is_chosen[membership.segments[i]]))
                    add_row(scan, rows, membership.segments[i], entity);
        }
        end_rows(scan, rows);
        if (scan->exec->progress) scan->exec->progress->read_rows += rows->rows;
        TRY(apply_conditions(scan, &scan->of_entities, &rows, err));
        if (!scan->is_chosen) TRY(apply_conditions(scan, &scan->of_segments, &rows, err));
        if (rows->rows) *out = TAKE(rows);
    }
    return true;
}

static bool next_constants(Scan *base, size_t lane, Batch **out, Error *err) {
    MemberScan *scan = (MemberScan *)base;
    *out = NULL;
    if (scan->next_segment == scan->segments.count) return true;
    uint32_t segment = scan->segments.items[scan->next_segment];
    uint64_t size = members_size(scan->members, segment),
             count = MIN(size - scan->rows_given, (uint64_t)CONSTANT_ROWS_MAX);
    AUTO(batch) Batch *one = begin_rows(scan);
    add_row(scan, one, segment, NO_NAME);
    *out = batch_new(SEGMENTS_COLUMNS, count);
    for (size_t i = 0; i < COLUMN_ENTITY; i++)
        if (one->columns[i]) (*out)->columns[i] = column_new_constant(one->columns[i], 0, count);
    end_rows(scan, *out);
    scan->rows_given = (scan->rows_given + count) % size;
    scan->next_segment += !scan->rows_given;
    return true;
}

static bool is_input(const Expr *expr, SegmentsColumn column) {
    return expr->kind == EXPR_INPUT && expr->input == column;
}

/* The id that some condition requires of a column, or one with no data. */
static Str required_id(const MemberScan *scan, const Conditions *conditions, SegmentsColumn column) {
    VEC_EACH (each, conditions) {
        const Expr *condition = *each;
        if (condition->kind != EXPR_CALL || strcmp(condition->call->def->name, "equals") != 0) continue;
        size_t side = is_input(condition->args[1], column);
        const Expr *value = condition->args[!side];
        const Type *type = plan_type(scan->plan, column);
        if (!is_input(condition->args[side], column) || value->kind != EXPR_CONSTANT ||
            !id_types_match(value->type, type) || type->kind == TYPE_FIXED_STRING ||
            value->type->kind == TYPE_FIXED_STRING)
            continue;
        Str id = id_of_row(value->constant, 0, ARENA_NEW(scan->arena, IdRoom));
        return id.size ? id : STR("");
    }
    return (Str){0};
}

static bool choose_segments(MemberScan *scan, uint32_t begin, uint32_t end, uint32_t tenant, Error *err) {
    const Members *members = scan->members;
    AUTO(batch) Batch *rows = begin_rows(scan);
    column_release(&rows->columns[COLUMN_ENTITY]);
    /* The numbers ride through the conditions in the slot of the entity, which those do not read. */
    AUTO(column) Column *numbers = column_new(type_of(TYPE_UINT32));
    for (uint32_t segment = begin; segment < end; segment++) {
        bool is_other = tenant != NO_NAME && name_tenant(names_get(&members->segments, segment)) != tenant;
        if (is_other || !members_size(members, segment)) continue;
        add_row(scan, rows, segment, NO_NAME);
        column_append_integer(numbers, segment);
    }
    rows->columns[COLUMN_ENTITY] = TAKE(numbers);
    end_rows(scan, rows);
    TRY(apply_conditions(scan, &scan->of_segments, &rows, err));
    for (size_t i = 0; i < rows->rows; i++)
        ARENA_PUSH(scan->arena, &scan->segments, (uint32_t)column_integer(rows->columns[COLUMN_ENTITY], i));
    return true;
}

static void plan_walk(MemberScan *scan, Str entity_id) {
    const Members *members = scan->members;
    scan->is_chosen = ARENA_ARRAY(scan->arena, bool, members->segments.count + 1);
    bool *is_walked = ARENA_ARRAY(scan->arena, bool, members->tenants.count + 1);
    VEC_EACH (segment, &scan->segments) {
        uint32_t tenant = name_tenant(names_get(&members->segments, *segment));
        scan->is_chosen[*segment] = true;
        if (is_walked[tenant]) continue;
        is_walked[tenant] = true;
        uint32_t entity = entity_id.data ? names_find_in_tenant(&members->entities, tenant, entity_id) : NO_NAME;
        if (!entity_id.data)
            ARENA_PUSH(scan->arena, &scan->lanes, (Lane){members_last_entity(members, tenant), NO_NAME, true});
        else if (entity != NO_NAME)
            ARENA_PUSH(scan->arena, &scan->lanes, (Lane){entity, entity + 1});
    }
    if (entity_id.data || 2 * scan->lanes.count <= members->tenants.count) return;
    scan->lanes.count = 0;
    for (uint32_t first = 0; first < members->entities.count; first += LANE_ENTITIES)
        ARENA_PUSH(scan->arena, &scan->lanes, (Lane){first, MIN(first + LANE_ENTITIES, members->entities.count)});
}

static bool plan_scan(MemberScan *scan, Error *err) {
    const Members *members = scan->members;
    Str tenant_id = required_id(scan, &scan->of_segments, COLUMN_TENANT);
    Str segment_id = required_id(scan, &scan->of_segments, COLUMN_SEGMENT);
    Str entity_id = required_id(scan, &scan->of_entities, COLUMN_ENTITY);
    uint32_t tenant = tenant_id.data ? names_find(&members->tenants, tenant_id) : NO_NAME;
    if (tenant_id.data && tenant == NO_NAME) return true;
    if (tenant_id.data && entity_id.data) {
        uint32_t entity = names_find_in_tenant(&members->entities, tenant, entity_id);
        if (entity != NO_NAME) ARENA_PUSH(scan->arena, &scan->lanes, (Lane){entity, entity + 1});
        return true;
    }
    if (tenant_id.data && segment_id.data) {
        uint32_t segment = names_find_in_tenant(&members->segments, tenant, segment_id);
        TRY(segment == NO_NAME || choose_segments(scan, segment, segment + 1, tenant, err));
    } else {
        TRY(choose_segments(scan, 0, members->segments.count, tenant, err));
    }
    if (scan->is_needed[COLUMN_ENTITY] || scan->of_entities.count) {
        plan_walk(scan, entity_id);
    } else {
        scan->base.next = next_constants;
        ARENA_PUSH(scan->arena, &scan->lanes, (Lane){0});
    }
    return true;
}

bool segments_scan(const Object *object, const ScanRequest *request, const Exec *exec, Scan **out, Error *err) {
    MemberScan *scan = NEW(MemberScan);
    AUTO(scan) Scan *owned = &scan->base;
    *scan = (MemberScan){{.next = next_members, .destroy = destroy},
                         segments_plan_of(object),
                         exec,
                         table_data_retain(snapshot_data(exec->snapshot, object)),
                         .arena = arena_new()};
    scan->members = members_of(scan->data);
    for (size_t i = 0; i < SEGMENTS_COLUMNS; i++) scan->is_needed[i] = request->wanted[i];
    Conditions conditions = {0};
    conditions_add(scan->arena, &conditions, request->filter);
    VEC_EACH (condition, &conditions) {
        bool reads[SEGMENTS_COLUMNS] = {0};
        expr_mark_inputs(*condition, reads);
        expr_mark_inputs(*condition, scan->is_needed);
        bool is_per_row = reads[COLUMN_ENTITY] || (*condition)->traits & TRAIT_PER_ROW;
        ARENA_PUSH(scan->arena, is_per_row ? &scan->of_entities : &scan->of_segments, *condition);
    }
    TRY(plan_scan(scan, err));
    if (!scan->lanes.count) ARENA_PUSH(scan->arena, &scan->lanes, (Lane){0});
    scan->base.lane_count = scan->lanes.count;
    *out = TAKE(owned);
    return true;
}
