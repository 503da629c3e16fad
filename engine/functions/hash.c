/* Hash functions, with ClickHouse's values. Those that take any arguments hash each and fold the hashes together from
 * the left. A tuple counts as its fields, and an array as its length and then its elements. */
#include "engine/base/hash.h"
#include "engine/functions/hash_algorithms.h"
#include "engine/functions/strips.h"
#include "engine/functions/text.h"

#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>

typedef enum Algorithm { CITY_64, SIP_64, XX_32, XX_64, XX_3, HALF_MD5 } Algorithm;

static const uint64_t HASH_OF_NOTHING = 0xe28dbde7fe22e41c, HASH_OF_NULL = 0xc58ad2da03d9a871;

typedef union DigestState {
    struct md5_ctx md5;
    struct sha1_ctx sha1;
    struct sha256_ctx sha256;
    struct sha512_ctx sha512;
} DigestState;

static void digest(const struct nettle_hash *hash, Str bytes, size_t out_bytes, void *out) {
    DigestState state;
    hash->init(&state);
    hash->update(&state, bytes.size, (const uint8_t *)bytes.data);
    hash->digest(&state, out_bytes, out);
}

static uint64_t half_md5(Str bytes) {
    uint64_t half;
    digest(&nettle_md5, bytes, sizeof half, &half);
    return __builtin_bswap64(half);
}

static uint64_t hash_with(Algorithm algorithm, Str bytes) {
    switch (algorithm) {
    case CITY_64: return city_hash64(bytes);
    case SIP_64: return sip_hash64(bytes);
    case XX_32: return XXH32(bytes.data, bytes.size, 0);
    case XX_64: return XXH64(bytes.data, bytes.size, 0);
    case XX_3: return XXH3_64bits(bytes.data, bytes.size);
    default: return half_md5(bytes);
    }
}

TEMPLATE uint64_t fold(Algorithm algorithm, uint64_t so_far, uint64_t next) {
    if (algorithm == XX_32) return int_hash32(so_far) ^ next;
    if (algorithm != SIP_64 && algorithm != HALF_MD5) return city_mix(so_far, next);
    const uint64_t both[] = {so_far, next};
    return hash_with(algorithm, (Str){(const char *)both, sizeof both});
}

/* The hashes of some rows, into which columns are folded one by one. */
typedef struct Hashes {
    Algorithm algorithm;
    uint64_t *values;
    size_t rows;
    bool is_started;
} Hashes;

KERNEL void fold_in(Hashes *hashes, const uint64_t *next, size_t mask) {
    uint64_t *restrict values = hashes->values;
    size_t rows = hashes->rows;
    if (!hashes->is_started)
        for (size_t i = 0; i < rows; i++) values[i] = next[i & mask];
    else if (hashes->algorithm == CITY_64)
        for (size_t i = 0; i < rows; i++) values[i] = city_mix(values[i], next[i & mask]);
    else
        for (size_t i = 0; i < rows; i++) values[i] = fold(hashes->algorithm, values[i], next[i & mask]);
    hashes->is_started = true;
}

KERNEL void hash_small_numbers(const char *data, size_t width, size_t rows, uint64_t *restrict out) {
    uint64_t mask = UINT64_MAX >> (64 - 8 * width);
    for (size_t i = 0; i < rows; i++) {
        uint64_t bits;
        memcpy(&bits, data + i * width, sizeof bits);
        out[i] = int_hash64(bits & mask);
    }
}

static void hash_scalars(Algorithm algorithm, const Column *column, size_t rows, uint64_t *out) {
    const Type *type = column->type;
    bool is_scaled = type->kind == TYPE_DECIMAL || type->kind == TYPE_DATETIME64;
    if (algorithm == CITY_64 && type->width && type->width <= sizeof(uint64_t) && !is_scaled) {
        hash_small_numbers(column->data, type->width, rows, out);
        return;
    }
    AddressBytes room;
    for (size_t i = 0; i < rows; i++) out[i] = hash_with(algorithm, value_bytes(column, i, &room));
}

static void hash_column(Hashes *hashes, Arg arg);

static void hash_elements(Hashes *hashes, Arg arg) {
    const Column *elements = arg.column->children[0];
    AUTO(memory) uint64_t *of_elements = NEW_ARRAY(uint64_t, elements->rows);
    hash_column(&(Hashes){hashes->algorithm, of_elements, elements->rows}, (Arg){elements, SIZE_MAX});
    for (size_t row = 0; row < hashes->rows; row++) {
        const uint64_t *bounds = arg.column->offsets + (row & arg.mask);
        for (size_t i = bounds[0]; i < bounds[1]; i++)
            hashes->values[row] = fold(hashes->algorithm, hashes->values[row], of_elements[i]);
    }
}

static void hash_column(Hashes *hashes, Arg arg) {
    const Column *column = arg.column;
    const Type *type = column->type;
    if (type->layout == LAYOUT_TUPLE) {
        for (size_t i = 0; i < type->child_count; i++) hash_column(hashes, (Arg){column->children[i], arg.mask});
        if (!hashes->is_started) fold_in(hashes, &HASH_OF_NOTHING, 0);
        return;
    }
    size_t rows = arg_is_constant(arg) ? 1 : hashes->rows;
    AUTO(memory) uint64_t *own = NEW_ARRAY(uint64_t, rows);
    if (type->layout != LAYOUT_ARRAY) hash_scalars(hashes->algorithm, column, rows, own);
    for (size_t i = 0; type->layout == LAYOUT_ARRAY && i < rows; i++)
        own[i] =
            hashes->algorithm == XX_32 ? int_hash32(column_length(column, i)) : int_hash64(column_length(column, i));
    for (size_t i = 0; column->nulls && i < rows; i++)
        if (column->nulls[i]) own[i] = hashes->algorithm == XX_32 ? (uint32_t)HASH_OF_NULL : HASH_OF_NULL;
    fold_in(hashes, own, arg.mask);
    if (type->layout == LAYOUT_ARRAY) hash_elements(hashes, arg);
}

static bool bind_hash(const Planning *planning, Call *call, Error *err) {
    for (size_t i = 0; i < call->arg_count; i++) {
        const Type *type = call->arg_types[i];
        TRY(call_expect(call, i, !type_holds_states(type) && type->kind != TYPE_JSON, "an ordinary value", err));
    }
    call->result = type_of(call->def->variant == XX_32 ? TYPE_UINT32 : TYPE_UINT64);
    return true;
}

static bool run_hash(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(memory) uint64_t *values = NEW_ARRAY(uint64_t, rows);
    Hashes hashes = {(Algorithm)call->def->variant, values, rows};
    for (size_t i = 0; i < call->arg_count; i++) hash_column(&hashes, args[i]);
    if (!hashes.is_started) fold_in(&hashes, &HASH_OF_NOTHING, 0);
    *out = column_new_fixed(call->result, rows);
    column_narrow_integers(*out, 0, rows, values);
    return true;
}

/* ---- Of one integer ---- */

STRIP_KERNEL1(hash_integers32, uint64_t, uint64_t, int_hash32(a))
STRIP_KERNEL1(hash_integers64, uint64_t, uint64_t, int_hash64(a))

static bool bind_int_hash(const Planning *planning, Call *call, Error *err) {
    const Type *type = call->arg_types[0];
    bool is_whole = type_is_integer(type) || type_is_date(type) || type->kind == TYPE_DATETIME ||
                    type->kind == TYPE_ENUM || type->kind == TYPE_IPV4;
    call->result = type_of((TypeKind)call->def->variant);
    call_use_strips(planning, call, LANE_INTEGER,
                    call->def->variant == TYPE_UINT32 ? hash_integers32 : hash_integers64);
    return call_expect(call, 0, is_whole, "an integer", err);
}

/* ---- Digests ---- */

static const struct nettle_hash *hash_of(intptr_t variant) { return (const struct nettle_hash *)variant; }

static bool bind_digest(const Planning *planning, Call *call, Error *err) {
    call->result = type_fixed_string(hash_of(call->def->variant)->digest_size);
    return call_expect(call, 0, type_is_text(call->arg_types[0]) || call->arg_types[0]->kind == TYPE_IPV6, "a string",
                       err);
}

ROW_KERNEL(run_digest) {
    const struct nettle_hash *hash = hash_of(row_variant(row));
    AddressBytes room;
    Str bytes = value_bytes(row.args[0].column, row.index & row.args[0].mask, &room);
    digest(hash, bytes, hash->digest_size, column_begin_string(out, hash->digest_size));
    return yield_written(out, hash->digest_size);
}

#define HASH(function, algorithm) \
    .name = function, .args_max = ARGS_ANY, .bind = bind_hash, .run = run_hash, .variant = algorithm
#define INT_HASH(function, result) \
    .name = function, .args_min = 1, .args_max = 1, .bind = bind_int_hash, .variant = result
#define DIGEST(function, hash)                                                                       \
    .name = function, .args_min = 1, .args_max = 1, .flags = FUNCTION_ANY_CASE, .bind = bind_digest, \
    .run = run_digest, .variant = (intptr_t)&(hash)

const FunctionDef hash_functions[] = {
    {HASH("cityHash64", CITY_64), .doc = "CityHash 1.0.2 of any arguments.",
     .example = {"cityHash64('riffle')", "15248602101494438746"}},
    {HASH("sipHash64", SIP_64), .doc = "SipHash-2-4 of any arguments.",
     .example = {"sipHash64('riffle')", "8981365423834548086"}},
    {HASH("xxHash32", XX_32), .doc = "XXH32 of any arguments.", .example = {"xxHash32('riffle')", "1042441819"}},
    {HASH("xxHash64", XX_64), .doc = "XXH64 of any arguments.",
     .example = {"xxHash64('riffle')", "11263937380991797230"}},
    {HASH("xxh3", XX_3), .doc = "The 64-bit XXH3 of any arguments.",
     .example = {"xxh3('riffle')", "2386583180764163246"}},
    {HASH("halfMD5", HALF_MD5), .doc = "The first 8 bytes of the MD5 of any arguments, as a number.",
     .example = {"halfMD5('riffle')", "11313343913574366839"}},
    {INT_HASH("intHash32", TYPE_UINT32), .doc = "A 32-bit hash of an integer.",
     .example = {"intHash32(1)", "1343103100"}},
    {INT_HASH("intHash64", TYPE_UINT64), .doc = "A 64-bit hash of an integer.",
     .example = {"intHash64(1)", "10577349846663553072"}},
    {DIGEST("MD5", nettle_md5), .doc = "The MD5 digest of a string, as 16 bytes.",
     .example = {"hex(left(MD5('riffle'), 4))", "9D011259"}},
    {DIGEST("SHA1", nettle_sha1), .doc = "The SHA-1 digest of a string, as 20 bytes.",
     .example = {"hex(left(SHA1('riffle'), 4))", "2E34299E"}},
    {DIGEST("SHA256", nettle_sha256), .doc = "The SHA-256 digest of a string, as 32 bytes.",
     .example = {"hex(left(SHA256('riffle'), 4))", "9716BCBF"}},
    {DIGEST("SHA384", nettle_sha384), .doc = "The SHA-384 digest of a string, as 48 bytes.",
     .example = {"hex(left(SHA384('riffle'), 4))", "F65039DA"}},
    {DIGEST("SHA512", nettle_sha512), .doc = "The SHA-512 digest of a string, as 64 bytes.",
     .example = {"hex(left(SHA512('riffle'), 4))", "FD5B78FC"}},
    {0},
};
