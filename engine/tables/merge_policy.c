/* Parts of like size are merged several at a time, so that a row is rewritten only a few times in its life. While rows
 * keep coming the policy waits for many; in a partition that has gone quiet it settles for fewer. */
#include "engine/tables/merge_policy.h"

#include <stdlib.h>

enum {
    MERGE_PARTS_MAX = 64,
    PART_OVERHEAD_BYTES = 64 << 10, /* Makes all small parts count as alike. */
    BUSY_GROWTH = 8,                /* A merge must give a part this many times its largest input... */
    QUIET_SECONDS = 60,             /* ...until its newest input is this old. */
    DEAD_ROWS_KEPT_SECONDS = 4 * 3600,
};
static const double quiet_growth = 1.5;
static const uint64_t part_rows_max = 1ULL << 27, part_bytes_max = 8ULL << 30;

static int compare_parts(const void *a, const void *b, void *table) {
    const TablePart *first = *(const TablePart *const *)a, *second = *(const TablePart *const *)b;
    int order = table_part_compare_partitions(table, first, second);
    return order ? order : (first > second) - (first < second);
}

PartRefs parts_by_partition(const Table *table, const TableData *data) {
    PartRefs parts = {0};
    VEC_EACH (part, &data->parts) {
        if (!table_part_is_fresh(part)) VEC_PUSH(&parts, part);
    }
    if (parts.count > 1) qsort_r((void *)parts.items, parts.count, sizeof *parts.items, compare_parts, (void *)table);
    return parts;
}

size_t partition_end(const Table *table, const PartRefs *parts, size_t begin) {
    size_t end = begin + 1;
    while (end < parts->count && !table_part_compare_partitions(table, parts->items[begin], parts->items[end])) end++;
    return end;
}

bool is_same_disk(const char *a, const char *b) { return a && b ? !strcmp(a, b) : a == b; }

const char *disk_for_part(const Table *table, const TablePart *part, int64_t now_ns) {
    const char *disk = part->part->disk;
    int64_t latest_due = INT64_MIN;
    VEC_EACH (rule, &table->ttl) {
        const Column *deadlines = rule->to_disk ? table_part_summary(table, part, rule->bounds + 1) : NULL;
        if (!deadlines) continue;
        AUTO(column) Column *flat = column_flatten(deadlines);
        int64_t due = INT64_MIN;
        for (size_t granule = 0; granule < flat->rows; granule++) due = MAX(due, column_integer(flat, granule));
        if (due > now_ns / NS_PER_SECOND || due < latest_due) continue;
        latest_due = due;
        disk = strcmp(rule->to_disk, "default") ? rule->to_disk : NULL;
    }
    return disk;
}

static bool lacks_summary(const Table *table, const TablePart *part) {
    for (size_t i = 0; i < table->summary.count; i++) {
        bool is_of_column = false;
        VEC_EACH (column, &table->columns) is_of_column |= column->bounds != NOT_FOUND && i - column->bounds < 2;
        if (!is_of_column && !table_part_summary(table, part, i)) return true;
    }
    return false;
}

/* Whether a part should be rewritten even alone: to give back space, to move, or to gain an index. */
static bool wants_rewrite(const Table *table, const TablePart *part, int64_t now_ns) {
    if (part->dead && part->dead->count * 2 >= part->part->rows) return true;
    if (part->dead && now_ns - part->dead->since_ns > DEAD_ROWS_KEPT_SECONDS * (int64_t)NS_PER_SECOND) return true;
    return !is_same_disk(disk_for_part(table, part, now_ns), part->part->disk) ||
           (!table_part_is_up_to_date(table, part) && lacks_summary(table, part));
}

/* Rows with equal keys keep their order of arrival, so a merge must not reach across rows that are still fresh. */
static bool can_follow(const TablePart *before, const TablePart *part) {
    for (const TablePart *between = before + 1; between < part; between++) TRY(!table_part_is_fresh(between));
    return is_same_disk(before->part->disk, part->part->disk);
}

typedef struct Window {
    size_t begin, count;
    double cost; /* Bytes rewritten for each part that goes away. */
} Window;

static void find_cheapest_window(const PartRefs *parts, size_t begin, size_t limit, int64_t now_ns, Window *best) {
    double bytes = 0, largest = 0;
    uint64_t rows = 0;
    int64_t newest_ns = 0;
    for (size_t end = begin; end < MIN(limit, begin + MERGE_PARTS_MAX); end++) {
        const TablePart *part = parts->items[end];
        double live_share = (double)table_part_live_rows(part) / (double)part->part->rows;
        double size = (double)part->part->bytes * live_share + PART_OVERHEAD_BYTES;
        bytes += size;
        rows += table_part_live_rows(part);
        largest = MAX(largest, size);
        newest_ns = MAX(newest_ns, part->created_ns);
        if (end == begin) continue;
        if (rows > part_rows_max || bytes > (double)part_bytes_max || !can_follow(parts->items[end - 1], part)) return;
        bool is_quiet = now_ns - newest_ns > QUIET_SECONDS * (int64_t)NS_PER_SECOND || limit - begin > MERGE_PARTS_MAX;
        double cost = bytes / (double)(end - begin);
        if (bytes >= largest * (is_quiet ? quiet_growth : BUSY_GROWTH) && (!best->count || cost < best->cost))
            *best = (Window){begin, end - begin + 1, cost};
    }
}

MergeChoice choose_merge(const Table *table, const TableData *data, int64_t now_ns) {
    MergeChoice choice = {0};
    AUTO(vec) PartRefs parts = parts_by_partition(table, data);
    Window best = {0};
    for (size_t begin = 0, end; begin < parts.count; begin = end) {
        end = partition_end(table, &parts, begin);
        choice.most_parts = MAX(choice.most_parts, end - begin);
        for (size_t first = begin; first < end; first++) find_cheapest_window(&parts, first, end, now_ns, &best);
    }
    for (size_t i = 0; !best.count && i < parts.count; i++)
        if (wants_rewrite(table, parts.items[i], now_ns)) best = (Window){i, 1};
    for (size_t i = 0; i < best.count; i++) rewrite_add_input(&choice.rewrite, data, parts.items[best.begin + i]);
    if (best.count == 1) choice.disk = disk_for_part(table, parts.items[best.begin], now_ns);
    if (best.count > 1) choice.disk = parts.items[best.begin]->part->disk;
    return choice;
}

void merge_choice_release(MergeChoice *choice) { rewrite_release(&choice->rewrite); }
