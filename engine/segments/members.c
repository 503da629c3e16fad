#include "engine/segments/members.h"

#include "engine/types/print.h"

void members_clear(Members *members) {
    names_release(&members->tenants);
    names_release(&members->entities);
    names_release(&members->segments);
    sparse_release(&members->handles);
    block_release(&members->lists);
    sparse_release(&members->last_entity);
    sparse_release(&members->previous_entity);
    sparse_release(&members->moves);
    sparse_release(&members->states);
}

static void destroy_frozen(DerivedRows *rows) {
    members_clear((Members *)rows);
    memory_free(rows);
}

Members *members_freeze(const Members *members) {
    Members *frozen = NEW(Members);
    *frozen = (Members){.base = {1, members->live_items, destroy_frozen},
                        .tenants = names_share(&members->tenants),
                        .entities = names_share(&members->entities),
                        .segments = names_share(&members->segments),
                        .handles = sparse_share(&members->handles),
                        .lists = block_share(members->lists),
                        .last_entity = sparse_share(&members->last_entity),
                        .previous_entity = sparse_share(&members->previous_entity),
                        .moves = sparse_share(&members->moves),
                        .states = sparse_share(&members->states),
                        .unknown_events = members->unknown_events,
                        .next_timer_ns = members->next_timer_ns};
    return frozen;
}

const Members *members_of(const TableData *data) {
    static const Members none;
    return data && data->derived ? (const Members *)data->derived : &none;
}

void id_append(Column *column, Str id) {
    if (column->type->layout == LAYOUT_STRING)
        column_append_string(column, id);
    else
        memcpy(column_append_slot(column), id.data, column->type->width);
}

void id_print(Buffer *out, const Type *type, Str id) {
    if (type->layout == LAYOUT_STRING) {
        buffer_append_str(out, id);
        return;
    }
    UInt128 bits = 0;
    memcpy(&bits, id.data, id.size);
    char *room = buffer_reserve(out, SPELL_MAX_BYTES);
    char *end = type->kind == TYPE_UUID         ? spell_uuid(room, bits)
                : type->layout == LAYOUT_SIGNED ? spell_signed(room, (int64_t)bits)
                                                : spell_unsigned(room, (uint64_t)bits);
    out->size += (size_t)(end - room);
}

bool id_types_match(const Type *a, const Type *b) {
    if (a->nullable || b->nullable) return false;
    return (type_is_integer(a) && type_is_integer(b)) || (type_is_text(a) && type_is_text(b)) ||
           (a->kind == TYPE_UUID && b->kind == TYPE_UUID);
}

bool ids_are_comparable(const Type *a, const Type *b) {
    return id_types_match(a, b) && (a->layout == b->layout || (a->kind != TYPE_UINT64 && b->kind != TYPE_UINT64));
}

bool id_fits(const Type *type, Str id) {
    if (!type_is_integer(type)) return type->kind != TYPE_FIXED_STRING || id.size == type->length;
    uint64_t value;
    memcpy(&value, id.data, sizeof value);
    unsigned bits = type->width * 8;
    if (type->layout == LAYOUT_SIGNED) value += 1ULL << (bits - 1);
    return !(value >> (bits - 1) >> 1);
}

uint32_t names_find_in_tenant(const Names *names, uint32_t tenant, Str id) {
    AUTO(buffer) Buffer name = {0};
    name_append(&name, tenant, id);
    return names_find(names, buffer_str(&name));
}

static uint64_t make_handle(size_t start, Membership membership) {
    return (start << HANDLE_COUNT_BITS | membership.count) << 1 | membership.is_live;
}

/* The new block has room for as much again, and for an item an entity, so moving costs a constant per item written. */
static void move_lists(Members *members, size_t extra_items) {
    enum { AHEAD = 16, ITEMS_MIN = 1024 };
    size_t capacity = 2 * members->live_items + members->entities.count + extra_items + ITEMS_MIN, used = 0;
    Block *block = block_new(capacity * sizeof(uint32_t));
    for (uint32_t entity = 0; entity < members->entities.count; entity++) {
        __builtin_prefetch(members_get(members, entity + AHEAD).segments);
        Membership old = members_get(members, entity);
        if (!old.count) continue;
        memcpy((uint32_t *)block->bytes + used, old.segments, old.count * sizeof(uint32_t));
        *sparse_edit(&members->handles, entity) = make_handle(used, old);
        used += old.count;
    }
    block_release(&members->lists);
    members->lists = block;
    members->list_items = used;
}

void members_set(Members *members, uint32_t entity, Membership membership) {
    size_t bytes = membership.count * sizeof(uint32_t);
    if (!members->lists || members->lists->capacity - members->list_items * sizeof(uint32_t) < bytes)
        move_lists(members, membership.count);
    members->live_items = members->live_items + membership.count - members_get(members, entity).count;
    if (bytes) memcpy((uint32_t *)members->lists->bytes + members->list_items, membership.segments, bytes);
    *sparse_edit(&members->handles, entity) = make_handle(members->list_items, membership);
    members->list_items += membership.count;
}

uint32_t members_add_entity(Members *members, Str name, uint64_t hash) {
    uint32_t known = members->entities.count, entity = names_add_hashed(&members->entities, name, hash);
    if (entity < known) return entity;
    uint64_t *last = sparse_edit(&members->last_entity, name_tenant(name));
    *sparse_edit(&members->previous_entity, entity) = *last;
    *last = entity + 1;
    return entity;
}
