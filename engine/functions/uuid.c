/* Making UUIDs, and taking them apart. */
#include "engine/base/lock.h"
#include "engine/functions/text.h"
#include "engine/functions/time_series.h"
#include "engine/types/print.h"

#include <errno.h>
#include <sys/random.h>

/* A UUID as it lies in a column. Each half is a number whose highest digit is written first. */
typedef struct Halves {
    uint64_t first, second;
} Halves;

enum { VERSION_SHIFT = 12, TIME_SHIFT = 16, COUNTER_BITS = 42, COUNTER_LOW_BITS = 30 };

static void fill_from_system(void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t got = getrandom((char *)data + done, bytes - done, 0);
        ASSERT(got > 0 || errno == EINTR);
        done += (size_t)MAX(got, 0);
    }
}

/* Milliseconds above a counter, which starts each millisecond at random in its lower half and may carry. Every UUID of
 * version 7 that this process makes is therefore greater than the one before. */
static UInt128 take_ticks(int64_t now_ns, uint64_t random, size_t count) {
    static Mutex mutex = PTHREAD_MUTEX_INITIALIZER;
    static UInt128 next;
    UInt128 now = (UInt128)(now_ns / NS_PER_MS) << COUNTER_BITS;
    LOCK(&mutex);
    if (next < now) next = now | random >> (64 - COUNTER_BITS + 1);
    next += count;
    return next - count;
}

static bool run_generate(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = column_new_fixed(call->result, rows);
    Halves *uuids = (*out)->data;
    fill_from_system(uuids, rows * sizeof *uuids);
    uint64_t version = (uint64_t)call->def->variant;
    UInt128 tick = version == 7 && rows ? take_ticks(exec->now_ns, uuids->first, rows) : 0;
    for (Halves *uuid = uuids; uuid < uuids + rows; uuid++, tick++) {
        if (version == 7) {
            uuid->first =
                (uint64_t)(tick >> COUNTER_BITS) << TIME_SHIFT | ((uint64_t)(tick >> COUNTER_LOW_BITS) & 0xfff);
            uuid->second = (uint64_t)tick << 32 | (uuid->second & UINT32_MAX);
        }
        uuid->first = (uuid->first & ~(UINT64_C(0xf) << VERSION_SHIFT)) | version << VERSION_SHIFT;
        uuid->second = (uuid->second & UINT64_MAX >> 2) | UINT64_C(1) << 63; /* The variant of RFC 9562. */
    }
    return true;
}

SIGNATURE(bind_generate, "*", type_of(TYPE_UUID))

static bool bind_to_bytes(const Planning *planning, Call *call, Error *err) {
    call->result = type_fixed_string(sizeof(Halves));
    return call_expect(call, 0, call->arg_types[0]->kind == TYPE_UUID, "a UUID", err);
}

static bool bind_text_to_bytes(const Planning *planning, Call *call, Error *err) {
    TRY(call_signature(call, "s", type_fixed_string(sizeof(Halves)), err));
    call->arg_types[0] = type_of(TYPE_UUID);
    return true;
}

ROW_KERNEL(run_to_bytes) {
    AddressBytes room;
    return yield_text(
        out, uuid_bytes((UInt128)column_wide_integer(row.args[0].column, row.index & row.args[0].mask), &room));
}

static bool bind_bytes_to_text(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_STRING);
    return call_expect(call, 0, call->arg_types[0] == type_fixed_string(sizeof(Halves)), "a FixedString(16)", err);
}

ROW_KERNEL(run_bytes_to_text) {
    UInt128 ordered;
    memcpy(&ordered, row_string(row, 0).data, sizeof ordered);
    UInt128 number = swap_bytes128(ordered);
    char *to = column_begin_string(out, SPELL_MAX_BYTES);
    return yield_written(out, (size_t)(spell_uuid(to, number << 64 | number >> 64) - to));
}

static bool bind_time(const Planning *planning, Call *call, Error *err) {
    const TimeZone *zone = NULL;
    TRY(call_optional_zone(call, 1, &zone, err));
    call->result = type_datetime64(3, zone);
    return call_expect(call, 0, call->arg_types[0]->kind == TYPE_UUID, "a UUID", err);
}

ROW_KERNEL(run_time) {
    const Halves *uuid = column_slot(row.args[0].column, row.index & row.args[0].mask);
    return yield_integer(out, (uuid->first >> VERSION_SHIFT & 0xf) == 7 ? uuid->first >> TIME_SHIFT : 0);
}

/* An argument only keeps two calls from being taken for one. */
#define GENERATOR(function, version)                                                                         \
    .name = function, .args_max = 1, .flags = FUNCTION_PER_ROW | FUNCTION_SEES_NULLS, .bind = bind_generate, \
    .run = run_generate, .variant = version
#define OF_UUID(function, most_args, binder, kernel) \
    .name = function, .args_min = 1, .args_max = most_args, .bind = binder, .run = kernel

const FunctionDef uuid_functions[] = {
    {GENERATOR("generateUUIDv4", 4), .doc = "A random UUID.",
     .example = {"substring(toString(generateUUIDv4()), 15, 1)", "4"}},
    {GENERATOR("generateUUIDv7", 7), .doc = "A UUID that begins with the time, so that its text rises.",
     .example = {"substring(toString(generateUUIDv7()), 15, 1)", "7"}},
    {OF_UUID("UUIDToNum", 1, bind_to_bytes, run_to_bytes), .doc = "A UUID's 16 bytes.",
     .example = {"UUIDToNum(toUUID('61626364-6566-6768-696a-6b6c6d6e6f70'))", "abcdefghijklmnop"}},
    {OF_UUID("UUIDStringToNum", 1, bind_text_to_bytes, run_to_bytes), .doc = "The 16 bytes of a UUID's text.",
     .example = {"UUIDStringToNum('61626364-6566-6768-696a-6b6c6d6e6f70')", "abcdefghijklmnop"}},
    {OF_UUID("UUIDNumToString", 1, bind_bytes_to_text, run_bytes_to_text), .doc = "The text of a UUID's 16 bytes.",
     .example = {"UUIDNumToString(toFixedString('abcdefghijklmnop', 16))", "61626364-6566-6768-696a-6b6c6d6e6f70"}},
    {OF_UUID("UUIDv7ToDateTime", 2, bind_time, run_time), .doc = "The time in a UUID of version 7.",
     .example = {"UUIDv7ToDateTime(toUUID('01900000-0000-7000-8000-000000000000'), 'UTC')", "2024-06-10 02:35:18.400"}},
    {0},
};
