#include "engine/functions/function.h"

#include <glib.h>
#include <inttypes.h>

#define FAMILY(name) extern const FunctionDef name##_functions[];
#include "engine/functions/families.def"
#undef FAMILY

static const FunctionDef *const families[] = {
#define FAMILY(name) name##_functions,
#include "engine/functions/families.def"
#undef FAMILY
    NULL};

static const char *const family_names[] = {
#define FAMILY(name) #name,
#include "engine/functions/families.def"
#undef FAMILY
};

static struct {
    GPtrArray *all;
    GHashTable *by_name, *by_lower_name;
} registry;

static void register_name(const char *name, const FunctionDef *def) {
    bool is_new = g_hash_table_insert(registry.by_name, (void *)name, (void *)def);
    ASSERT(is_new);
    if (def->flags & FUNCTION_ANY_CASE)
        g_hash_table_insert(registry.by_lower_name, g_ascii_strdown(name, -1), (void *)def);
}

static void *fill_registry(void *unused) {
    registry.all = g_ptr_array_new();
    registry.by_name = g_hash_table_new(g_str_hash, g_str_equal);
    registry.by_lower_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const FunctionDef *const *family = families; *family; family++) {
        for (const FunctionDef *def = *family; def->name; def++) {
            g_ptr_array_add(registry.all, (void *)def);
            register_name(def->name, def);
            for (size_t i = 0; i < COUNT_OF(def->aliases) && def->aliases[i]; i++) register_name(def->aliases[i], def);
        }
    }
    return unused;
}

const FunctionDef *function_at(size_t index) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, fill_registry, NULL);
    return index < registry.all->len ? registry.all->pdata[index] : NULL;
}

const char *function_family(const FunctionDef *wanted) {
    for (size_t i = 0; families[i]; i++)
        for (const FunctionDef *def = families[i]; def->name; def++)
            if (def == wanted) return family_names[i];
    UNREACHABLE();
}

bool function_find(const char *name, const FunctionDef **out, Error *err) {
    if (function_at(0) && (*out = g_hash_table_lookup(registry.by_name, name))) return true;
    g_autofree char *lower_name = g_ascii_strdown(name, -1);
    if ((*out = g_hash_table_lookup(registry.by_lower_name, lower_name))) return true;
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; function_at(i); i++) suggestion_offer(&suggestion, function_at(i)->name);
    error_set(err, ERR_UNKNOWN_FUNCTION, "no function named %s", excerpt(str_from(name)).text);
    return WITH_SUGGESTION(err, &suggestion);
}

bool call_expect(const Call *call, size_t arg, bool is_right, const char *expected, Error *err) {
    return is_right || FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "argument %zu of %s must be %s, not %s", arg + 1,
                            call->def->name, expected, call->arg_types[arg]->name);
}

bool call_expect_constant(const Call *call, size_t arg, Error *err) {
    return call->constants[arg] ||
           FAIL(err, ERR_ILLEGAL_COLUMN, "argument %zu of %s must be a constant", arg + 1, call->def->name);
}

bool call_constant_string(const Call *call, size_t arg, Str *out, Error *err) {
    TRY(call_expect(call, arg, type_is_text(call->arg_types[arg]), "a string", err));
    TRY(call_expect_constant(call, arg, err));
    *out = column_string(call->constants[arg], 0);
    return true;
}

bool call_constant_integer(const Call *call, size_t arg, int64_t min, int64_t max, int64_t *out, Error *err) {
    TRY(call_expect(call, arg, type_is_integer(call->arg_types[arg]), "an integer", err));
    TRY(call_expect_constant(call, arg, err));
    Int128 value = column_wide_integer(call->constants[arg], 0);
    if (value < min || value > max)
        return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "argument %zu of %s must be between %" PRId64 " and %" PRId64,
                    arg + 1, call->def->name, min, max);
    *out = (int64_t)value;
    return true;
}

bool call_keeps_low_cardinality(const Call *call) {
    size_t coded = 0, varying = 0;
    for (size_t i = 0; i < call->arg_count; i++) {
        bool is_coded = call->arg_types[i]->low_cardinality;
        if (!call->constants[i] && (!is_coded || varying++)) return false;
        coded += is_coded;
    }
    return coded;
}

static bool run_constant(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = column_new_constant(call->data, 0, rows);
    return true;
}

void call_use_constant(const Planning *planning, Call *call, Column *value) {
    call->result = value->type;
    call->run = run_constant;
    call->data = column_give_to_arena(value, planning->arena);
}

void call_use_text(const Planning *planning, Call *call, const char *text) {
    call_use_constant(planning, call, column_from_literal(&(Literal){.kind = LITERAL_STRING, .text = str_from(text)}));
}

void call_use_default(const Planning *planning, Call *call, const Type *type) {
    Column *value = column_new(type);
    column_append_defaults(value, 1);
    call_use_constant(planning, call, value);
}
