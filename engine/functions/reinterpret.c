/* The bytes of a value, read as another type. */
#include "engine/functions/function.h"

static bool has_plain_bytes(const Type *type) {
    return type_is_number(type) || type_is_time(type) || type_is_text(type) || type->kind == TYPE_UUID ||
           type->kind == TYPE_IPV4 || type->kind == TYPE_ENUM;
}

static bool run_reinterpret(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                            Error *err) {
    const Column *in = args[0].column;
    const Type *to = call->result;
    TRY(memory_admit(rows, to->length, err));
    *out = column_new_reserved(to, rows);
    for (size_t row = 0; row < rows; row++) {
        Str bytes = in->offsets ? column_string(in, row) : (Str){column_slot(in, row), in->type->width};
        if (to->kind == TYPE_STRING) {
            while (!in->offsets && bytes.size && !bytes.data[bytes.size - 1]) bytes.size--;
            column_append_string(*out, bytes);
            continue;
        }
        size_t size = to->width ? to->width : to->length;
        void *room = to->width ? column_append_slot(*out) : column_begin_string(*out, size);
        memcpy(memset(room, 0, size), bytes.data, MIN(size, bytes.size));
        if (!to->width) column_end_string(*out, size);
    }
    return true;
}

static bool bind_reinterpret(const Planning *planning, Call *call, Error *err) {
    const Type *from = call->arg_types[0];
    TRY(call_expect(call, 0, has_plain_bytes(from), "a number, a time, a UUID or a string", err));
    if (call->arg_count == 2) {
        Str name;
        TRY(call_constant_string(call, 1, &name, err) && type_parse(name, &call->result, err));
        bool is_possible =
            call->result == call->result->plain && has_plain_bytes(call->result) && call->result->kind != TYPE_ENUM;
        return call_expect(call, 1, is_possible, "the name of a number, time, UUID or string type", err);
    }
    if (call->def->variant != TYPE_FIXED_STRING) {
        call->result = type_of((TypeKind)call->def->variant);
        return true;
    }
    TRY(call_expect(call, 0, from->kind != TYPE_STRING, "of a fixed size", err));
    call->result = type_fixed_string(from->width ? from->width : from->length);
    return true;
}

/* clang-format off */
#define REINTERPRET_AS(type, kind, argument, result)                                                                  \
    {.name = "reinterpretAs" type, .args_min = 1, .args_max = 1, .bind = bind_reinterpret, .run = run_reinterpret,    \
     .variant = (kind), .doc = "Reads a value's little-endian bytes as " type ".",                                    \
     .example = {"reinterpretAs" type "(" argument ")", result}}

const FunctionDef reinterpret_functions[] = {
    {.name = "reinterpret", .args_min = 2, .args_max = 2, .bind = bind_reinterpret, .run = run_reinterpret,
     .doc = "Reads a value's little-endian bytes as the named type.", .example = {"reinterpret(-1, 'UInt8')", "255"}},
    REINTERPRET_AS("UInt8", TYPE_UINT8, "'ab'", "97"),
    REINTERPRET_AS("UInt16", TYPE_UINT16, "'ab'", "25185"),
    REINTERPRET_AS("UInt32", TYPE_UINT32, "'ab'", "25185"),
    REINTERPRET_AS("UInt64", TYPE_UINT64, "'ab'", "25185"),
    REINTERPRET_AS("Int8", TYPE_INT8, "255", "-1"),
    REINTERPRET_AS("Int16", TYPE_INT16, "65535", "-1"),
    REINTERPRET_AS("Int32", TYPE_INT32, "'ab'", "25185"),
    REINTERPRET_AS("Int64", TYPE_INT64, "'ab'", "25185"),
    REINTERPRET_AS("Float32", TYPE_FLOAT32, "0x3f800000", "1"),
    REINTERPRET_AS("Float64", TYPE_FLOAT64, "0x4000000000000000", "2"),
    REINTERPRET_AS("Date", TYPE_DATE, "'a'", "1970-04-08"),
    REINTERPRET_AS("DateTime", TYPE_DATETIME, "'a'", "1970-01-01 00:01:37"),
    REINTERPRET_AS("UUID", TYPE_UUID, "'a'", "00000000-0000-0061-0000-000000000000"),
    REINTERPRET_AS("String", TYPE_STRING, "25185", "ab"),
    REINTERPRET_AS("FixedString", TYPE_FIXED_STRING, "25185", "ab"),
    {0},
};
/* clang-format on */
