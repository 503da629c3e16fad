/* Hash join. The right input is held in memory, grouped by key; the left streams past it, lane by lane. A join with no
 * keys has one group, so the same code serves CROSS JOIN and conditions without an equality. */
#include "engine/columns/compare.h"
#include "engine/query/memo.h"
#include "engine/query/operator.h"

typedef struct Probe {
    Batch *left, *keys;
    uint32_t *ids;      /* The group of each left row. */
    uint8_t *matched;   /* For each left row. */
    size_t row, paired; /* The next left row, and how many of its group it has been paired with. */
} Probe;

typedef struct RightSide {
    Keepsake keepsake;
    Batch *rows, *keys;
    uint32_t missing; /* The number of rows. Outer joins keep a row of defaults there. */
    KeyTable *table;
    uint32_t *group_starts, *group_rows; /* Group i is group_rows[group_starts[i]] up to the next start. */
} RightSide;

typedef struct HashJoin {
    Operator base;
    const Join *join;
    RightSide *right;
    uint8_t *right_matched; /* NULL unless it matters, in which case there is only one lane. */
    size_t right_reported;
    Probe probes[];
} HashJoin;

/* Row numbers on each side. A pair with the missing right row follows the other pairs of its left row. */
typedef struct Pairs {
    uint32_t left[BATCH_ROWS + 1], right[BATCH_ROWS + 1];
    size_t count;
} Pairs;

static bool keeps_left(const Join *join) {
    return join->strictness != AST_STRICT_SEMI && (join->kind == AST_JOIN_LEFT || join->kind == AST_JOIN_FULL);
}
static bool keeps_right(const Join *join) { return join->kind == AST_JOIN_RIGHT || join->kind == AST_JOIN_FULL; }
static bool uses_rows_once(const Join *join) {
    return join->kind == AST_JOIN_INNER && join->strictness == AST_STRICT_ANY;
}

static bool is_asof(const Join *join) { return join->strictness == AST_STRICT_ASOF; }
static const Column *asof_key(const Batch *keys) { return keys->columns[keys->column_count - 1]; }

static void probe_release(Probe *probe) {
    batch_release(&probe->left);
    batch_release(&probe->keys);
    memory_free(probe->ids);
    memory_free(probe->matched);
    *probe = (Probe){0};
}

static void clear_join(void *context) {
    HashJoin *self = context;
    for (size_t i = 0; i < self->base.scan.lane_count; i++) probe_release(&self->probes[i]);
    keepsake_release((Keepsake **)&self->right);
    memory_free(self->right_matched);
}

/* ---- Building ---- */

static void clear_right_side(Keepsake *keepsake) {
    RightSide *right = (RightSide *)keepsake;
    batch_release(&right->rows);
    batch_release(&right->keys);
    key_table_release(&right->table);
    memory_free(right->group_starts);
    memory_free(right->group_rows);
}

/* Puts the rows that an ASOF join prefers first. */
static void sort_by_asof_key(const Join *join, const Batch *keys, Selection *rows) {
    AUTO(column) Column *key = column_gather(asof_key(keys), rows->rows, rows->count);
    AUTO(selection) Selection unsorted = *rows;
    *rows =
        sort_rows(&(SortKey){key, .descending = !join->looks_ahead, .nulls_first = !join->looks_ahead}, 1, key->rows);
    for (size_t i = 0; i < rows->count; i++) rows->rows[i] = unsorted.rows[rows->rows[i]];
}

static bool group_right_rows(const Join *join, RightSide *right, Error *err) {
    const Batch *keys = right->keys;
    AUTO(selection) Selection present = rows_without_nulls(keys->columns, keys->column_count, keys->rows);
    if (is_asof(join)) sort_by_asof_key(join, keys, &present);
    AUTO(batch) Batch *usable =
        is_asof(join) ? batch_gather(keys, present.rows, present.count) : batch_select(keys, present);
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, present.count);
    TRY(key_table_insert(right->table, usable->columns, present.count, ids, err));
    size_t groups = key_table_count(right->table);
    uint32_t *starts = right->group_starts = NEW_ZEROED_ARRAY(uint32_t, groups + 1);
    right->group_rows = NEW_ARRAY(uint32_t, present.count);
    for (size_t i = 0; i < present.count; i++) starts[ids[i]]++;
    for (size_t i = 1; i <= groups; i++) starts[i] += starts[i - 1];
    for (size_t i = present.count; i-- > 0;) right->group_rows[--starts[ids[i]]] = present.rows[i];
    return true;
}

static bool build(const void *subject, const Exec *exec, Keepsake **out, Error *err) {
    const Plan *plan = subject;
    const Join *join = &plan->join;
    RightSide *right = keepsake_new(sizeof *right, clear_right_side);
    *out = &right->keepsake;
    TRY(plan_collect(plan->inputs.items[1], exec, &right->rows, err));
    right->missing = (uint32_t)right->rows->rows;
    TRY(expr_eval_list(join->right_keys.items, join->right_keys.count, exec, right->rows, &right->keys, err));
    right->table = key_table_for(&(ExprList){join->right_keys.items, join->right_keys.count - is_asof(join)});
    TRY(group_right_rows(join, right, err));
    if (!keeps_left(join)) return true;
    AUTO(batch) Batch *real = TAKE(right->rows);
    AUTO(batch) Batch *defaults = batch_new(real->column_count, 1);
    for (size_t i = 0; i < real->column_count; i++)
        if (real->columns[i]) defaults->columns[i] = column_new_defaults(real->columns[i]->type, 1);
    right->rows = batch_concat((Batch *[]){real, defaults}, 2);
    return true;
}

/* ---- Probing ---- */

static bool start_probe(HashJoin *self, size_t lane, Error *err) {
    Probe *probe = &self->probes[lane];
    probe_release(probe);
    Scan *input = self->base.input;
    if (lane < input->lane_count) TRY(input->next(input, lane, &probe->left, err));
    if (!probe->left) return true;
    const ExprList *keys = &self->join->left_keys;
    TRY(expr_eval_list(keys->items, keys->count, self->base.exec, probe->left, &probe->keys, err));
    probe->ids = NEW_ARRAY(uint32_t, probe->left->rows);
    probe->matched = NEW_ZEROED_ARRAY(uint8_t, probe->left->rows);
    key_table_find(self->right->table, probe->keys->columns, probe->left->rows, probe->ids);
    return true;
}

static inline void add_pair(Pairs *pairs, size_t left, uint32_t right) {
    pairs->left[pairs->count] = (uint32_t)left;
    pairs->right[pairs->count++] = right;
}

/* The next pairs whose keys are equal. */
static void list_pairs(const HashJoin *self, Probe *probe, Pairs *pairs) {
    const Join *join = self->join;
    bool first_is_enough = join->strictness != AST_STRICT_ALL && !join->residual, outer = keeps_left(join);
    size_t row = probe->row, paired = probe->paired;
    for (pairs->count = 0; row < probe->left->rows && pairs->count < BATCH_ROWS; row++, paired = 0) {
        uint32_t id = probe->ids[row];
        size_t size = id == KEY_ABSENT ? 0 : self->right->group_starts[id + 1] - self->right->group_starts[id];
        if (first_is_enough) size = MIN(size, (size_t)1);
        for (; paired < size && pairs->count < BATCH_ROWS; paired++)
            add_pair(pairs, row, self->right->group_rows[self->right->group_starts[id] + paired]);
        if (paired < size) break;
        if (outer && (!size || join->residual)) add_pair(pairs, row, self->right->missing);
    }
    probe->row = row;
    probe->paired = paired;
}

/* The first row of its group that the left row may have, by bisection. */
static uint32_t find_nearest(const HashJoin *self, const Probe *probe, size_t row) {
    uint32_t id = probe->ids[row];
    const Column *left = column_resolve(asof_key(probe->keys), &row), *right = asof_key(self->right->keys);
    if (id == KEY_ABSENT || column_is_null(left, row)) return self->right->missing;
    size_t begin = self->right->group_starts[id], end = self->right->group_starts[id + 1];
    while (begin < end) {
        size_t middle = begin + (end - begin) / 2;
        int order = column_compare(right, self->right->group_rows[middle], left, row);
        if (order ? (order > 0) == self->join->looks_ahead : !self->join->skips_equal)
            end = middle;
        else
            begin = middle + 1;
    }
    return begin < self->right->group_starts[id + 1] ? self->right->group_rows[begin] : self->right->missing;
}

static void list_nearest_pairs(const HashJoin *self, Probe *probe, Pairs *pairs) {
    for (pairs->count = 0; probe->row < probe->left->rows && pairs->count < BATCH_ROWS; probe->row++) {
        uint32_t nearest = find_nearest(self, probe, probe->row);
        if (nearest != self->right->missing || keeps_left(self->join)) add_pair(pairs, probe->row, nearest);
    }
}

static bool is_identity(const uint32_t *rows, size_t count, size_t total) {
    bool same = count == total;
    for (size_t i = 0; same && i < count; i++) same = rows[i] == i;
    return same;
}

static Batch *pair_columns(const HashJoin *self, const Probe *probe, Pairs *pairs, const bool *needed) {
    size_t left_count = probe->left->column_count, both_count = left_count + self->right->rows->column_count;
    bool left_unchanged = is_identity(pairs->left, pairs->count, probe->left->rows);
    Batch *joined = batch_new(self->base.plan->schema.count, pairs->count);
    for (size_t i = 0; i < joined->column_count; i++) {
        if (!needed[i]) continue;
        if (i >= left_count && i < both_count) {
            joined->columns[i] =
                repeat_rows(self->right->rows->columns[i - left_count], (Selection){pairs->right, joined->rows});
            continue;
        }
        const Column *left = i < left_count ? probe->left->columns[i] : probe->keys->columns[i - both_count];
        joined->columns[i] =
            left_unchanged ? column_retain(left) : repeat_rows(left, (Selection){pairs->left, joined->rows});
    }
    return joined;
}

/* Drops the real pairs that fail the residual condition. */
static bool apply_residual(const HashJoin *self, const Probe *probe, Pairs *pairs, Error *err) {
    AUTO(memory) Pairs *real = memory_alloc(sizeof *real);
    real->count = 0;
    for (size_t i = 0; i < pairs->count; i++)
        if (pairs->right[i] != self->right->missing) add_pair(real, pairs->left[i], pairs->right[i]);
    AUTO(memory) bool *used = NEW_ZEROED_ARRAY(bool, self->base.plan->schema.count);
    expr_mark_inputs(self->join->residual, used);
    AUTO(batch) Batch *joined = pair_columns(self, probe, real, used);
    AUTO(selection) Selection passed = {0};
    TRY(expr_select(self->join->residual, self->base.exec, joined, &passed, err));
    size_t count = pairs->count, next_passed = 0, real_index = 0;
    pairs->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (pairs->right[i] != self->right->missing) {
            if (next_passed == passed.count || passed.rows[next_passed] != real_index++) continue;
            next_passed++;
        }
        add_pair(pairs, pairs->left[i], pairs->right[i]);
    }
    return true;
}

/* Keeps the pairs that this kind of join reports. */
static void choose_pairs(HashJoin *self, Probe *probe, Pairs *pairs) {
    AstStrictness strictness = self->join->strictness;
    bool once = uses_rows_once(self->join);
    size_t count = pairs->count;
    pairs->count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t left = pairs->left[i], right = pairs->right[i];
        if (probe->matched[left] && (right == self->right->missing || strictness != AST_STRICT_ALL)) continue;
        if (right != self->right->missing) {
            if (once && self->right_matched[right]) continue;
            probe->matched[left] = 1;
            if (self->right_matched) self->right_matched[right] = 1;
            if (strictness == AST_STRICT_ANTI) continue;
        }
        add_pair(pairs, left, right);
    }
}

static Column *gather_as(const Column *column, Selection rows, const Type *type) {
    AUTO(column) Column *gathered = column_gather(column, rows.rows, rows.count);
    return column_retype(gathered, type);
}

/* The next right rows that nothing matched, or NULL after the last. */
static Batch *unmatched_right_rows(HashJoin *self) {
    const Plan *plan = self->base.plan;
    AUTO(selection) Selection rows = {NEW_ARRAY(uint32_t, BATCH_ROWS)};
    for (; self->right_reported < self->right->missing && rows.count < BATCH_ROWS; self->right_reported++)
        if (!self->right_matched[self->right_reported]) rows.rows[rows.count++] = (uint32_t)self->right_reported;
    if (!rows.count) return NULL;
    size_t left_count = plan_input(plan)->schema.count, both_count = left_count + self->right->rows->column_count;
    Batch *batch = batch_new(plan->schema.count, rows.count);
    for (size_t i = 0; i < batch->column_count; i++) {
        if (!plan->needed[i]) continue;
        if (i < left_count)
            batch->columns[i] = column_new_defaults(plan->schema.items[i].type, rows.count);
        else if (i < both_count)
            batch->columns[i] = column_gather(self->right->rows->columns[i - left_count], rows.rows, rows.count);
        else
            batch->columns[i] = gather_as(self->right->keys->columns[i - both_count], rows, plan->schema.items[i].type);
    }
    return batch;
}

static bool next_joined(Scan *scan, size_t lane, Batch **out, Error *err) {
    HashJoin *self = (HashJoin *)scan;
    Probe *probe = &self->probes[lane];
    bool left_ended = keeps_right(self->join) && self->right_reported;
    if (!left_ended && (!probe->left || probe->row == probe->left->rows)) TRY(start_probe(self, lane, err));
    if (!probe->left) {
        *out = keeps_right(self->join) ? unmatched_right_rows(self) : NULL;
        return true;
    }
    AUTO(memory) Pairs *pairs = memory_alloc(sizeof *pairs + PADDING_BYTES);
    (is_asof(self->join) ? list_nearest_pairs : list_pairs)(self, probe, pairs);
    if (self->join->residual && pairs->count) TRY(apply_residual(self, probe, pairs, err));
    choose_pairs(self, probe, pairs);
    const Plan *plan = self->base.plan;
    *out = pairs->count ? pair_columns(self, probe, pairs, plan->needed) : batch_new(plan->schema.count, 0);
    return true;
}

bool open_join(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    const Join *join = &plan->join;
    bool serial = keeps_right(join) || uses_rows_once(join);
    TRY((serial ? plan_open_serial : plan_open)(plan_input(plan), exec, out, err));
    size_t lanes = MAX((*out)->lane_count, (size_t)1);
    HashJoin *self = operator_new(sizeof *self + lanes * sizeof(Probe), plan, exec, *out, next_joined, clear_join);
    *out = &self->base.scan;
    self->base.scan.lane_count = lanes;
    self->join = join;
    Keepsake **right = (Keepsake **)&self->right;
    TRY(expr_list_is_deterministic(&join->right_keys)
            ? memo_recall(exec, plan->inputs.items[1], build, plan, right, err)
            : build(plan, exec, right, err));
    if (serial) self->right_matched = NEW_ZEROED_ARRAY(uint8_t, self->right->missing);
    return true;
}
