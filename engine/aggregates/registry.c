/* From a name such as "sumIfState" to a bound aggregate. */
#include "engine/aggregates/combinator.h"

#include <inttypes.h>

#define FAMILY(name) extern const AggregateDef name##_aggregates[];
#include "engine/aggregates/families.def"
#undef FAMILY

static const AggregateDef *const families[] = {
#define FAMILY(name) name##_aggregates,
#include "engine/aggregates/families.def"
#undef FAMILY
};

typedef struct Combinator {
    const char *suffix;
    CombinatorBind *bind;
} Combinator;

/* A suffix comes before those that it ends with. */
static const Combinator combinators[] = {
    {"If", bind_if},       {"SimpleState", bind_simple_state}, {"State", bind_state},    {"Merge", bind_merge},
    {"Array", bind_array}, {"Distinct", bind_distinct},        {"OrNull", bind_or_null}, {"OrDefault", bind_or_default},
    {"Map", bind_map},
};

enum { NAME_BYTES_MAX = 128 }; /* Bounds the nesting of combinators. */

const AggregateDef *aggregate_at(size_t index) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const AggregateDef *def = families[i]; def->name; def++)
            if (!index--) return def;
    return NULL;
}

static bool is_named(const AggregateDef *def, Str name) {
    bool (*equal)(Str, Str) = def->flags & AGGREGATE_ANY_CASE ? str_equal_ignoring_case : str_equal;
    for (size_t i = 0; i < COUNT_OF(def->aliases) && def->aliases[i]; i++)
        if (str_equal_ignoring_case(name, str_from(def->aliases[i]))) return true;
    return equal(name, str_from(def->name));
}

static const AggregateDef *aggregate_find(Str name) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const AggregateDef *def = families[i]; def->name; def++)
            if (is_named(def, name)) return def;
    return NULL;
}

/* Shortens the name by its last combinator, if it has one. */
static const Combinator *take_combinator(Str *name) {
    for (size_t i = 0; i < COUNT_OF(combinators) && name->size <= NAME_BYTES_MAX; i++) {
        Str suffix = str_from(combinators[i].suffix);
        if (name->size <= suffix.size || !str_equal(str_slice(*name, name->size - suffix.size, name->size), suffix))
            continue;
        name->size -= suffix.size;
        return &combinators[i];
    }
    return NULL;
}

bool aggregate_exists(const char *name) {
    Str rest = str_from(name);
    while (!aggregate_find(rest))
        if (!take_combinator(&rest)) return false;
    return true;
}

void aggregate_suggest(Arena *arena, Suggestion *suggestion) {
    Str whole = str_from(suggestion->wanted), stem = whole;
    do {
        for (size_t i = 0; aggregate_at(i); i++)
            suggestion_offer(suggestion, arena_printf(arena, "%s%s", aggregate_at(i)->name, whole.data + stem.size));
    } while (take_combinator(&stem));
    for (size_t i = 0; aggregate_at(i); i++)
        for (size_t j = 0; j < COUNT_OF(combinators); j++)
            suggestion_offer(suggestion, arena_printf(arena, "%s%s", aggregate_at(i)->name, combinators[j].suffix));
}

static bool check_count(const char *name, const char *noun, size_t count, size_t min, size_t max, Error *err) {
    if (count >= min && count <= max) return true;
    size_t bound = count < min ? min : max;
    const char *relation = count < min ? "at least " : "at most ";
    return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%s takes %s%zu %s%s, not %zu", name,
                min == max ? "" : relation, bound, noun, bound == 1 ? "" : "s", count);
}

static bool check_counts(const Request *request, const AggregateDef *def, Error *err) {
    if (request->parameter_count && !def->parameters_max)
        return FAIL(err, ERR_AGGREGATE_FUNCTION_DOESNT_ALLOW_PARAMETERS, "%s takes no parameters", def->name);
    if (!check_count(def->name, "parameter", request->parameter_count, def->parameters_min, def->parameters_max, err))
        return WITH_HINT(err, "write %s(parameters)(arguments)", def->name);
    return check_count(def->name, "argument", request->argument_count, def->args_min, def->args_max, err);
}

static const char *default_state_key(Arena *arena, const Aggregate *aggregate) {
    AUTO(buffer) Buffer key = {0};
    buffer_append_text(&key, aggregate->name);
    for (size_t i = 0; i < aggregate->parameter_count; i++) {
        const Literal *parameter = &aggregate->parameters[i];
        if (parameter->kind == LITERAL_STRING)
            buffer_printf(&key, " '%.*s'", STR_ARG(parameter->text));
        else
            buffer_printf(&key, " %" PRIu64, parameter->unsigned_value);
    }
    for (size_t i = 0; i < aggregate->argument_count; i++) buffer_printf(&key, ", %s", aggregate->arguments[i]->name);
    return arena_text(arena, buffer_str(&key));
}

static bool bind_function(const Request *request, const AggregateDef *def, const Aggregate **out, Error *err) {
    TRY(check_counts(request, def, err));
    bool never_null = def->flags & AGGREGATE_NEVER_NULL, any_nullable = false;
    const Type **plain = ARENA_ARRAY(request->arena, const Type *, request->argument_count);
    for (size_t i = 0; i < request->argument_count; i++) {
        const Type *type = request->arguments[i];
        if (type->nullable && type->kind == TYPE_NOTHING) {
            *out = aggregate_of_nothing(request, def->name, never_null ? type_of(TYPE_UINT64) : type);
            return true;
        }
        any_nullable |= type->nullable;
        plain[i] = type->plain;
    }
    Aggregate *aggregate = ARENA_NEW(request->arena, Aggregate);
    *aggregate = (Aggregate){.ops = def->ops,
                             .name = def->name,
                             .parameters = request->parameters,
                             .parameter_count = request->parameter_count,
                             .arguments = plain,
                             .argument_count = request->argument_count};
    TRY(def->bind(&(AggregateBinding){request->arena, def, aggregate, request->constants}, err));
    if (!aggregate->state_key) aggregate->state_key = default_state_key(request->arena, aggregate);
    *out = any_nullable ? adapt_to_nulls(request, aggregate, never_null) : aggregate;
    return true;
}

bool request_bind(const Request *request, const Aggregate **out, Error *err) {
    const AggregateDef *def = aggregate_find(request->name);
    if (def) return bind_function(request, def, out, err);
    Request inner = *request;
    const Combinator *combinator = take_combinator(&inner.name);
    ASSERT(combinator);
    Str stem = inner.name;
    if (combinator->bind != bind_array && !aggregate_find(stem) && take_combinator(&stem) == combinator)
        return FAIL(err, ERR_ILLEGAL_AGGREGATION, "%.*s repeats the combinator -%s", STR_ARG(request->name),
                    combinator->suffix);
    Aggregate *aggregate;
    TRY(combinator->bind(&inner, &aggregate, err));
    aggregate->name = arena_printf(request->arena, "%s%s", aggregate->name, combinator->suffix);
    *out = aggregate;
    return true;
}

/* Aggregates see neither LowCardinality nor SimpleAggregateFunction, at any depth. */
static const Type *argument_type(Arena *arena, const Type *type) {
    const Type **children = ARENA_ARRAY(arena, const Type *, type->child_count);
    for (size_t i = 0; i < type->child_count; i++) children[i] = argument_type(arena, type->children[i]);
    const Type *plain = type->plain;
    if (type->kind == TYPE_ARRAY) plain = type_array(children[0]);
    if (type->kind == TYPE_MAP) plain = type_map(children[0]->children[0], children[0]->children[1]);
    if (type->kind == TYPE_TUPLE) plain = type_tuple(children, type->field_names, type->child_count);
    return type_with_nullable(plain, type->nullable);
}

bool aggregate_bind_call(Arena *arena, const char *name, const Literal *parameters, size_t parameter_count,
                         const Type *const *arguments, const Column *const *constants, size_t argument_count,
                         const Aggregate **out, Error *err) {
    if (!aggregate_exists(name)) {
        Suggestion suggestion = {.wanted = name};
        aggregate_suggest(arena, &suggestion);
        error_set(err, ERR_UNKNOWN_AGGREGATE_FUNCTION, "no aggregate function named %s", excerpt(str_from(name)).text);
        return WITH_SUGGESTION(err, &suggestion);
    }
    TRY(check_count(name, "argument", argument_count, 0, AGGREGATE_ARGUMENTS_MAX, err));
    Literal *own_parameters = arena_copy(arena, parameters, parameter_count * sizeof *parameters);
    for (size_t i = 0; i < parameter_count; i++) own_parameters[i].text.data = arena_text(arena, parameters[i].text);
    const Type **types = ARENA_ARRAY(arena, const Type *, argument_count);
    for (size_t i = 0; i < argument_count; i++) types[i] = argument_type(arena, arguments[i]);
    Request request = {arena, str_from(name), own_parameters, parameter_count, types, constants, argument_count};
    return request_bind(&request, out, err);
}

bool aggregate_bind(Arena *arena, const char *name, const Literal *parameters, size_t parameter_count,
                    const Type *const *arguments, size_t argument_count, const Aggregate **out, Error *err) {
    return aggregate_bind_call(arena, name, parameters, parameter_count, arguments, NULL, argument_count, out, err);
}

bool aggregate_is_simple(const char *name) {
    Str stem = str_from(name);
    const AggregateDef *def = aggregate_find(stem);
    if (def) return def->flags & AGGREGATE_SIMPLE;
    return !strcmp(name, "groupArrayArray") || !strcmp(name, "groupUniqArrayArray");
}
