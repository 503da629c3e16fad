/* An aggregate over a frame for each row, without adding up every frame from scratch.
 *
 * A frame that only grows at its end extends the previous row's state. Any other is merged from a tree of states, in
 * which level 0 has one for each row and each further level one for every FAN_OUT of the level below. Levels are built
 * when first needed, and a frame takes fewer than 2 * FAN_OUT states from each. */
#include "engine/query/operator.h"

enum { FAN_OUT = 32, LEVELS_MAX = 7, CHECK_EVERY_ROWS = 256, SCRATCH_BYTES_MAX = 1 << 20 };

typedef struct Tree {
    const Aggregate *aggregate;
    Column *const *args;
    size_t rows;
    Accumulator levels[LEVELS_MAX];
    Accumulator frame; /* Of one state. */
} Tree;

static void tree_release(Tree *tree) {
    for (size_t i = 0; i < LEVELS_MAX; i++) accumulator_release(&tree->levels[i]);
    accumulator_release(&tree->frame);
}

static bool merge_states(Accumulator *into, const uint32_t *groups, const Accumulator *from, size_t begin, size_t count,
                         Error *err) {
    const Aggregate *aggregate = into->aggregate;
    size_t stride = aggregate->state_bytes;
    return !count || aggregate->ops->merge(aggregate, (States){into->states.data, stride, into->arena}, groups,
                                           (ConstStates){from->states.data + begin * stride, stride}, count, err);
}

/* The level below is built already. */
static bool build_level(Tree *tree, size_t level, Error *err) {
    Accumulator *states = &tree->levels[level];
    if (states->aggregate) return true;
    size_t state_bytes = tree->aggregate->state_bytes, fan_out = level ? FAN_OUT : 1;
    size_t sources = level ? states[-1].states.size / state_bytes : tree->rows;
    size_t count = (sources + fan_out - 1) / fan_out;
    TRY(memory_admit(count, state_bytes, err));
    states->aggregate = tree->aggregate;
    accumulator_grow(states, count);
    AUTO(memory) uint32_t *groups = NEW_ARRAY(uint32_t, sources);
    for (size_t i = 0; i < sources; i++) groups[i] = (uint32_t)(i / fan_out);
    return level ? merge_states(states, groups, &states[-1], 0, sources, err)
                 : accumulator_add(states, groups, tree->args, sources, err);
}

static bool merge_range(Tree *tree, size_t level, size_t begin, size_t end, Error *err) {
    TRY(build_level(tree, level, err));
    const Accumulator *states = &tree->levels[level];
    size_t first_block = (begin + FAN_OUT - 1) / FAN_OUT, end_block = end / FAN_OUT;
    if (first_block + 1 >= end_block) return merge_states(&tree->frame, NULL, states, begin, end - begin, err);
    return merge_states(&tree->frame, NULL, states, begin, first_block * FAN_OUT - begin, err) &&
           merge_range(tree, level + 1, first_block, end_block, err) &&
           merge_states(&tree->frame, NULL, states, end_block * FAN_OUT, end - end_block * FAN_OUT, err);
}

/* A long stretch is read once, so its rows go in directly; that also adds floats in the order of the rows. */
static bool add_rows(Tree *tree, size_t begin, size_t end, Error *err) {
    if (end - begin < FAN_OUT) return merge_range(tree, 0, begin, end, err);
    AUTO(batch) Batch *args = batch_new(tree->aggregate->argument_count, end - begin);
    for (size_t i = 0; i < args->column_count; i++) args->columns[i] = column_slice(tree->args[i], begin, args->rows);
    return accumulator_add(&tree->frame, NULL, args->columns, args->rows, err);
}

static void restart_frame(Tree *tree) {
    if (tree->frame.arena && arena_bytes(tree->frame.arena) > SCRATCH_BYTES_MAX) arena_release(&tree->frame.arena);
    tree->frame.states.size = 0;
    accumulator_grow(&tree->frame, 1);
}

bool aggregate_frames(const Aggregate *aggregate, const Exec *exec, Column *const *args, Ranges frames, size_t rows,
                      Column **out, Error *err) {
    AUTO(tree) Tree tree = {aggregate, args, rows, .frame = {aggregate}};
    AUTO(column) Column *results = column_new(aggregate->result);
    AUTO(memory) uint32_t *result_rows = NEW_ARRAY(uint32_t, rows);
    for (size_t row = 0; row < rows; row++) {
        size_t begin = frames.begin[row], end = frames.end[row], reached = row ? frames.end[row - 1] : 0;
        bool continues = row && begin == frames.begin[row - 1];
        if (!continues || end != reached) {
            if (row % CHECK_EVERY_ROWS == 0 || end - begin > CHECK_EVERY_ROWS) TRY(exec_check(exec, err));
            if (!continues) restart_frame(&tree);
            bool overlaps = !continues && begin < reached;
            TRY(overlaps ? merge_range(&tree, 0, begin, end, err) : add_rows(&tree, MAX(begin, reached), end, err));
            ConstStates state = {tree.frame.states.data, aggregate->state_bytes};
            TRY(aggregate->ops->finish(aggregate, state, 1, results, err));
        }
        result_rows[row] = (uint32_t)results->rows - 1;
    }
    *out = results->rows == rows ? column_retain(results) : repeat_rows(results, (Selection){result_rows, rows});
    return true;
}
