/* Forms, NULLs and nested types. The converters of scalars are in cast_number.c, cast_time.c and cast_text.c. */
#include "engine/aggregates/aggregate.h"
#include "engine/functions/cast_internal.h"
#include "engine/types/print.h"
#include "engine/types/timezone.h"

/* ---- Which casts exist ---- */

static bool is_pair(const Type *type) { return type->kind == TYPE_TUPLE && type->child_count == 2; }
static bool is_pair_of_arrays(const Type *type) {
    return is_pair(type) && type->children[0]->kind == TYPE_ARRAY && type->children[1]->kind == TYPE_ARRAY;
}

/* Whether the values, as they lie, are already right for `to`. Both types are plain scalars. */
static bool is_relabelling(const Type *from, const Type *to) {
    if (from == to || (from->kind == TYPE_JSON && to->kind == TYPE_STRING)) return true;
    if (from->kind == TYPE_STATE && to->kind == TYPE_STATE)
        return aggregate_states_match(from->aggregate, to->aggregate);
    if (from->kind == to->kind && (type_is_time(to) || to->kind == TYPE_DECIMAL))
        return from->scale == to->scale && from->width == to->width;
    return cast_is_plain_integer(from) && type_is_integer(to) && to->kind != TYPE_BOOL && from->layout == to->layout &&
           from->width == to->width;
}

static bool involves_text(const Type *from, const Type *to) {
    return type_is_text(from) || to->layout == LAYOUT_STRING;
}

static Converter find_converter(const Type *from, const Type *to) {
    if (involves_text(from, to)) return cast_text_converter(from, to);
    return type_is_time(to) ? cast_time_converter(from, to) : cast_number_converter(from, to);
}

/* The field of `from` that gives field i of `to`, or SIZE_MAX: by name if both have names, else by position. */
static size_t source_field(const Type *from, const Type *to, size_t i) {
    if (!from->field_names || !to->field_names) return i;
    for (size_t j = 0; j < from->child_count; j++)
        if (!strcmp(from->field_names[j], to->field_names[i])) return j;
    return SIZE_MAX;
}

/* The entries of a map match by position, whatever the names. */
static const Type *unnamed_entries(const Type *map) { return type_tuple(map->children[0]->children, NULL, 2); }

static const Type *element_target(const Type *from, const Type *to) {
    bool has_map = from->kind == TYPE_MAP || to->kind == TYPE_MAP;
    return has_map && is_pair(to->children[0]) ? unnamed_entries(to) : to->children[0];
}

static bool fail_unrelated(const Type *from, const Type *to, Error *err) {
    ErrorCode code = ERR_NOT_IMPLEMENTED;
    if (from->kind == TYPE_STATE || to->kind == TYPE_STATE || to->kind == TYPE_ENUM || to->kind == TYPE_NOTHING)
        code = ERR_CANNOT_CONVERT_TYPE;
    else if (to->layout >= LAYOUT_ARRAY)
        code = ERR_TYPE_MISMATCH;
    else if (from->layout >= LAYOUT_ARRAY)
        code = ERR_ILLEGAL_TYPE_OF_ARGUMENT;
    else if (from->kind == TYPE_DECIMAL || to->kind == TYPE_DECIMAL)
        code = ERR_ILLEGAL_COLUMN;
    error_set(err, code, "cannot convert %s to %s", from->name, to->name);
    if (to->kind == TYPE_STATE) return WITH_HINT(err, "make the value with %sState", to->aggregate->name);
    return from->kind == TYPE_STATE &&
           WITH_HINT(err, "read it with %sMerge or finalizeAggregation", from->aggregate->name);
}

static bool check_fields(const Type *from, const Type *to, Error *err) {
    if (from->child_count != to->child_count && !(from->field_names && to->field_names))
        return fail_unrelated(from, to, err);
    for (size_t i = 0; i < to->child_count; i++) {
        size_t source = source_field(from, to, i);
        if (source != SIZE_MAX) TRY(cast_check(from->children[source], to->children[i], err));
    }
    return true;
}

static bool check_members(const Type *from, const Type *to, Error *err) {
    for (const EnumMember *member = from->members; member < from->members + from->member_count; member++) {
        const EnumMember *namesake = type_member_named(to, member->name);
        if (namesake && namesake->value != member->value)
            return FAIL(err, ERR_CANNOT_CONVERT_TYPE, "cannot convert %s to %s, where %s has another value", from->name,
                        to->name, excerpt(member->name).text);
    }
    return true;
}

static const Type *zipped_type(const Type *pair) {
    const Type *fields[] = {pair->children[0]->children[0], pair->children[1]->children[0]};
    return type_array(type_tuple(fields, NULL, 2));
}

bool cast_check(const Type *from, const Type *to, Error *err) {
    from = from->plain, to = to->plain;
    if (from == to || from->kind == TYPE_NOTHING) return true;
    if (from->layout == LAYOUT_ARRAY && to->layout == LAYOUT_ARRAY)
        return cast_check(from->children[0], element_target(from, to), err);
    if (from->kind == TYPE_TUPLE && to->kind == TYPE_TUPLE) return check_fields(from, to, err);
    if (is_pair_of_arrays(from) && to->kind == TYPE_MAP) return cast_check(zipped_type(from), to, err);
    if (from->kind == TYPE_ENUM && to->kind == TYPE_ENUM) TRY(check_members(from, to, err));
    return is_relabelling(from, to) || find_converter(from, to) || fail_unrelated(from, to, err);
}

/* ---- Scalars ---- */

bool cast_refuse(const Cast *cast, size_t row, ErrorCode code, const char *cause) {
    if (cast->refused) cast->refused[row] = 1;
    if (cast->refused || column_is_null(cast->in, row)) return true;
    AUTO(buffer) Buffer value = {0};
    print_value(&value, cast->in, row, cast->zone ? cast->zone : timezone_utc());
    return FAIL(cast->err, code, "cannot convert %s from %s to %s: %s", excerpt(buffer_str(&value)).text,
                cast->from->name, cast->to->name, cause);
}

static bool any_set(const uint8_t *flags, size_t rows) { return flags && memchr(flags, 1, rows); }

static Column *with_defaults_at(const Column *column, const uint8_t *flags) {
    Column *out = column_new_reserved(column->type, column->rows);
    for (size_t begin = 0, end; begin < column->rows; begin = end) {
        for (end = begin + 1; end < column->rows && flags[end] == flags[begin];) end++;
        if (flags[begin])
            column_append_defaults(out, end - begin);
        else
            column_append_range(out, column, begin, end - begin);
    }
    return out;
}

/* Gives converted values the type `to`, with NULL or else the default in the rows that have none. */
static Column *mark_missing(const Column *values, const Type *to, const uint8_t *missing) {
    if (!any_set(missing, values->rows)) return column_retype(values, to);
    AUTO(column) Column *marked = to->nullable ? column_add_nulls(values, missing) : with_defaults_at(values, missing);
    return column_retype(marked, to);
}

static bool is_lenient(const Type *from, const Type *to, CastMode mode) {
    if (mode == CAST_PLAIN) return to->nullable && type_is_text(from) && to->kind != TYPE_ENUM && to->kind != TYPE_BOOL;
    return mode == CAST_OR_NULL || mode == CAST_OR_ZERO || mode == CAST_ACCURATE_OR_NULL;
}

static bool convert(const Column *in, const Type *to, CastMode mode, ParseRules rules, const TimeZone *zone,
                    Column **out, Error *err) {
    Cast cast = {.in = in, .from = in->type->plain, .to = to->plain, .zone = zone, .rules = rules, .err = err};
    cast.is_accurate = mode == CAST_ACCURATE || mode == CAST_ACCURATE_OR_NULL;
    if (is_relabelling(cast.from, cast.to)) {
        AUTO(column) Column *values = column_retype(in, cast.to);
        *out = mark_missing(values, to, in->nulls);
        return true;
    }
    Converter converter = find_converter(cast.from, cast.to);
    if (!converter) return fail_unrelated(cast.from, cast.to, err);
    AUTO(memory) uint8_t *refused = is_lenient(cast.from, to, mode) ? NEW_ZEROED_ARRAY(uint8_t, in->rows) : NULL;
    if (refused && in->nulls) memcpy(refused, in->nulls, in->rows);
    cast.refused = refused;
    AUTO(column) Column *values =
        (involves_text(cast.from, cast.to) ? column_new_reserved : column_new_fixed)(cast.to, in->rows);
    TRY(converter(&cast, values));
    *out = mark_missing(values, to, refused ? refused : in->nulls);
    return true;
}

bool cast_text(const Column *column, const Type *to, CastMode mode, ParseRules rules, const TimeZone *zone,
               Column **out, Error *err) {
    return convert(column, to, mode, rules, zone, out, err);
}

static ParseRules rules_for(const Type *to, CastMode mode) {
    if (mode == CAST_OR_NULL || mode == CAST_OR_ZERO) return PARSE_BASIC;
    return mode == CAST_STORE || (mode == CAST_PLAIN && !to->nullable) ? PARSE_CAST : PARSE_ACCURATE;
}

/* ---- Nested types ---- */

static bool cast_elements(const Column *in, const Type *to, CastMode mode, const TimeZone *zone, Column **out,
                          Error *err) {
    AUTO(column) Column *elements = NULL;
    TRY(cast_column(in->children[0], element_target(in->type, to), mode, zone, &elements, err));
    *out = column_new_array(to, elements, in->offsets, in->rows);
    return true;
}

static bool cast_fields(const Column *in, const Type *to, CastMode mode, const TimeZone *zone, Column **out,
                        Error *err) {
    TRY(check_fields(in->type, to, err));
    AUTO(arena) Arena *arena = arena_new();
    Column **fields = ARENA_ARRAY(arena, Column *, to->child_count);
    for (size_t i = 0; i < to->child_count; i++) {
        size_t source = source_field(in->type, to, i);
        if (source == SIZE_MAX)
            fields[i] = column_new_defaults(to->children[i], in->rows);
        else
            TRY(cast_column(in->children[source], to->children[i], mode, zone, &fields[i], err));
        column_give_to_arena(fields[i], arena);
    }
    *out = column_new_tuple(to, fields, in->rows);
    return true;
}

static bool cast_keys_and_values(const Column *in, const Type *to, CastMode mode, const TimeZone *zone, Column **out,
                                 Error *err) {
    const Column *keys = in->children[0], *values = in->children[1];
    if (memcmp(keys->offsets, values->offsets, (in->rows + 1) * sizeof(uint64_t)) != 0)
        return FAIL(err, ERR_TYPE_MISMATCH, "a Map needs as many values as keys");
    const Type *type = zipped_type(in->type);
    Column *fields[] = {keys->children[0], values->children[0]};
    AUTO(column) Column *entries = column_new_tuple(type->children[0], fields, fields[0]->rows);
    AUTO(column) Column *zipped = column_new_array(type, entries, keys->offsets, in->rows);
    return cast_elements(zipped, to, mode, zone, out, err);
}

/* ---- Any column ---- */

static bool cast_flat(const Column *in, const Type *to, CastMode mode, const TimeZone *zone, Column **out, Error *err) {
    const Type *from = in->type;
    if (!to->nullable && mode != CAST_STORE && mode != CAST_OR_ZERO && any_set(in->nulls, in->rows)) {
        error_set(err, ERR_CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN, "cannot convert NULL to %s", to->name);
        return WITH_HINT(err, "give a value with ifNull, or use a Nullable type");
    }
    if (from->kind == TYPE_NOTHING) {
        column_append_defaults(*out = column_new(to), in->rows);
        return true;
    }
    if (from->layout == LAYOUT_ARRAY && to->layout == LAYOUT_ARRAY) return cast_elements(in, to, mode, zone, out, err);
    if (from->kind == TYPE_TUPLE && to->kind == TYPE_TUPLE) return cast_fields(in, to, mode, zone, out, err);
    if (is_pair_of_arrays(from) && to->kind == TYPE_MAP) return cast_keys_and_values(in, to, mode, zone, out, err);
    return convert(in, to, mode, rules_for(to, mode), zone, out, err);
}

bool cast_column(const Column *column, const Type *to, CastMode mode, const TimeZone *zone, Column **out, Error *err) {
    const Type *from = column->type;
    if (from->plain == to->plain && (to->nullable || !from->nullable)) {
        *out = column_retype(column, to);
        return true;
    }
    /* The values of a dictionary may fail where its rows would not, as some are unused. */
    AUTO(column) Column *values = NULL;
    if (column->values && column->values->rows <= column->rows &&
        cast_flat(column->values, to, mode, zone, &values, err)) {
        *out =
            column->codes ? column_new_dictionary(values, column->rows) : column_new_constant(values, 0, column->rows);
        if (column->codes) memcpy((*out)->codes, column->codes, column->rows * sizeof(uint32_t));
        return true;
    }
    AUTO(column) Column *flat = column_flatten(column);
    return cast_flat(flat, to, mode, zone, out, err);
}
