/* Functions about types, the server and chance. */
#include "engine/functions/logic.h"

#include <glib.h>

#define CLICKHOUSE_VERSION "26.7.2.1" /* Clients choose their SQL by it. */
enum { CLICKHOUSE_REVISION = 54513 }; /* And by this, how they read the format Native. */

static bool bind_type_name(const Planning *planning, Call *call, Error *err) {
    call_use_text(planning, call, type_name_on_lines(planning->arena, call->arg_types[0]));
    return true;
}

static bool bind_fixed_text(const Planning *planning, Call *call, Error *err) {
    call_use_text(planning, call, (const char *)call->def->variant);
    return true;
}

static bool bind_database(const Planning *planning, Call *call, Error *err) {
    call_use_text(planning, call, planning->database);
    return true;
}

static bool bind_user(const Planning *planning, Call *call, Error *err) {
    call_use_text(planning, call, planning->settings->user);
    return true;
}

static bool bind_revision(const Planning *planning, Call *call, Error *err) {
    Column *revision = column_new(type_of(TYPE_UINT32));
    column_append_integer(revision, CLICKHOUSE_REVISION);
    call_use_constant(planning, call, revision);
    return true;
}

static bool bind_host_name(const Planning *planning, Call *call, Error *err) {
    call_use_text(planning, call, g_get_host_name());
    return true;
}

static bool bind_ignore(const Planning *planning, Call *call, Error *err) {
    call_use_default(planning, call, type_of(TYPE_UINT8));
    return true;
}

static bool bind_default_of_argument(const Planning *planning, Call *call, Error *err) {
    call_use_default(planning, call, call->arg_types[0]);
    return true;
}

static bool bind_default_of_name(const Planning *planning, Call *call, Error *err) {
    Str name;
    const Type *type;
    TRY(call_constant_string(call, 0, &name, err) && type_parse(name, &type, err));
    call_use_default(planning, call, type);
    return true;
}

static bool run_identity(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *values =
        arg_is_constant(args[0]) ? column_new_constant(args[0].column, 0, rows) : column_retain(args[0].column);
    *out = column_flatten(values);
    return true;
}

static bool bind_identity(const Planning *planning, Call *call, Error *err) {
    call->result = call->arg_types[0];
    call->run = run_identity;
    return true;
}

static bool run_throw_if(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(memory) uint8_t *room = NEW_ARRAY(uint8_t, rows);
    const uint8_t *conditions = condition_bytes(args[0], rows, room);
    for (size_t i = 0; i < rows; i++)
        if (conditions[i])
            return FAIL(err, ERR_FUNCTION_THROW_IF_VALUE_IS_NON_ZERO, "the condition of throwIf holds%s%s",
                        call->arg_count > 1 ? ": " : "",
                        call->arg_count > 1 ? excerpt(arg_string(args[1], i)).text : "");
    *out = column_new_defaults(call->result, rows);
    return true;
}

static bool bind_throw_if(const Planning *planning, Call *call, Error *err) {
    Str message;
    call->result = type_of(TYPE_UINT8);
    call->run = run_throw_if;
    return call_expect_condition(call, 0, err) &&
           (call->arg_count == 1 || call_constant_string(call, 1, &message, err));
}

/* ---- Chance ---- */

/* A counter through SplitMix64's finaliser: no row waits for the one before. Not for secrets. */
static void fill_random(uint64_t *words, size_t count) {
    uint64_t counter = (uint64_t)g_random_int() << 32 | g_random_int();
    for (size_t i = 0; i < count; i++) {
        uint64_t word = counter += UINT64_C(0x9e3779b97f4a7c15);
        word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
        words[i] = word ^ word >> 31;
    }
}

static bool run_random(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = column_new_fixed(call->result, rows);
    uint64_t *words = (*out)->data;
    fill_random(words, (rows * call->result->width + sizeof *words - 1) / sizeof *words);
    if (!type_is_float(call->result)) return true;
    bool has_range = call->def->args_min == 2;
    double least = has_range ? arg_float(args[0], 0) : 0, span = has_range ? arg_float(args[1], 0) - least : 1;
    double *values = (*out)->data;
    for (size_t i = 0; i < rows; i++) values[i] = least + span * ((double)(int64_t)(words[i] >> 11) * 0x1p-53);
    return true;
}

static bool bind_random(const Planning *planning, Call *call, Error *err) {
    call->result = type_of((TypeKind)call->def->variant);
    call->run = run_random;
    for (size_t i = 0; i < call->def->args_min; i++) {
        const Type *type = call->arg_types[i];
        TRY(call_expect(call, i, (type_is_integer(type) || type_is_float(type)) && !type->nullable, "a number", err));
        TRY(call_expect_constant(call, i, err));
    }
    return true;
}

#define OF_ANY_VALUE(function, binder, more_flags) \
    .name = function, .args_min = 1, .args_max = 1, .flags = FUNCTION_SEES_NULLS | (more_flags), .bind = (binder)
/* A last argument only keeps two calls from being taken for one. */
#define RANDOM(function, arity, kind)                               \
    .name = function, .args_min = (arity), .args_max = (arity) + 1, \
    .flags = FUNCTION_ANY_CASE | FUNCTION_PER_ROW | FUNCTION_SEES_NULLS, .bind = bind_random, .variant = (kind)

const FunctionDef miscellaneous_functions[] = {
    {OF_ANY_VALUE("toTypeName", bind_type_name, 0), .doc = "The name of a value's type.",
     .example = {"toTypeName(1 + 1)", "UInt16"}},
    {OF_ANY_VALUE("materialize", bind_identity, FUNCTION_PER_ROW), .doc = "A constant as a full column.",
     .example = {"materialize(7)", "7"}},
    {OF_ANY_VALUE("identity", bind_identity, 0), .doc = "Its argument.", .example = {"identity(7)", "7"}},
    {OF_ANY_VALUE("defaultValueOfArgumentType", bind_default_of_argument, 0), .doc = "The default of a value's type.",
     .example = {"defaultValueOfArgumentType([1])", "[]"}},
    {.name = "defaultValueOfTypeName",
     .args_min = 1,
     .args_max = 1,
     .bind = bind_default_of_name,
     .doc = "The default of a type.",
     .example = {"defaultValueOfTypeName('Date')", "1970-01-01"}},
    {.name = "ignore",
     .args_max = ARGS_ANY,
     .flags = FUNCTION_SEES_NULLS,
     .bind = bind_ignore,
     .doc = "Computes its arguments and gives 0.",
     .example = {"ignore(1, 'a')", "0"}},
    {.name = "throwIf",
     .args_min = 1,
     .args_max = 2,
     .bind = bind_throw_if,
     .doc = "Fails, with a message if one is given, where a condition is true. Else 0.",
     .example = {"throwIf(1 > 2, 'impossible')", "0"}},
    {.name = "version",
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_fixed_text,
     .variant = (intptr_t)CLICKHOUSE_VERSION,
     .doc = "The version of ClickHouse whose SQL riffle follows.",
     .example = {"version()", CLICKHOUSE_VERSION}},
    {.name = "revision",
     .bind = bind_revision,
     .doc = "The protocol revision of that version of ClickHouse.",
     .example = {"revision()", "54513"}},
    {.name = "currentUser",
     .aliases = {"user", "current_user"},
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_user,
     .doc = "The name of the user who runs the statement.",
     .example = {"currentUser()", "default"}},
    {.name = "currentDatabase",
     .aliases = {"database", "schema", "current_database"},
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_database,
     .doc = "The database of names that give none.",
     .example = {"currentDatabase()", "default"}},
    {.name = "hostName",
     .aliases = {"displayName"},
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_host_name,
     .doc = "The machine's name.",
     .example = {"hostName()"}},
    {RANDOM("rand", 0, TYPE_UINT32), .aliases = {"rand32"}, .doc = "A random UInt32.", .example = {"rand()"}},
    {RANDOM("rand64", 0, TYPE_UINT64), .doc = "A random UInt64.", .example = {"rand64()"}},
    {RANDOM("randCanonical", 0, TYPE_FLOAT64), .doc = "A random Float64, at least 0 and below 1.",
     .example = {"floor(randCanonical())", "0"}},
    {RANDOM("randUniform", 2, TYPE_FLOAT64), .doc = "A random Float64 between two constants.",
     .example = {"floor(randUniform(5, 5.5))", "5"}},
    {0},
};
