/* AggregateFunction types, each of which owns a bound aggregate. */
#include "engine/aggregates/aggregate.h"
#include "engine/base/lock.h"
#include "engine/types/intern.h"
#include "engine/types/print.h"

static struct {
    Mutex mutex;
    VEC(Arena *) arenas; /* Those that interned types point into. */
} kept = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void write_name(Buffer *name, const char *function, const Literal *parameters, size_t parameter_count,
                       const Type *const *arguments, size_t argument_count) {
    buffer_printf(name, "AggregateFunction(%s", function);
    for (size_t i = 0; i < parameter_count; i++) {
        buffer_append_text(name, i ? ", " : "(");
        print_literal(name, &parameters[i]);
    }
    if (parameter_count) buffer_append_char(name, ')');
    for (size_t i = 0; i < argument_count; i++) buffer_printf(name, ", %s", arguments[i]->name);
    buffer_append_char(name, ')');
}

bool type_state(const char *function, const Literal *parameters, size_t parameter_count, const Type *const *arguments,
                size_t argument_count, const Type **out, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    Literal *own_parameters = ARENA_ARRAY(arena, Literal, parameter_count);
    for (size_t i = 0; i < parameter_count; i++) {
        own_parameters[i] = parameters[i];
        own_parameters[i].text.data = parameters[i].text.size ? arena_text(arena, parameters[i].text) : "";
    }
    const Type **own_arguments = ARENA_ARRAY(arena, const Type *, argument_count);
    for (size_t i = 0; i < argument_count; i++)
        own_arguments[i] = type_with_nullable(arguments[i]->plain, arguments[i]->nullable);

    Type draft = {.kind = TYPE_STATE, .layout = LAYOUT_STATE};
    TRY(aggregate_bind(arena, arena_text(arena, str_from(function)), own_parameters, parameter_count, own_arguments,
                       argument_count, &draft.aggregate, err));
    draft.width = (uint32_t)draft.aggregate->state_bytes;
    AUTO(buffer) Buffer name = {0};
    write_name(&name, draft.aggregate->name, own_parameters, parameter_count, own_arguments, argument_count);
    *out = type_intern(&draft, &name);
    if ((*out)->aggregate == draft.aggregate) {
        LOCK(&kept.mutex);
        VEC_PUSH(&kept.arenas, TAKE(arena));
    }
    return true;
}
