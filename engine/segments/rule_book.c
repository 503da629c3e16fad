#include "engine/segments/rule_book.h"

#include "engine/types/print.h"

#include <stdlib.h>

void rule_book_release(RuleBook *book) {
    arena_release(&book->arena);
    names_release(&book->tenants);
    names_release(&book->segments);
}

static Str keep(Arena *arena, Str text) { return (Str){arena_text(arena, text), text.size}; }

static Str keep_printed(Arena *arena, const Column *column, size_t row, Buffer *scratch) {
    scratch->size = 0;
    if (column->type->kind == TYPE_STRING) return keep(arena, text_of_row(column, row));
    print_value(scratch, column, row, NULL);
    return keep(arena, buffer_str(scratch));
}

static Criterion read_criterion(const SegmentsPlan *plan, Arena *arena, const Batch *rows, size_t row) {
    const Feeder *feeder = &plan->feeders[CAUSE_CRITERIA];
    AUTO(buffer) Buffer scratch = {0};
    IdRoom room;
    Criterion criterion = {keep(arena, id_of_row(rows->columns[feeder->id], row, &room)),
                           keep_printed(arena, rows->columns[feeder->id], row, &scratch), STR(""),
                           .is_deleted = feeder_row_is_deleted(feeder, rows, row)};
    size_t version = feeder->table->table->version, at = row;
    if (version != NOT_FOUND) {
        const Column *versions = column_resolve(rows->columns[version], &at);
        criterion.version = column_wide_integer(versions, at);
    }
    if (feeder->rule != NOT_FOUND)
        criterion.rule = keep(arena, str_trim(text_of_row(rows->columns[feeder->rule], row)));
    criterion.hash = hash_combine(hash_bytes(criterion.id), hash_bytes(criterion.rule));
    if (feeder->filters == NOT_FOUND) return criterion;
    const Column *lists = column_resolve(rows->columns[feeder->filters], &row);
    for (size_t item = lists->offsets[row]; item < lists->offsets[row + 1]; item++) {
        Str fields[FILTER_FIELDS];
        for (size_t i = 0; i < FILTER_FIELDS; i++) {
            fields[i] = keep_printed(arena, lists->children[0]->children[plan->filter_fields[i]], item, &scratch);
            criterion.hash = hash_combine(criterion.hash, hash_bytes(fields[i]));
        }
        ARENA_PUSH(arena, &criterion.filters, (Filter){fields[0], fields[1], fields[2], fields[3]});
    }
    return criterion;
}

static uint32_t add_tenant(RuleBook *book, const Batch *rows, size_t row) {
    IdRoom room;
    return names_add(&book->tenants, id_of_row(rows->columns[book->plan->feeders[CAUSE_CRITERIA].tenant], row, &room));
}

void rule_book_add_tenants(RuleBook *book, const Batch *rows) {
    for (size_t row = 0; rows && row < rows->rows; row++) add_tenant(book, rows, row);
}

void rule_book_add(RuleBook *book, const Batch *rows) {
    if (!book->arena) book->arena = arena_new();
    AUTO(buffer) Buffer name = {0};
    for (size_t row = 0; row < rows->rows; row++, name.size = 0) {
        Criterion criterion = read_criterion(book->plan, book->arena, rows, row);
        name_append(&name, add_tenant(book, rows, row), criterion.id);
        uint32_t segment = names_add(&book->segments, buffer_str(&name));
        if (segment == book->latest.count)
            ARENA_PUSH(book->arena, &book->latest, criterion);
        else if (criterion.version >= book->latest.items[segment].version)
            book->latest.items[segment] = criterion;
    }
}

static bool take_rows(void *book, const Batch *rows, Error *err) {
    rule_book_add(book, rows);
    return memory_admit(0, 0, err);
}

bool rule_book_read(RuleBook *book, const Exec *exec, bool of_every_tenant, Error *err) {
    return feeder_read(&book->plan->feeders[CAUSE_CRITERIA], exec, of_every_tenant ? NULL : &book->tenants, NULL,
                       (BatchSink){take_rows, book}, err);
}

static int compare_ids(const void *a, const void *b) { return str_compare(((Criterion *)a)->id, ((Criterion *)b)->id); }

void rule_book_sort(RuleBook *book) {
    if (!book->arena) book->arena = arena_new();
    while (book->criteria.count < book->tenants.count) ARENA_PUSH(book->arena, &book->criteria, (Criteria){0});
    for (uint32_t i = 0; i < book->latest.count; i++)
        if (!book->latest.items[i].is_deleted)
            ARENA_PUSH(book->arena, &book->criteria.items[name_tenant(names_get(&book->segments, i))],
                       book->latest.items[i]);
    VEC_EACH (criteria, &book->criteria)
        if (criteria->count) qsort(criteria->items, criteria->count, sizeof(Criterion), compare_ids);
}

/* ---- Checking new rows ---- */

static const SegmentsPlan *plan_with_criteria(const Object *follower, const Object *table) {
    const SegmentsPlan *plan = segments_plan_of(follower);
    return plan && plan->feeders[CAUSE_CRITERIA].table == table ? plan : NULL;
}

bool holds_criteria(const Object *table) {
    VEC_EACH (follower, &table->followers)
        if (plan_with_criteria(*follower, table)) return true;
    return false;
}

static bool may_name_a_segment(Str rule) {
    return memmem(rule.data, rule.size, "segment", strlen("segment")) || memchr(rule.data, '\\', rule.size);
}

static bool check_cycles(RuleBook *book, const Exec *exec, const BatchList *earlier, const Batch *rows, Error *err) {
    TRY(rule_book_read(book, exec, false, err));
    size_t tenant_count = book->tenants.count;
    VEC_EACH (batch, earlier) rule_book_add(book, *batch);
    rule_book_add(book, rows);
    VEC_EACH (criterion, &book->latest) criterion->is_deleted |= !may_name_a_segment(criterion->rule);
    rule_book_sort(book);
    for (size_t tenant = 0; tenant < tenant_count; tenant++) {
        AUTO(program) Program *program = NULL;
        TRY(program_compile(&book->criteria.items[tenant], plan_rule_options(book->plan), &program, err) &&
            program_check(program, err));
    }
    return true;
}

static bool check_rows(const SegmentsPlan *plan, const Exec *exec, const BatchList *earlier, const Batch *rows,
                       Error *err) {
    AUTO(rule_book) RuleBook linked = {plan};
    for (size_t row = 0; row < rows->rows; row++) {
        AUTO(arena) Arena *arena = arena_new();
        RuleOptions options = plan_rule_options(plan);
        options.arena = arena;
        Criterion criterion = read_criterion(plan, arena, rows, row);
        const Rule *rule;
        StrList references = {0};
        TRY(criterion.is_deleted || rule_parse(&criterion, &options, &rule, &references, err) ||
            WITH_CONTEXT(err, "segment %s", excerpt(criterion.label).text));
        if (references.count) add_tenant(&linked, rows, row);
    }
    return !linked.tenants.count || check_cycles(&linked, exec, earlier, rows, err);
}

bool criteria_check(const Exec *exec, const Object *table, const BatchList *earlier, const Batch *rows, Error *err) {
    VEC_EACH (follower, &table->followers) {
        const SegmentsPlan *plan = plan_with_criteria(*follower, table);
        TRY(!plan || check_rows(plan, exec, earlier, rows, err));
    }
    return true;
}
