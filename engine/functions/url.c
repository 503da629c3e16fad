/* Parts of URLs. As in ClickHouse they are found by their delimiters, and the URL is not validated. */
#include "engine/functions/text.h"

#include <glib.h>

TEMPLATE bool is_one_of(char byte, const char *set) {
    bool found = false;
    for (size_t i = 0; i < strlen(set); i++) found |= byte == set[i];
    return found;
}

/* The first of these bytes at or after `from`, or the text's size. `set` is a literal. */
TEMPLATE size_t find_one_of(Str text, size_t from, const char *set) {
    for (; from < text.size; from += LANE_COUNT) {
        Lanes lanes = lanes_load(text.data + from);
        LaneFlags found = {0};
#pragma GCC unroll 32
        for (size_t i = 0; i < strlen(set); i++) found |= (LaneFlags)(lanes == (uint8_t)set[i]);
        if (LANES_MASK(found)) return MIN(from + (size_t)__builtin_ctz(LANES_MASK(found)), text.size);
    }
    return text.size;
}

TEMPLATE size_t find_byte(Str text, size_t from, char byte) {
    const char *end = text.data + text.size;
    return (size_t)(lanes_find_padded(text.data + MIN(from, text.size), end, (uint8_t)byte) - text.data);
}

static Str nothing_of(Str url) { return text_from(url, url.size); }

/* ---- Each of these gives a slice of the URL ---- */

static size_t scheme_bytes(Str url) {
    size_t end = 0;
    while (end < url.size && (g_ascii_isalnum(url.data[end]) || is_one_of(url.data[end], "+-."))) end++;
    return end;
}

static Str protocol_of(Str url) {
    size_t end = scheme_bytes(url);
    bool is_scheme = end && end < url.size && ascii_is_letter(url.data[0]) && url.data[end] == ':';
    return str_slice(url, 0, is_scheme ? end : 0);
}

static Str after_scheme(Str url) {
    size_t end = scheme_bytes(url);
    if (end && str_starts_with(text_from(url, end), STR("://"))) return text_from(url, end + strlen("://"));
    return str_starts_with(url, STR("//")) ? text_from(url, strlen("//")) : url;
}

static Str domain_of(Str url) {
    Str rest = after_scheme(url);
    Str host = str_slice(rest, 0, find_one_of(rest, 0, ":/?#"));
    if (find_byte(host, 0, '.') == host.size || host.data[host.size - 1] == '.') return nothing_of(url);
    for (size_t at; (at = find_one_of(host, 0, "@ \t<>%{}|\\^~[];=&")) < host.size; host = text_from(host, at + 1))
        if (host.data[at] != '@') return nothing_of(url);
    return host;
}

static Str www_of(Str url) {
    Str rest = after_scheme(url), host = str_slice(rest, 0, find_one_of(rest, 0, "/?#"));
    if (rest.size == url.size) return nothing_of(url);
    size_t at = find_byte(host, 0, '@');
    if (at < host.size) host = text_from(host, at + 1);
    return str_slice(host, 0, str_starts_with(host, STR("www.")) ? strlen("www.") : 0);
}

static Str domain_without_www_of(Str url) {
    Str domain = domain_of(url);
    return str_starts_with(domain, STR("www.")) ? text_from(domain, strlen("www.")) : domain;
}

static Str top_level_domain_of(Str url) {
    Str domain = domain_of(url);
    const char *dot = domain.size ? memrchr(domain.data, '.', domain.size) : NULL;
    return dot && dot[1] > '9' ? text_from(domain, (size_t)(dot + 1 - domain.data)) : nothing_of(url);
}

static Str network_location_of(Str url) {
    Str rest = after_scheme(url);
    size_t end = find_one_of(rest, 0, "/?# \t<>%{}|\\^~[];=&");
    bool is_text = rest.size == url.size && end < rest.size && rest.data[end] == ' ';
    return str_slice(rest, 0, is_text ? 0 : end);
}

/* Where the label that ends at `end` begins. */
static size_t label_start(Str domain, size_t end) {
    const char *dot = end ? memrchr(domain.data, '.', end) : NULL;
    return dot ? (size_t)(dot + 1 - domain.data) : 0;
}

/* The last two labels, or three before a label such as the co of co.uk. */
static Str significant_domain_of(Str url) {
    static const char *const generic[] = {"ac", "co", "com", "edu", "gov", "net", "org"};
    Str domain = domain_without_www_of(url);
    size_t last = label_start(domain, domain.size);
    if (!last) return domain;
    size_t second = label_start(domain, last - 1);
    for (size_t i = 0; second && i < COUNT_OF(generic); i++)
        if (str_equal(str_slice(domain, second, last - 1), str_from(generic[i])))
            return text_from(domain, label_start(domain, second - 1));
    return text_from(domain, second);
}

static Str significant_label_of(Str url) {
    Str domain = significant_domain_of(url);
    return str_slice(domain, 0, find_byte(domain, 0, '.'));
}

static Str full_path_of(Str url) {
    size_t slash = find_byte(url, 0, '/');
    if (str_starts_with(text_from(url, slash), STR("//"))) slash = find_byte(url, slash + 2, '/');
    return text_from(url, slash);
}

static Str path_of(Str url) {
    Str path = full_path_of(url);
    return str_slice(path, 0, find_one_of(path, 0, "?#"));
}

/* These three begin with their delimiter. */
static Str query_and_fragment_of(Str url) {
    size_t mark = find_byte(url, 0, '?');
    return text_from(url, mark < url.size ? mark : find_byte(url, 0, '#'));
}

static Str query_of(Str url) {
    size_t mark = find_byte(url, 0, '?');
    return str_slice(url, mark, find_byte(url, mark, '#'));
}

static Str fragment_of(Str url) { return text_from(url, find_byte(url, 0, '#')); }

typedef enum Use { USE_WHOLE, USE_AFTER_DELIMITER, USE_REST } Use;

typedef struct UrlPart {
    Str (*find)(Str url);
    Use use;
} UrlPart;

static bool yield_without(Column *out, Str url, Str part) {
    size_t before = (size_t)(part.data - url.data), bytes = url.size - part.size;
    char *to = column_begin_string(out, bytes);
    if (bytes) memcpy(mempcpy(to, url.data, before), part.data + part.size, bytes - before);
    return yield_written(out, bytes);
}

ROW_KERNEL(run_part) {
    const UrlPart *wanted = (const UrlPart *)row_variant(row);
    Str url = row_string(row, 0), part = wanted->find(url);
    if (wanted->use == USE_REST) return yield_without(out, url, part);
    bool has_delimiter = wanted->use == USE_AFTER_DELIMITER && part.size;
    return yield_piece(out, text_from(part, has_delimiter && (wanted->find == fragment_of || part.data[0] == '?')));
}

SIGNATURE(bind_port, "si", type_of(TYPE_UINT16))
ROW_KERNEL(run_port) {
    Str url = row_string(row, 0), domain = domain_of(url);
    Str rest = text_from(url, (size_t)(domain.data + domain.size - url.data));
    uint64_t fallback = row_has(row, 1) ? (uint64_t)row_integer(row, 1) : 0, port = 0;
    if (!domain.size || !str_starts_with(rest, STR(":"))) return yield_integer(out, fallback);
    for (size_t i = 1, end = find_one_of(rest, 1, "/?#"); i < end; i++) {
        port = port * 10 + (uint8_t)(rest.data[i] - '0');
        if (!ascii_is_digit(rest.data[i]) || port > UINT16_MAX) return yield_integer(out, fallback);
    }
    return yield_integer(out, port);
}

/* ---- Parameters, of the query and of the fragment alike ---- */

/* name=value, or nothing. */
static Str parameter_of(Str url, Str name) {
    for (size_t at = find_one_of(url, 0, "?#"); at < url.size; at = find_one_of(url, at + 1, "?#&")) {
        Str rest = text_from(url, at + 1);
        if (rest.size > name.size && rest.data[name.size] == '=' && str_starts_with(rest, name))
            return str_slice(rest, 0, find_one_of(rest, name.size, "&#"));
    }
    return nothing_of(url);
}

ROW_KERNEL(run_parameter) {
    Str name = row_string(row, 1), parameter = parameter_of(row_string(row, 0), name);
    return yield_piece(out, parameter.size ? text_from(parameter, name.size + 1) : parameter);
}

ROW_KERNEL(run_cut_parameter) {
    Str url = row_string(row, 0), part = parameter_of(url, row_string(row, 1));
    if (part.size && part.data + part.size < url.data + url.size && part.data[part.size] == '&')
        part.size++;
    else if (part.size && part.data[-1] == '&')
        part = (Str){part.data - 1, part.size + 1};
    return yield_without(out, url, part);
}

enum { WITH_VALUES, NAMES_ONLY };

ROW_KERNEL(run_parameters) {
    Str url = row_string(row, 0);
    for (size_t at = find_one_of(url, 0, "?#"), end; at < url.size; at = end) {
        size_t name_end = end = find_one_of(url, at + 1, "=&#?");
        if (end == url.size || url.data[end] == '?') continue;
        if (url.data[end] == '=') end = find_one_of(url, end, "&#");
        column_append_string(out->children[0], str_slice(url, at + 1, row_variant(row) == NAMES_ONLY ? name_end : end));
    }
    return yield_nested(out);
}

/* ---- Percent-encoding. In a form, a space is a plus sign. ---- */

enum { IN_URL, IN_FORM };

ROW_KERNEL(run_decode) {
    Str text = row_string(row, 0);
    char *start = column_begin_string(out, text.size), *to = start;
    for (size_t i = 0; i < text.size; i++) {
        const char *at = text.data + i;
        if (*at == '%' && i + 2 < text.size && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
            *to++ = (char)(g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2]));
            i += 2;
        } else {
            *to++ = *at == '+' && row_variant(row) == IN_FORM ? ' ' : *at;
        }
    }
    return yield_written(out, (size_t)(to - start));
}

ROW_KERNEL(run_encode) {
    Str text = row_string(row, 0);
    char *start = column_begin_string(out, 3 * text.size), *to = start;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (g_ascii_isalnum(byte) || is_one_of(byte, "-_.~")) {
            *to++ = byte;
        } else if (byte == ' ' && row_variant(row) == IN_FORM) {
            *to++ = '+';
        } else {
            *to++ = '%';
            to = spell_hex_byte(to, byte);
        }
    }
    return yield_written(out, (size_t)(to - start));
}

#define OF_URL(function, arity, binder, kernel) \
    .name = function, .args_min = arity, .args_max = arity, .bind = binder, .run = kernel
#define PART(function, finder, use) \
    OF_URL(function, 1, bind_text_to_text, run_part), .variant = (intptr_t)&(const UrlPart) { finder, use }
#define EXAMPLE(function, result) .example = {function "('https://www.example.com:8/a?b=1#c')", result}

const FunctionDef url_functions[] = {
    {PART("protocol", protocol_of, USE_WHOLE), .doc = "A URL's scheme.", EXAMPLE("protocol", "https")},
    {PART("domain", domain_of, USE_WHOLE), .doc = "A URL's host, if that has a dot.",
     EXAMPLE("domain", "www.example.com")},
    {PART("domainWithoutWWW", domain_without_www_of, USE_WHOLE), .doc = "The domain without a leading www.",
     EXAMPLE("domainWithoutWWW", "example.com")},
    {PART("topLevelDomain", top_level_domain_of, USE_WHOLE), .doc = "The last label of the domain.",
     EXAMPLE("topLevelDomain", "com")},
    {PART("netloc", network_location_of, USE_WHOLE), .doc = "A URL's user, password, host and port.",
     EXAMPLE("netloc", "www.example.com:8")},
    {PART("firstSignificantSubdomain", significant_label_of, USE_WHOLE),
     .doc = "The label before the top-level domain, or before a suffix such as co.uk.",
     EXAMPLE("firstSignificantSubdomain", "example")},
    {PART("cutToFirstSignificantSubdomain", significant_domain_of, USE_WHOLE), .doc = "The domain from that label on.",
     EXAMPLE("cutToFirstSignificantSubdomain", "example.com")},
    {PART("path", path_of, USE_WHOLE), .doc = "A URL's path.", EXAMPLE("path", "/a")},
    {PART("pathFull", full_path_of, USE_WHOLE), .doc = "A URL's path, query and fragment.",
     EXAMPLE("pathFull", "/a?b=1#c")},
    {PART("queryString", query_of, USE_AFTER_DELIMITER), .doc = "What lies between ? and #.",
     EXAMPLE("queryString", "b=1")},
    {PART("fragment", fragment_of, USE_AFTER_DELIMITER), .doc = "What follows #.", EXAMPLE("fragment", "c")},
    {PART("queryStringAndFragment", query_and_fragment_of, USE_AFTER_DELIMITER), .doc = "A URL's query and fragment.",
     EXAMPLE("queryStringAndFragment", "b=1#c")},
    {PART("cutWWW", www_of, USE_REST), .doc = "A URL without the www. before its domain.",
     EXAMPLE("cutWWW", "https://example.com:8/a?b=1#c")},
    {PART("cutQueryString", query_of, USE_REST), .doc = "A URL without its query.",
     EXAMPLE("cutQueryString", "https://www.example.com:8/a#c")},
    {PART("cutFragment", fragment_of, USE_REST), .doc = "A URL without its fragment.",
     EXAMPLE("cutFragment", "https://www.example.com:8/a?b=1")},
    {PART("cutQueryStringAndFragment", query_and_fragment_of, USE_REST), .doc = "A URL without its query and fragment.",
     EXAMPLE("cutQueryStringAndFragment", "https://www.example.com:8/a")},
    {.name = "port",
     .args_min = 1,
     .args_max = 2,
     .bind = bind_port,
     .run = run_port,
     .doc = "A URL's port, or else the second argument or 0.",
     EXAMPLE("port", "8")},
    {OF_URL("extractURLParameter", 2, bind_text_to_text, run_parameter),
     .doc = "The value of the first parameter of that name, not decoded.",
     .example = {"extractURLParameter('/a?b=1&c=2', 'c')", "2"}},
    {OF_URL("cutURLParameter", 2, bind_text_to_text, run_cut_parameter),
     .doc = "A URL without the first parameter of that name.",
     .example = {"cutURLParameter('/a?b=1&c=2', 'b')", "/a?c=2"}},
    {OF_URL("extractURLParameters", 1, bind_text_to_texts, run_parameters), .variant = WITH_VALUES,
     .doc = "Each parameter as name=value.", EXAMPLE("extractURLParameters", "['b=1']")},
    {OF_URL("extractURLParameterNames", 1, bind_text_to_texts, run_parameters), .variant = NAMES_ONLY,
     .doc = "The name of each parameter.", EXAMPLE("extractURLParameterNames", "['b']")},
    {OF_URL("decodeURLComponent", 1, bind_text_to_text, run_decode), .variant = IN_URL,
     .doc = "The text that percent-encoding stands for.", .example = {"decodeURLComponent('a%2Fb')", "a/b"}},
    {OF_URL("decodeURLFormComponent", 1, bind_text_to_text, run_decode), .variant = IN_FORM,
     .doc = "decodeURLComponent, reading + as a space.", .example = {"decodeURLFormComponent('a+b')", "a b"}},
    {OF_URL("encodeURLComponent", 1, bind_text_to_text, run_encode), .variant = IN_URL,
     .doc = "A text in percent-encoding.", .example = {"encodeURLComponent('a/b')", "a%2Fb"}},
    {OF_URL("encodeURLFormComponent", 1, bind_text_to_text, run_encode), .variant = IN_FORM,
     .doc = "encodeURLComponent, writing a space as +.", .example = {"encodeURLFormComponent('a b')", "a+b"}},
    {0},
};
