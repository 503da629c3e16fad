/* IP addresses as numbers, bytes and text. */
#include "engine/functions/text.h"
#include "engine/types/print.h"

#include <arpa/inet.h>

enum { IPV4_BITS = 32, IPV6_BITS = 128, IPV6_BYTES = 16 };

typedef struct Address {
    UInt128 value;
    unsigned bits; /* 0 if it could not be read. */
} Address;

static Address read_address(Str text) {
    char terminated[INET6_ADDRSTRLEN] = {0};
    if (!text.size || text.size >= sizeof terminated) return (Address){0};
    memcpy(terminated, text.data, text.size);
    UInt128 bytes = 0;
    if (inet_pton(AF_INET, terminated, &bytes) == 1) return (Address){ntohl((uint32_t)bytes), IPV4_BITS};
    return inet_pton(AF_INET6, terminated, &bytes) == 1 ? (Address){swap_bytes128(bytes), IPV6_BITS} : (Address){0};
}

/* An argument that is an address or its text. */
static Address row_address(Row row, size_t arg) {
    const Column *column = row.args[arg].column;
    if (!column->type->width) return read_address(row_string(row, arg));
    return (Address){(UInt128)column_wide_integer(column, row.index & row.args[arg].mask),
                     column->type->kind == TYPE_IPV6 ? IPV6_BITS : IPV4_BITS};
}

static UInt128 as_ipv6(Address address) {
    return address.bits == IPV4_BITS ? address.value | (UInt128)0xffff << IPV4_BITS : address.value;
}

static UInt128 host_mask(Address address, uint64_t prefix) {
    return prefix >= address.bits ? 0 : ~(UInt128)0 >> (IPV6_BITS - address.bits + prefix);
}

/* Into a column of either address type, of UInt32, or of FixedString(16). */
static bool yield_address(Column *out, UInt128 value) {
    if (!out->type->width) return yield_text(out, (Str){(const char *)&(UInt128){swap_bytes128(value)}, IPV6_BYTES});
    memcpy(column_append_slot(out), &value, out->type->width);
    return true;
}

static bool is_ipv4_number(const Type *type) {
    return type->kind == TYPE_IPV4 ||
           (type_is_integer(type) && type->layout == LAYOUT_UNSIGNED && type->width <= sizeof(uint32_t));
}

/* ---- To text ---- */

static bool bind_ipv4_text(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_STRING);
    return call_expect(call, 0, is_ipv4_number(call->arg_types[0]), "an IPv4 or a UInt32", err);
}

ROW_KERNEL(run_ipv4_text) {
    char *to = column_begin_string(out, SPELL_MAX_BYTES), *end = spell_ipv4(to, (uint32_t)row_integer(row, 0));
    if (row_variant(row)) end = stpcpy(memrchr(to, '.', (size_t)(end - to)), ".xxx");
    return yield_written(out, (size_t)(end - to));
}

static bool bind_ipv6_text(const Planning *planning, Call *call, Error *err) {
    const Type *type = call->arg_types[0];
    call->result = type_of(TYPE_STRING);
    return call_expect(call, 0, type->kind == TYPE_IPV6 || type == type_fixed_string(IPV6_BYTES),
                       "an IPv6 or a FixedString(16)", err);
}

ROW_KERNEL(run_ipv6_text) {
    AddressBytes room;
    UInt128 bytes;
    memcpy(&bytes, value_bytes(row.args[0].column, row.index & row.args[0].mask, &room).data, sizeof bytes);
    char *to = column_begin_string(out, SPELL_MAX_BYTES);
    return yield_written(out, (size_t)(spell_ipv6(to, swap_bytes128(bytes)) - to));
}

/* ---- From text ---- */

enum { WANTS_IPV6 = 1, OR_DEFAULT = 2, OR_NULL = 4 };

static bool bind_number(const Planning *planning, Call *call, Error *err) {
    const Type *number = call->def->variant & WANTS_IPV6 ? type_fixed_string(IPV6_BYTES) : type_of(TYPE_UINT32);
    return call_signature(call, "s", type_with_nullable(number, call->def->variant & OR_NULL), err);
}

ROW_KERNEL(run_number) {
    Address address = row_address(row, 0);
    bool wants_ipv6 = row_variant(row) & WANTS_IPV6;
    if (address.bits && (wants_ipv6 || address.bits == IPV4_BITS)) return yield_address(out, as_ipv6(address));
    if (!(row_variant(row) & (OR_DEFAULT | OR_NULL))) {
        error_set(err, wants_ipv6 ? ERR_CANNOT_PARSE_IPV6 : ERR_CANNOT_PARSE_IPV4, "%s is not an IPv%d address",
                  excerpt(row_string(row, 0)).text, wants_ipv6 ? 6 : 4);
        return WITH_HINT(err, "%sOrNull gives NULL instead", row.call->def->name);
    }
    column_append_defaults(out, 1);
    return true;
}

ROW_KERNEL(run_is_address) { return yield_integer(out, row_address(row, 0).bits == row_variant(row)); }

static bool bind_mapped(const Planning *planning, Call *call, Error *err) {
    call->result = call->arg_types[0]->kind == TYPE_IPV4 ? type_of(TYPE_IPV6) : type_fixed_string(IPV6_BYTES);
    return call_expect(call, 0, is_ipv4_number(call->arg_types[0]), "an IPv4 or a UInt32", err);
}

ROW_KERNEL(run_mapped) { return yield_address(out, as_ipv6(row_address(row, 0))); }

/* ---- Networks ---- */

static bool bind_in_range(const Planning *planning, Call *call, Error *err) {
    TypeKind kind = call->arg_types[0]->kind;
    return call_signature(call, kind == TYPE_IPV4 || kind == TYPE_IPV6 ? "*s" : "s", type_of(TYPE_UINT8), err);
}

typedef struct Network {
    Address address;
    UInt128 hosts;
} Network;

static bool read_network(Str text, Network *network, Error *err) {
    size_t slash = MIN(text_find(text, STR("/"), 0), text.size), end = slash + 1, prefix = 0;
    for (; end < text.size && ascii_is_digit(text.data[end]) && prefix <= IPV6_BITS; end++)
        prefix = prefix * 10 + (size_t)(text.data[end] - '0');
    Address address = read_address(str_slice(text, 0, slash));
    if (!address.bits || end != text.size || end == slash + 1 || prefix > address.bits)
        return FAIL(err, ERR_CANNOT_PARSE_TEXT, "%s is not a network such as 192.0.2.0/24", excerpt(text).text);
    *network = (Network){address, host_mask(address, prefix)};
    return true;
}

static bool append_in_range(Row row, Column *out, Error *err) {
    Network *network = row.scratch;
    if (!row.index || !arg_is_constant(row.args[1])) TRY(read_network(row_string(row, 1), network, err));
    Address address = row_address(row, 0);
    if (!address.bits)
        return FAIL(err, ERR_CANNOT_PARSE_TEXT, "%s is not an IP address", excerpt(row_string(row, 0)).text);
    return yield_integer(out, address.bits == network->address.bits &&
                                  !((address.value ^ network->address.value) & ~network->hosts));
}

static bool run_in_range(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    return run_rows(append_in_range, (Row){call, args, .scratch = &(Network){.hosts = 0}}, rows, out, err);
}

static bool bind_bounds(const Planning *planning, Call *call, Error *err) {
    const Type *address = type_of((TypeKind)call->def->variant), *given = call->arg_types[0];
    TRY(call_expect(call, 0, given == address || (address->kind == TYPE_IPV4 && is_ipv4_number(given)), address->name,
                    err));
    return call_signature(call, "*i", type_tuple((const Type *[]){address, address}, NULL, 2), err);
}

ROW_KERNEL(run_bounds) {
    Address address = row_address(row, 0);
    UInt128 hosts = host_mask(address, (uint64_t)row_integer(row, 1));
    yield_address(out->children[0], address.value & ~hosts);
    yield_address(out->children[1], address.value | hosts);
    return yield_nested(out);
}

#define ADDRESS(function, arity, binder, kernel, how) \
    .name = function, .args_min = arity, .args_max = arity, .bind = binder, .run = kernel, .variant = (how)
#define NUMBER(function, how) ADDRESS(function, 1, bind_number, run_number, how)

const FunctionDef address_functions[] = {
    {ADDRESS("IPv4NumToString", 1, bind_ipv4_text, run_ipv4_text, false), .aliases = {"INET_NTOA"},
     .doc = "A number as an IPv4 address.", .example = {"IPv4NumToString(3221225985)", "192.0.2.1"}},
    {ADDRESS("IPv4NumToStringClassC", 1, bind_ipv4_text, run_ipv4_text, true),
     .doc = "IPv4NumToString with xxx for the last byte.",
     .example = {"IPv4NumToStringClassC(3221225985)", "192.0.2.xxx"}},
    {ADDRESS("IPv6NumToString", 1, bind_ipv6_text, run_ipv6_text, 0), .aliases = {"INET6_NTOA"},
     .doc = "16 bytes as an IPv6 address.",
     .example = {"IPv6NumToString(IPv6StringToNum('2001:db8:0::1'))", "2001:db8::1"}},
    {NUMBER("IPv4StringToNum", 0), .aliases = {"INET_ATON"}, .doc = "The number of an IPv4 address.",
     .example = {"IPv4StringToNum('192.0.2.1')", "3221225985"}},
    {NUMBER("IPv4StringToNumOrDefault", OR_DEFAULT), .doc = "IPv4StringToNum, or 0.",
     .example = {"IPv4StringToNumOrDefault('n/a')", "0"}},
    {NUMBER("IPv4StringToNumOrNull", OR_NULL), .doc = "IPv4StringToNum, or NULL.",
     .example = {"IPv4StringToNumOrNull('n/a')", "\\N"}},
    {NUMBER("IPv6StringToNum", WANTS_IPV6), .aliases = {"INET6_ATON"},
     .doc = "The 16 bytes of an IPv6 address, or of a mapped IPv4 one.",
     .example = {"hex(IPv6StringToNum('2001:db8::1'))", "20010DB8000000000000000000000001"}},
    {NUMBER("IPv6StringToNumOrDefault", WANTS_IPV6 | OR_DEFAULT), .doc = "IPv6StringToNum, or zeros.",
     .example = {"empty(IPv6StringToNumOrDefault('n/a'))", "1"}},
    {NUMBER("IPv6StringToNumOrNull", WANTS_IPV6 | OR_NULL), .doc = "IPv6StringToNum, or NULL.",
     .example = {"IPv6StringToNumOrNull('n/a')", "\\N"}},
    {ADDRESS("isIPv4String", 1, bind_text_to_condition, run_is_address, IPV4_BITS),
     .doc = "Whether a string is an IPv4 address.", .example = {"isIPv4String('192.0.2.1')", "1"}},
    {ADDRESS("isIPv6String", 1, bind_text_to_condition, run_is_address, IPV6_BITS),
     .doc = "Whether a string is an IPv6 address.", .example = {"isIPv6String('192.0.2.1')", "0"}},
    {ADDRESS("IPv4ToIPv6", 1, bind_mapped, run_mapped, 0), .doc = "An IPv4 address mapped into IPv6.",
     .example = {"IPv4ToIPv6(toIPv4('192.0.2.1'))", "::ffff:192.0.2.1"}},
    {ADDRESS("isIPAddressInRange", 2, bind_in_range, run_in_range, 0),
     .doc = "Whether an address lies in a network, given in CIDR notation.",
     .example = {"isIPAddressInRange('192.0.2.1', '192.0.2.0/24')", "1"}},
    {ADDRESS("IPv4CIDRToRange", 2, bind_bounds, run_bounds, TYPE_IPV4),
     .doc = "The first and last addresses of the network with that prefix length.",
     .example = {"IPv4CIDRToRange(toIPv4('192.0.2.1'), 24)", "('192.0.2.0','192.0.2.255')"}},
    {ADDRESS("IPv6CIDRToRange", 2, bind_bounds, run_bounds, TYPE_IPV6), .doc = "The same for IPv6.",
     .example = {"IPv6CIDRToRange(toIPv6('2001:db8::1'), 120)", "('2001:db8::','2001:db8::ff')"}},
    {0},
};
