/* Entries and exits on their way to views and followers. All that a change costs before the views run is a code in each
 * dictionary-coded column that one of them reads. */
#include "engine/catalog/change_state.h"
#include "engine/segments/audience.h"
#include "engine/views/dead_letters.h"
#include "engine/views/view.h"

static const char *const change_names[] = {[CHANGE_ENTER] = "enter", [CHANGE_EXIT] = "exit"};
static const char *const cause_names[] = {"entity", "criteria", "event", "clock"};

void pass_end_move(Pass *pass, uint32_t entity, size_t exits, size_t enters) {
    if (!exits && !enters) return;
    uint32_t begin = (uint32_t)(pass->moved.size / sizeof(uint32_t));
    int64_t time_ns = pass->audience->clock_ns;
    if (pass->change && pass->cause != CAUSE_CLOCK) time_ns = MAX(time_ns, pass->change->exec.now_ns);
    VEC_PUSH(&pass->movers, (Mover){entity, begin + (uint32_t)exits, begin + (uint32_t)(exits + enters), time_ns});
    pass->moved.size += (exits + enters) * sizeof(uint32_t);
}

static Column *constant_text(const Type *type, const char *text, size_t rows) {
    AUTO(column) Column *value = column_new(type);
    column_append_string(value, str_from(text));
    return column_new_constant(value, 0, rows);
}

void fill_change_columns(const Table *table, Batch *rows) {
    for (size_t i = COLUMN_CHANGE; i < SEGMENTS_COLUMNS; i++) {
        column_release(&rows->columns[i]);
        const Type *type = table->declared.items[i].type;
        rows->columns[i] = i == COLUMN_CHANGE ? constant_text(type, change_names[CHANGE_ENTER], rows->rows)
                                              : column_new_defaults(type, rows->rows);
    }
}

/* Writes whole vectors, so up to a few codes past the end: the next run or the padding takes those. */
static inline void fill_codes(uint32_t *codes, uint32_t begin, uint32_t end, uint32_t code) {
    enum { AT_ONCE = 8 };
    do
        for (size_t i = 0; i < AT_ONCE; i++) codes[begin + i] = code;
    while ((begin += AT_ONCE) < end);
}

static Column *kinds_column(const Pass *pass, size_t rows) {
    AUTO(column) Column *names = column_new(plan_type(pass->plan, COLUMN_CHANGE));
    for (size_t i = 0; i < CHANGE_KINDS; i++) column_append_string(names, str_from(change_names[i]));
    Column *column = column_new_dictionary(names, rows);
    uint32_t begin = 0;
    VEC_EACH (mover, &pass->movers) {
        fill_codes(column->codes, begin, mover->exits_end, CHANGE_EXIT);
        fill_codes(column->codes, mover->exits_end, mover->enters_end, CHANGE_ENTER);
        begin = mover->enters_end;
    }
    return column;
}

static Column *segments_column(Pass *pass, size_t rows) {
    Audience *audience = pass->audience;
    const Names *segments = &audience->members.segments;
    if (!audience->segment_ids || audience->segment_ids->rows < segments->count) {
        column_release(&audience->segment_ids);
        audience->segment_ids = column_new(plan_type(pass->plan, COLUMN_SEGMENT));
        for (uint32_t i = 0; i < segments->count; i++)
            id_append(audience->segment_ids, name_id(names_get(segments, i)));
    }
    if (rows < segments->count) return column_gather(audience->segment_ids, (uint32_t *)pass->moved.data, rows);
    Column *column = column_new_dictionary(audience->segment_ids, rows);
    memcpy(column->codes, pass->moved.data, pass->moved.size);
    return column;
}

/* One of the columns that are the same for all of a mover's changes. */
static Column *movers_column(const Pass *pass, SegmentsColumn which, size_t rows) {
    const Members *members = &pass->audience->members;
    AUTO(column) Column *values = column_new_reserved(plan_type(pass->plan, which), pass->movers.count);
    VEC_EACH (mover, &pass->movers) {
        if (which == COLUMN_CHANGED_AT) {
            column_append_integer(values, (uint64_t)(mover->time_ns / NS_PER_MS));
            continue;
        }
        Str name = names_get(&members->entities, mover->entity);
        id_append(values, which == COLUMN_ENTITY ? name_id(name) : names_get(&members->tenants, name_tenant(name)));
    }
    Column *column = column_new_dictionary(values, rows);
    for (uint32_t i = 0, begin = 0; i < pass->movers.count; begin = pass->movers.items[i++].enters_end)
        fill_codes(column->codes, begin, pass->movers.items[i].enters_end, i);
    return column;
}

static bool is_read(const Object *object, SegmentsColumn column) {
    VEC_EACH (reader, &object->readers)
        if ((*reader)->view && query_fed_columns((*reader)->view->query)[column]) return true;
    return object->followed && object->followed[column];
}

static Batch *make_rows(Pass *pass, const Column *kinds) {
    Batch *rows = batch_new(SEGMENTS_COLUMNS, kinds->rows);
    rows->columns[COLUMN_CHANGE] = column_retain(kinds);
    rows->columns[COLUMN_CAUSE] =
        constant_text(plan_type(pass->plan, COLUMN_CAUSE), cause_names[pass->cause], rows->rows);
    for (SegmentsColumn i = 0; i < SEGMENTS_COLUMNS; i++)
        if (!rows->columns[i] && is_read(pass->plan->object, i))
            rows->columns[i] =
                i == COLUMN_SEGMENT ? segments_column(pass, rows->rows) : movers_column(pass, i, rows->rows);
    return rows;
}

static void show_members(Pass *pass) {
    Audience *audience = pass->audience;
    audience->members.next_timer_ns = audience->timers.count ? audience->timers.items->due_ns : NEVER;
    TableData *data = snapshot_edit_data(pass->change->draft, pass->plan->object);
    derived_rows_release(&data->derived);
    data->derived = &members_freeze(&audience->members)->base;
}

static Batch *rows_of_kind(const Pass *pass, const Batch *rows, ChangeKind kind) {
    AUTO(selection) Selection chosen = {NEW_ARRAY(uint32_t, rows->rows)};
    for (uint32_t row = 0; row < rows->rows; row++)
        if (rows->columns[COLUMN_CHANGE]->codes[row] == kind) chosen.rows[chosen.count++] = row;
    Batch *gathered = batch_new(SEGMENTS_COLUMNS, chosen.count);
    for (size_t i = 0; i < COLUMN_CHANGE; i++)
        if (rows->columns[i]) gathered->columns[i] = column_gather(rows->columns[i], chosen.rows, chosen.count);
    fill_change_columns(pass->plan->object->table, gathered);
    return gathered;
}

static bool tell_followers(Pass *pass, const Batch *rows, Error *err) {
    const Object *object = pass->plan->object;
    if (!object->followers.count) return true;
    TRY(followers_prepare(pass->change, object, err));
    show_members(pass);
    AUTO(batch) Batch *entered = rows_of_kind(pass, rows, CHANGE_ENTER);
    AUTO(batch) Batch *exited = rows_of_kind(pass, rows, CHANGE_EXIT);
    return followers_apply(pass->change, object,
                           &(Delta){entered->rows ? entered : NULL, .removed = exited->rows ? exited : NULL}, err);
}

static void count_moves(Members *members, const uint32_t *segments, const uint32_t *kinds, size_t changes) {
    size_t counters = move_index(members->segments.count, 0);
    if (changes < counters) {
        for (size_t i = 0; i < changes; i++) ++*sparse_edit(&members->moves, move_index(segments[i], kinds[i]));
        return;
    }
    AUTO(memory) uint32_t *tallies = NEW_ZEROED_ARRAY(uint32_t, counters);
    for (size_t i = 0; i < changes; i++) tallies[move_index(segments[i], kinds[i])]++;
    for (size_t i = 0; i < counters; i++)
        if (tallies[i]) *sparse_edit(&members->moves, i) += tallies[i];
}

bool pass_flush(Pass *pass, Error *err) {
    if (!pass->movers.count) return true;
    Audience *audience = pass->audience;
    const Object *object = pass->plan->object;
    const uint32_t *segments = (uint32_t *)pass->moved.data;
    AUTO(column) Column *kinds = kinds_column(pass, pass->moved.size / sizeof *segments);
    count_moves(&audience->members, segments, kinds->codes, kinds->rows);
    bool is_heard = pass->change && (object->readers.count || object->followers.count);
    AUTO(batch) Batch *rows = is_heard ? make_rows(pass, kinds) : NULL;
    pass->moved.size = pass->movers.count = 0;
    if (!rows) return true;
    audience->is_passing_on = true;
    bool is_done = tell_followers(pass, rows, err) && change_pass_on(pass->change, object, rows, err);
    audience->is_passing_on = false;
    return is_done;
}

bool pass_finish(Pass *pass, Error *err) {
    TRY(pass_flush(pass, err));
    show_members(pass);
    clock_write(pass->plan, pass->change, pass->audience->clock_ns);
    return true;
}
