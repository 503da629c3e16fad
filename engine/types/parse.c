/* Chooses the reader for a type, and words its verdict. */
#include "engine/json/normalize.h"
#include "engine/types/hex.h"
#include "engine/types/parse_scalar.h"

#include <arpa/inet.h>
#include <glib.h>
#include <inttypes.h>

static Verdict read_uuid(Str text, Int128 *out) {
    enum { UUID_DIGITS = 32, UUID_DASHES = 4 };
    bool has_dashes = text.size == UUID_DIGITS + UUID_DASHES;
    if (!has_dashes && text.size != UUID_DIGITS) return VERDICT_MALFORMED;
    const char *at = text.data;
    if (has_dashes && (at[8] != '-' || at[13] != '-' || at[18] != '-' || at[23] != '-')) return VERDICT_MALFORMED;
    uint32_t fours[UUID_DIGITS / 4];
    for (size_t i = 0; i < COUNT_OF(fours); i++)
        memcpy(&fours[i], at + 4 * i + (has_dashes ? MIN(MAX(i, 1) - 1, (size_t)UUID_DASHES) : 0), sizeof *fours);
    typedef uint32_t Fours __attribute__((vector_size(LANE_COUNT)));
    Lanes first = hex_digit_values((Lanes)(Fours){fours[0], fours[1], fours[2], fours[3]});
    Lanes second = hex_digit_values((Lanes)(Fours){fours[4], fours[5], fours[6], fours[7]});
    *out = (Int128)((UInt128)__builtin_bswap64(hex_join(second)) << 64 | __builtin_bswap64(hex_join(first)));
    return LANES_MASK(first | second) ? VERDICT_MALFORMED : VERDICT_OK;
}

/* Not inet_pton, which refuses the leading zeros that ClickHouse takes. */
static Verdict read_ipv4(Str text, Int128 *out) {
    *out = 0;
    for (int i = 0; i < 4; i++) {
        if (i && !take_byte(&text, '.')) return VERDICT_MALFORMED;
        Str digits = take_digits(&text);
        if (digits.size < 1 || digits.size > 3 || digits_value(digits) > UINT8_MAX) return VERDICT_MALFORMED;
        *out = *out << 8 | digits_value(digits);
    }
    return text.size ? VERDICT_MALFORMED : VERDICT_OK;
}

static Verdict read_ipv6(Str text, Int128 *out) {
    if (read_ipv4(text, out) == VERDICT_OK) {
        *out |= IPV4_MAPPED_PREFIX;
        return VERDICT_OK;
    }
    char terminated[INET6_ADDRSTRLEN] = {0};
    UInt128 network_order;
    if (!text.size || text.size >= sizeof terminated || memchr(text.data, '\0', text.size) ||
        inet_pton(AF_INET6, memcpy(terminated, text.data, text.size), &network_order) != 1)
        return VERDICT_MALFORMED;
    *out = (Int128)ipv6_swap_bytes(network_order);
    return VERDICT_OK;
}

static Verdict read_enum(Str text, const Type *type, Int128 *out) {
    const EnumMember *member = type_member_named(type, text);
    if (!member && read_whole_number(text, type, PARSE_ACCURATE, out) == VERDICT_OK)
        member = type_member_with_value(type, (int64_t)*out);
    if (!member) return VERDICT_MALFORMED;
    *out = member->value;
    return VERDICT_OK;
}

static Verdict read_input_bool(Str text, Int128 *out) {
    if (read_bool(text, out) == VERDICT_OK) return VERDICT_OK;
    return read_whole_number(text, type_of(TYPE_UINT8), PARSE_INPUT, out) == VERDICT_OK && *out <= 1
               ? VERDICT_OK
               : VERDICT_MALFORMED;
}

static Verdict read_as_integer(Str text, const Type *type, ParseRules rules, const TimeZone *zone, Int128 *out) {
    if (type_is_time(type)) return read_time(text, type, rules, zone, out);
    switch (type->kind) {
    case TYPE_BOOL: return rules == PARSE_INPUT ? read_input_bool(text, out) : read_bool(text, out);
    case TYPE_DECIMAL: return read_decimal_number(text, type, out);
    case TYPE_ENUM: return read_enum(text, type, out);
    case TYPE_UUID: return read_uuid(text, out);
    case TYPE_IPV4: return read_ipv4(text, out);
    case TYPE_IPV6: return read_ipv6(text, out);
    case TYPE_NOTHING:
    case TYPE_STATE: return VERDICT_MALFORMED;
    default: return read_whole_number(text, type, rules, out);
    }
}

static Verdict append_scalar(Column *column, Str text, ParseRules rules, const TimeZone *zone) {
    const Type *type = column->type;
    Verdict verdict = VERDICT_OK;
    if (type->kind == TYPE_FIXED_STRING) {
        if (text.size > type->length) return VERDICT_OUT_OF_RANGE;
        char *room = memset(column_begin_string(column, type->length), 0, type->length);
        if (text.size) memcpy(room, text.data, text.size);
        column_end_string(column, type->length);
    } else if (type->kind == TYPE_STRING) {
        column_append_string(column, text);
    } else if (type_is_float(type)) {
        double value;
        if ((verdict = read_real_number(text, type, rules, &value)) == VERDICT_OK) column_append_float(column, value);
    } else {
        Int128 value;
        /* As in column_append_integer, the excess bytes fall on later rows or the padding. */
        if ((verdict = read_as_integer(text, type, rules, zone, &value)) == VERDICT_OK)
            memcpy(column_append_slot(column), &value, sizeof value);
    }
    return verdict;
}

static ErrorCode code_for(const Type *type, ParseRules rules, Verdict verdict) {
    bool is_input = rules == PARSE_INPUT;
    if (type->kind == TYPE_FIXED_STRING) return ERR_TOO_LARGE_STRING_SIZE;
    if (is_input && verdict == VERDICT_OUT_OF_RANGE) return ERR_VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE;
    if (!is_input && verdict == VERDICT_TRAILING) return ERR_CANNOT_PARSE_TEXT;
    if (!is_input && verdict == VERDICT_EMPTY) return ERR_ATTEMPT_TO_READ_AFTER_EOF;
    switch (type->kind) {
    case TYPE_BOOL: return ERR_CANNOT_PARSE_BOOL;
    case TYPE_DATE:
    case TYPE_DATE32: return ERR_CANNOT_PARSE_DATE;
    case TYPE_DATETIME:
    case TYPE_DATETIME64: return verdict == VERDICT_OUT_OF_RANGE ? ERR_DECIMAL_OVERFLOW : ERR_CANNOT_PARSE_DATETIME;
    case TYPE_ENUM: return ERR_UNKNOWN_ELEMENT_OF_ENUM;
    case TYPE_UUID: return ERR_CANNOT_PARSE_UUID;
    case TYPE_IPV4: return ERR_CANNOT_PARSE_IPV4;
    case TYPE_IPV6: return ERR_CANNOT_PARSE_IPV6;
    case TYPE_DECIMAL:
        if (verdict == VERDICT_OUT_OF_RANGE) return ERR_ARGUMENT_OUT_OF_BOUND;
        return is_input ? ERR_CANNOT_PARSE_NUMBER : ERR_CANNOT_PARSE_TEXT;
    default: return rules == PARSE_ACCURATE ? ERR_CANNOT_PARSE_TEXT : ERR_CANNOT_PARSE_NUMBER;
    }
}

static const char *cause_of(const Type *type, Verdict verdict) {
    switch (verdict) {
    case VERDICT_FRACTION: return ": it has a fraction";
    case VERDICT_OUT_OF_RANGE: return type->kind == TYPE_FIXED_STRING ? ": it is too long" : ": it is out of range";
    case VERDICT_IMPOSSIBLE_DATE: return ": no such date or time exists";
    case VERDICT_AMBIGUOUS_DATE: return ": the order of day, month and year is ambiguous";
    default: return "";
    }
}

static void suggest_mend(const Type *type, Str text, Verdict verdict, Error *err) {
    if (verdict == VERDICT_OUT_OF_RANGE && type_is_integer(type)) {
        error_set_hint(err, "%s holds %" PRId64 " to %" PRIu64, type->name, type_integer_min(type),
                       type_integer_max(type));
    } else if (type_is_time(type) && verdict != VERDICT_OUT_OF_RANGE && verdict != VERDICT_IMPOSSIBLE_DATE) {
        error_set_hint(err, "write it as YYYY-MM-DD%s", type_is_date(type) ? "" : " hh:mm:ss");
    } else if (type->kind == TYPE_ENUM) {
        AUTO(memory) char *wanted = memory_copy_text(text);
        Suggestion suggestion = {.wanted = wanted};
        for (size_t i = 0; i < type->member_count; i++) suggestion_offer(&suggestion, type->members[i].name.data);
        error_suggest(err, &suggestion);
    }
}

static bool append_json(Column *column, Str text, Error *err) {
    AUTO(buffer) Buffer normal = {0};
    Error ignored;
    TRY(json_normalize(text, &normal, err ? err : &ignored));
    column_append_string(column, buffer_str(&normal));
    return true;
}

bool parse_value(Column *column, Str text, ParseRules rules, const TimeZone *zone, Error *err) {
    const Type *type = column->type->plain;
    if (type->layout >= LAYOUT_ARRAY) return parse_quoted_value(column, text, rules, zone, err);
    if (type->kind == TYPE_JSON) return append_json(column, text, err);
    Verdict verdict = append_scalar(column, text, rules, zone);
    if (verdict == VERDICT_OK || !err) return verdict == VERDICT_OK;
    error_set(err, code_for(type, rules, verdict), "cannot read %s as %s%s", excerpt(text).text, type->name,
              cause_of(type, verdict));
    suggest_mend(type, text, verdict, err);
    return false;
}
