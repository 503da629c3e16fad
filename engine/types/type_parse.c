/* Reads the names of types. */
#include "engine/aggregates/aggregate.h"
#include "engine/types/decimal.h"
#include "engine/types/parse.h"
#include "engine/types/timezone.h"

#include <glib.h>
#include <inttypes.h>

typedef struct Parser {
    Str rest;
    Arena *arena;
    unsigned depth;
    Error *err;
} Parser;

typedef VEC(const Type *) TypeList;
typedef VEC(Literal) LiteralList;

static bool read_type(Parser *parser, const Type **out);

/* ---- Tokens ---- */

static char peek(Parser *parser) {
    parser->rest = str_trim(parser->rest);
    return parser->rest.size ? parser->rest.data[0] : '\0';
}

static Str take(Parser *parser, size_t bytes) {
    Str taken = str_slice(parser->rest, 0, bytes);
    parser->rest = str_slice(parser->rest, bytes, parser->rest.size);
    return taken;
}

static bool accept(Parser *parser, char mark) { return peek(parser) == mark && take(parser, 1).size; }

static bool fail_expecting(Parser *parser, const char *expected) {
    return FAIL(parser->err, ERR_SYNTAX_ERROR, "expected %s in the type, but found %s", expected,
                peek(parser) ? excerpt(parser->rest).text : "its end");
}

static bool expect(Parser *parser, char mark) {
    return accept(parser, mark) || fail_expecting(parser, (char[]){'\'', mark, '\'', '\0'});
}

/* Takes letters, digits and underscores, and any of `others`. */
static Str take_word(Parser *parser, const char *others) {
    peek(parser);
    size_t size = 0;
    for (; size < parser->rest.size; size++) {
        char byte = parser->rest.data[size];
        if (!g_ascii_isalnum(byte) && byte != '_' && !(byte && strchr(others, byte))) break;
    }
    return take(parser, size);
}

/* In a list of names between bars, in any letter case. */
static bool is_listed(Parser *parser, const char *list, Str name) {
    return strcasestr(list, arena_printf(parser->arena, "|%.*s|", STR_ARG(name)));
}

static bool read_quoted(Parser *parser, char quote, Str *out) {
    AUTO(buffer) Buffer text = {0};
    if (peek(parser) != quote || !parse_quoted_text(&parser->rest, &text)) return fail_expecting(parser, "a string");
    *out = (Str){arena_text(parser->arena, buffer_str(&text)), text.size};
    return true;
}

static bool read_literal(Parser *parser, Literal *out) {
    *out = (Literal){.kind = LITERAL_STRING};
    if (peek(parser) == '\'') return read_quoted(parser, '\'', &out->text);
    Parser before = *parser;
    out->text = take_word(parser, "+-.");
    const char *text = arena_text(parser->arena, out->text);
    if (!g_ascii_strcasecmp(text, "true") || !g_ascii_strcasecmp(text, "false")) {
        out->kind = LITERAL_BOOL;
        out->unsigned_value = out->text.size == strlen("true");
    } else if (g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, &out->unsigned_value, NULL)) {
        out->kind = LITERAL_UNSIGNED;
    } else if (g_ascii_string_to_signed(text, 10, INT64_MIN, -1, &out->negative_value, NULL)) {
        out->kind = LITERAL_NEGATIVE;
    } else {
        out->kind = LITERAL_FLOAT;
        return parse_double(out->text, &out->float_value) || fail_expecting(&before, "a number or a string");
    }
    return true;
}

static bool read_integer(Parser *parser, const char *what, int64_t min, int64_t max, int64_t *out) {
    Parser before = *parser;
    Str word = take_word(parser, "+-");
    if (!g_ascii_string_to_signed(arena_text(parser->arena, word), 10, INT64_MIN, INT64_MAX, out, NULL))
        return fail_expecting(&before, "an integer");
    return (*out >= min && *out <= max) ||
           FAIL(parser->err, ERR_ARGUMENT_OUT_OF_BOUND, "%s must be between %" PRId64 " and %" PRId64 ", not %" PRId64,
                what, min, max, *out);
}

/* Reads "(literal, ...)" if it is there. */
static bool read_parameters(Parser *parser, LiteralList *out) {
    if (!accept(parser, '(') || accept(parser, ')')) return true;
    do {
        Literal literal;
        TRY(read_literal(parser, &literal));
        ARENA_PUSH(parser->arena, out, literal);
    } while (accept(parser, ','));
    return expect(parser, ')');
}

/* ---- Families. Each reads what stands between its brackets. ---- */

static bool read_decimal_of(Parser *parser, int64_t precision, const Type **out) {
    int64_t scale;
    TRY(read_integer(parser, "the scale of this Decimal", 0, precision, &scale));
    *out = type_decimal(precision, scale);
    return true;
}
static bool read_decimal32(Parser *parser, const Type **out) { return read_decimal_of(parser, DECIMAL32_DIGITS, out); }
static bool read_decimal64(Parser *parser, const Type **out) { return read_decimal_of(parser, DECIMAL64_DIGITS, out); }
static bool read_decimal128(Parser *parser, const Type **out) {
    return read_decimal_of(parser, DECIMAL_DIGITS_MAX, out);
}

static bool read_decimal(Parser *parser, const Type **out) {
    int64_t precision;
    TRY(read_integer(parser, "the precision of a Decimal", 1, DECIMAL_DIGITS_MAX, &precision));
    if (accept(parser, ',')) return read_decimal_of(parser, precision, out);
    *out = type_decimal(precision, 0);
    return true;
}

static bool read_zone(Parser *parser, const TimeZone **out) {
    Str name;
    TRY(read_quoted(parser, '\'', &name));
    return !name.size || timezone_find(name.data, out, parser->err);
}

static bool read_datetime64(Parser *parser, const Type **out) {
    int64_t scale;
    const TimeZone *zone = NULL;
    TRY(read_integer(parser, "the scale of a DateTime64", 0, DATETIME64_SCALE_MAX, &scale));
    if (accept(parser, ',')) TRY(read_zone(parser, &zone));
    *out = type_datetime64(scale, zone);
    return true;
}

static bool read_datetime(Parser *parser, const Type **out) {
    if (g_ascii_isdigit(peek(parser))) {
        TRY(read_datetime64(parser, out));
        if (!(*out)->scale) *out = type_datetime((*out)->zone);
        return true;
    }
    const TimeZone *zone = NULL;
    TRY(read_zone(parser, &zone));
    *out = type_datetime(zone);
    return true;
}

static bool read_fixed_string(Parser *parser, const Type **out) {
    int64_t length;
    TRY(read_integer(parser, "the length of a FixedString", 1, FIXED_STRING_MAX_BYTES, &length));
    *out = type_fixed_string(length);
    return true;
}

/* A width of 0 asks for the narrowest that serves. */
static bool read_enum_of(Parser *parser, size_t width, const Type **out) {
    VEC(EnumMember) members = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t max = width == 1 ? INT8_MAX : INT16_MAX, value = 0;
    do {
        Str name;
        TRY(read_quoted(parser, '\'', &name));
        if (accept(parser, '='))
            TRY(read_integer(parser, "a value of this Enum", -max - 1, max, &value));
        else if (++value > max)
            return FAIL(parser->err, ERR_ARGUMENT_OUT_OF_BOUND, "the Enum has no value left for %s",
                        excerpt(name).text);
        if (!g_hash_table_add(seen, arena_printf(parser->arena, "name %s", name.data)) ||
            !g_hash_table_add(seen, arena_printf(parser->arena, "%" PRId64, value)))
            return FAIL(parser->err, ERR_SYNTAX_ERROR, "%s repeats a name or a value of the Enum", excerpt(name).text);
        if (value != (int8_t)value) width = 2;
        ARENA_PUSH(parser->arena, &members, (EnumMember){name, (int16_t)value});
    } while (accept(parser, ','));
    *out = type_enum(width ? width : 1, members.items, members.count);
    return true;
}
static bool read_enum(Parser *parser, const Type **out) { return read_enum_of(parser, 0, out); }
static bool read_enum8(Parser *parser, const Type **out) { return read_enum_of(parser, 1, out); }
static bool read_enum16(Parser *parser, const Type **out) { return read_enum_of(parser, 2, out); }

static bool read_nullable(Parser *parser, const Type **out) {
    const Type *inner;
    TRY(read_type(parser, &inner));
    *out = type_nullable(inner);
    if (*out != inner && !inner->low_cardinality) return true;
    error_set(parser->err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot be inside Nullable", inner->name);
    return inner->low_cardinality && WITH_HINT(parser->err, "write %s", (*out)->name);
}

static bool read_low_cardinality(Parser *parser, const Type **out) {
    const Type *inner;
    TRY(read_type(parser, &inner));
    *out = type_with_low_cardinality(inner, true);
    return *out != inner ||
           FAIL(parser->err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot be inside LowCardinality", inner->name);
}

static bool read_array(Parser *parser, const Type **out) {
    TRY(read_type(parser, out));
    *out = type_array(*out);
    return true;
}

static bool read_map(Parser *parser, const Type **out) {
    const Type *key, *value;
    TRY(read_type(parser, &key) && expect(parser, ',') && read_type(parser, &value));
    if (key->nullable || type_holds_states(key))
        return FAIL(parser->err, ERR_BAD_ARGUMENTS, "the keys of a Map cannot be %s", key->name);
    *out = type_map(key, value);
    return true;
}

static Str take_type_name(Parser *parser);

/* Leaves *out NULL if a type comes first. */
static bool read_field_name(Parser *parser, const char **out) {
    char first = peek(parser);
    Str name;
    if (first == '`' || first == '"') {
        TRY(read_quoted(parser, first, &name));
    } else {
        Parser ahead = *parser;
        take_type_name(&ahead);
        if (!g_ascii_isalpha(peek(&ahead))) return true;
        name = take_word(parser, "");
    }
    *out = arena_text(parser->arena, name);
    return true;
}

static bool read_tuple(Parser *parser, const Type **out) {
    TypeList fields = {0};
    VEC(const char *) names = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    while (peek(parser) != ')') {
        const char *name = NULL;
        const Type *field;
        TRY(read_field_name(parser, &name) && read_type(parser, &field));
        if (name && !g_hash_table_add(seen, (void *)name))
            return FAIL(parser->err, ERR_DUPLICATE_COLUMN, "two fields are named %s", excerpt(str_from(name)).text);
        if (name) ARENA_PUSH(parser->arena, &names, name);
        ARENA_PUSH(parser->arena, &fields, field);
        if (!accept(parser, ',')) break;
    }
    if (names.count && names.count != fields.count)
        return FAIL(parser->err, ERR_BAD_ARGUMENTS, "either every field of a Tuple has a name or none has");
    *out = type_tuple(fields.items, names.items, fields.count);
    return true;
}

static bool read_nested(Parser *parser, const Type **out) {
    TRY(read_tuple(parser, out));
    if (!(*out)->field_names) return FAIL(parser->err, ERR_BAD_ARGUMENTS, "the fields of Nested need names");
    *out = type_array(*out);
    return true;
}

static bool read_state(Parser *parser, const Type **out) {
    if (g_ascii_isdigit(peek(parser))) { /* The version of ClickHouse's own state format. */
        take_word(parser, "");
        TRY(expect(parser, ','));
    }
    const char *function = arena_text(parser->arena, take_word(parser, ""));
    LiteralList parameters = {0};
    TRY(read_parameters(parser, &parameters));
    TypeList arguments = {0};
    while (accept(parser, ',')) {
        const Type *argument;
        TRY(read_type(parser, &argument));
        ARENA_PUSH(parser->arena, &arguments, argument);
    }
    return type_state(function, parameters.items, parameters.count, arguments.items, arguments.count, out, parser->err);
}

static bool read_simple_aggregate(Parser *parser, const Type **out) {
    const char *function = arena_text(parser->arena, take_word(parser, ""));
    if (peek(parser) == '(')
        return FAIL(parser->err, ERR_NOT_IMPLEMENTED, "SimpleAggregateFunction does not support parameters");
    const Type *type, *state;
    TRY(expect(parser, ',') && read_type(parser, &type) &&
        type_state(function, NULL, 0, &type, 1, &state, parser->err));
    const Aggregate *aggregate = state->aggregate;
    if (!aggregate_is_simple(aggregate->name)) {
        error_set(parser->err, ERR_BAD_ARGUMENTS, "SimpleAggregateFunction does not support %s", aggregate->name);
        return WITH_HINT(parser->err, "use %s", state->name);
    }
    const Type *common;
    if (!type_common(type, aggregate->result, &common, parser->err) ||
        (type->plain != aggregate->result->plain && !type->child_count))
        return FAIL(parser->err, ERR_BAD_ARGUMENTS, "%s gives %s, so its column cannot be %s", aggregate->name,
                    aggregate->result->name, type->name);
    *out = type_simple_aggregate(aggregate->name, type);
    return true;
}

/* ---- Names ---- */

typedef struct Family {
    const char *name;
    bool (*read)(Parser *parser, const Type **out);
    const char *bare; /* What the name means without brackets, if anything. */
    bool any_case;
} Family;

static const Family families[] = {
    {"AggregateFunction", read_state},
    {"Array", read_array},
    {"BINARY", read_fixed_string, .any_case = true},
    {"DateTime", read_datetime, "DateTime(0)", true},
    {"DateTime32", read_datetime, "DateTime(0)", true},
    {"DateTime64", read_datetime64, "DateTime64(3)", true},
    {"DEC", read_decimal, "Decimal(10)", true},
    {"Decimal", read_decimal, "Decimal(10)", true},
    {"Decimal128", read_decimal128, .any_case = true},
    {"Decimal32", read_decimal32, .any_case = true},
    {"Decimal64", read_decimal64, .any_case = true},
    {"Enum", read_enum, .any_case = true},
    {"Enum16", read_enum16},
    {"Enum8", read_enum8},
    {"FIXED", read_decimal, "Decimal(10)", true},
    {"FixedString", read_fixed_string},
    {"LowCardinality", read_low_cardinality},
    {"Map", read_map},
    {"Nested", read_nested},
    {"Nullable", read_nullable},
    {"NUMERIC", read_decimal, "Decimal(10)", true},
    {"SimpleAggregateFunction", read_simple_aggregate},
    {"TIMESTAMP", read_datetime, "DateTime(0)", true},
    {"Tuple", read_tuple},
};

/* The kinds without parameters, and their names in any letter case, each between bars. */
static const char *const aliases[] = {
    [TYPE_NOTHING] = "",
    [TYPE_BOOL] = "|BOOL|BOOLEAN|",
    [TYPE_UINT8] = "|TINYINT UNSIGNED|INT1 UNSIGNED|",
    [TYPE_UINT16] = "|SMALLINT UNSIGNED|YEAR|",
    [TYPE_UINT32] = "|INT UNSIGNED|INTEGER UNSIGNED|MEDIUMINT UNSIGNED|",
    [TYPE_UINT64] = "|BIGINT UNSIGNED|UNSIGNED|BIT|SET|",
    [TYPE_INT8] = "|TINYINT|TINYINT SIGNED|INT1|INT1 SIGNED|BYTE|",
    [TYPE_INT16] = "|SMALLINT|SMALLINT SIGNED|",
    [TYPE_INT32] = "|INT|INT SIGNED|INTEGER|INTEGER SIGNED|MEDIUMINT|MEDIUMINT SIGNED|",
    [TYPE_INT64] = "|BIGINT|BIGINT SIGNED|SIGNED|",
    [TYPE_FLOAT32] = "|FLOAT|REAL|SINGLE|",
    [TYPE_FLOAT64] = "|DOUBLE|DOUBLE PRECISION|",
    [TYPE_DATE] = "|DATE|",
    [TYPE_DATE32] = "|DATE32|",
    [TYPE_UUID] = "",
    [TYPE_IPV4] = "|INET4|",
    [TYPE_IPV6] = "|INET6|",
    [TYPE_STRING] = ("|TEXT|TINYTEXT|MEDIUMTEXT|LONGTEXT|BLOB|TINYBLOB|MEDIUMBLOB|LONGBLOB|CLOB|BYTEA|VARCHAR|VARCHAR2|"
                     "NVARCHAR|VARBINARY|BINARY VARYING|BINARY LARGE OBJECT|CHAR|CHAR VARYING|CHAR LARGE OBJECT|"
                     "CHARACTER|CHARACTER VARYING|CHARACTER LARGE OBJECT|NCHAR|NCHAR VARYING|NCHAR LARGE OBJECT|"
                     "NATIONAL CHAR|NATIONAL CHAR VARYING|NATIONAL CHARACTER|NATIONAL CHARACTER VARYING|"
                     "NATIONAL CHARACTER LARGE OBJECT|"),
    [TYPE_JSON] = "|JSON|",
};

static const char unsupported[] = "|Int128|Int256|UInt128|UInt256|Decimal256|BFloat16|Time|Time64|Variant|Dynamic|"
                                  "Object|QBit|Geometry|Point|Ring|LineString|MultiLineString|Polygon|MultiPolygon|";

/* Every part's footer is read through here, so the types' own names come first. */
static const Type *find_simple(Parser *parser, Str name) {
    for (TypeKind kind = 0; kind < COUNT_OF(aliases); kind++)
        if (aliases[kind] && str_equal(name, str_from(type_of(kind)->name))) return type_of(kind);
    for (TypeKind kind = 0; kind < COUNT_OF(aliases); kind++)
        if (aliases[kind] && is_listed(parser, aliases[kind], name)) return type_of(kind);
    for (IntervalUnit unit = 0; unit <= UNIT_YEAR && str_starts_with(name, STR("Interval")); unit++)
        if (str_equal(name, str_from(type_interval(unit)->name))) return type_interval(unit);
    return NULL;
}

/* One word, or the longest run of words that standard SQL has as one name. */
static Str take_type_name(Parser *parser) {
    enum { NAME_WORDS_MAX = 4 };
    Str name = take_word(parser, ""), longer = name;
    Parser ahead = *parser;
    for (size_t words = 2; words <= NAME_WORDS_MAX && g_ascii_isalpha(peek(&ahead)); words++) {
        Str word = take_word(&ahead, "");
        longer = str_from(arena_printf(parser->arena, "%.*s %.*s", STR_ARG(longer), STR_ARG(word)));
        if (find_simple(parser, longer)) name = longer, *parser = ahead;
    }
    return name;
}

/* Skips the sizes in VARCHAR(255) and INT(11) UNSIGNED, which ClickHouse ignores too. */
/* The limits only say how ClickHouse stores paths. Typed and skipped paths would change what is read. */
static bool read_json_limits(Parser *parser) {
    if (!accept(parser, '(') || accept(parser, ')')) return true;
    do {
        if (!is_listed(parser, "|max_dynamic_paths|max_dynamic_types|", take_word(parser, ""))) {
            error_set(parser->err, ERR_NOT_IMPLEMENTED, "JSON with typed or skipped paths is not supported");
            return WITH_HINT(parser->err, "write JSON alone, and convert a path where it is read, as in j.a.b::UInt32");
        }
        int64_t limit;
        TRY(expect(parser, '=') && read_integer(parser, "this limit", 0, INT32_MAX, &limit));
    } while (accept(parser, ','));
    return expect(parser, ')');
}

static bool finish_simple(Parser *parser, const Type **type) {
    if ((*type)->kind == TYPE_JSON) return read_json_limits(parser);
    if (peek(parser) != '(') return true;
    if (!type_is_number(*type) && (*type)->kind != TYPE_STRING)
        return FAIL(parser->err, ERR_NOT_IMPLEMENTED, "the type %s takes no parameters", (*type)->name);
    LiteralList ignored = {0};
    TRY(read_parameters(parser, &ignored));
    Parser ahead = *parser;
    Str word = take_word(&ahead, "");
    if (type_is_integer(*type) && is_listed(parser, "|SIGNED|UNSIGNED|", word)) {
        *type = type_integer(word.size == strlen("SIGNED"), (*type)->width);
        *parser = ahead;
    }
    return true;
}

static bool read_family(Parser *parser, const Family *family, const Type **out) {
    Parser ahead = *parser;
    bool has_brackets = accept(&ahead, '(');
    if (family->bare && (!has_brackets || accept(&ahead, ')'))) {
        *parser = ahead;
        return type_parse(str_from(family->bare), out, parser->err);
    }
    if (++parser->depth > TYPE_DEPTH_MAX)
        return FAIL(parser->err, ERR_TOO_DEEP_RECURSION, "a type can nest at most %d deep", TYPE_DEPTH_MAX);
    TRY(expect(parser, '(') && family->read(parser, out) && expect(parser, ')'));
    parser->depth--;
    return true;
}

static bool read_type(Parser *parser, const Type **out) {
    Str name = take_type_name(parser);
    if (!name.size) return fail_expecting(parser, "a type's name");
    for (const Family *family = families; family < families + COUNT_OF(families); family++)
        if ((family->any_case ? str_equal_ignoring_case : str_equal)(name, str_from(family->name)))
            return read_family(parser, family, out);
    if ((*out = find_simple(parser, name))) return finish_simple(parser, out);
    if (is_listed(parser, unsupported, name))
        return FAIL(parser->err, ERR_NOT_IMPLEMENTED, "the type %.*s is not supported", STR_ARG(name));
    Suggestion suggestion = {.wanted = arena_text(parser->arena, name)};
    for (size_t i = 0; i < COUNT_OF(families); i++) suggestion_offer(&suggestion, families[i].name);
    for (TypeKind kind = 0; kind < COUNT_OF(aliases); kind++)
        if (aliases[kind]) suggestion_offer(&suggestion, type_of(kind)->name);
    error_set(parser->err, ERR_UNKNOWN_TYPE, "no type named %s", excerpt(name).text);
    return WITH_SUGGESTION(parser->err, &suggestion);
}

bool type_parse(Str text, const Type **out, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    Parser parser = {.rest = text, .arena = arena, .err = err};
    TRY(read_type(&parser, out));
    return !str_trim(parser.rest).size || fail_expecting(&parser, "nothing more");
}
