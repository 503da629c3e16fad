/* What DDL does to the changes that views hear. Members belong to a table's id, but views follow its name, and what
 * they have been told must go on replaying to the members of whichever table has that name. */
#include "engine/catalog/change_state.h"
#include "engine/segments/plan.h"

/* The Segments table that has an object's name in another catalog, or NULL. */
static const SegmentsPlan *namesake(const Catalog *catalog, const Object *object) {
    return segments_plan_of(catalog_object(catalog, object->database, object->name));
}

/* The table whose members this one's are to be compared with, or NULL. */
static const SegmentsPlan *predecessor(const Catalog *before, const Object *object) {
    const SegmentsPlan *holder = namesake(before, object);
    return holder && holder->object->readers.count ? holder
                                                   : segments_plan_of(catalog_by_id(before, object->definition.id));
}

bool segments_check_departure(const Object *object, const Catalog *after, Error *err) {
    if (!segments_plan_of(object) || !catalog_by_id(after, object->definition.id) || namesake(after, object))
        return true;
    VEC_EACH (reader, &object->readers) {
        if (!catalog_by_id(after, (*reader)->definition.id)) continue;
        error_set(err, ERR_NOT_IMPLEMENTED, "the view %s would miss changes of %s",
                  excerpt(str_from((*reader)->name)).text, excerpt(str_from(object->name)).text);
        return WITH_HINT(err, "drop or detach the view first");
    }
    return true;
}

static bool holds_ids_of(const Type *type, const Type *old) {
    if (!type_is_integer(type)) return type == old || (type->kind == TYPE_STRING && type_is_text(old));
    if (!type_is_integer(old)) return false;
    return type->layout == old->layout ? type->width >= old->width
                                       : type->layout == LAYOUT_SIGNED && type->width > old->width;
}

bool segments_inherit(Change *change, const Snapshot *before, const Object *object, Error *err) {
    const SegmentsPlan *plan = segments_plan_of(object), *old = plan ? predecessor(before->catalog, object) : NULL;
    if (!plan) return true;
    bool fits = old;
    for (SegmentsColumn i = 0; fits && i < COLUMN_CHANGE; i++)
        fits = holds_ids_of(plan_type(plan, i), plan_type(old, i));
    if (old && !fits && (old->object->readers.count || old->object->followers.count)) {
        error_set(err, ERR_TYPE_MISMATCH, "the new types of ids cannot hold the members that the views of %s know",
                  excerpt(str_from(object->name)).text);
        return WITH_HINT(err, "drop the views first");
    }
    TableData **data = &change->draft->data[object->index];
    table_data_release(data);
    *data = fits ? table_data_retain(snapshot_data(before, old->object)) : table_data_new();
    int64_t clock_ns;
    if (old && clock_read(old, before, &clock_ns)) clock_write(plan, change, clock_ns);
    return true;
}

static uint64_t id_of(const Object *table) { return table ? table->definition.id : 0; }

const Object *segments_replaced_table(const Catalog *before, const Object *object) {
    static const Cause by_precedence[] = {CAUSE_CRITERIA, CAUSE_ENTITY, CAUSE_EVENT};
    const SegmentsPlan *plan = segments_plan_of(object), *old = plan ? predecessor(before, object) : NULL;
    for (size_t i = 0; old && i < COUNT_OF(by_precedence); i++) {
        const Object *table = plan->feeders[by_precedence[i]].table;
        if (id_of(table) != id_of(old->feeders[by_precedence[i]].table))
            return table ? table : plan->feeders[CAUSE_CRITERIA].table; /* Rules must now do without events. */
    }
    return NULL;
}
