#include "daemon/http/pinot.h"

#include "daemon/streams.h"
#include "engine/base/wakeup.h"
#include "engine/json/write.h"
#include "engine/sql/parser.h"
#include "sinks/formats/cells.h"

#include <glib.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <yajl/yajl_tree.h>

enum {
    RESULT_BYTES_MAX = 64 << 20, /* The answer is held back whole, since an error takes its place. */
    BODY_DEPTH_MAX = 16,
};
enum { PINOT_SYNTAX = 150, PINOT_UNKNOWN_TABLE = 190, PINOT_OTHER = 200, PINOT_UNKNOWN_COLUMN = 710 };

/* They choose how Pinot works, or ask for what riffle always does. */
static const char *const harmless_options[] = {
    "useMultistageEngine", "groupByMode", "responseFormat", "preserveType", "enableNullHandling", NULL,
};

/* ---- The result table ---- */

typedef struct TableEncoder {
    Encoder base;
    const Schema *schema;
    Settings settings;
    bool has_rows;
} TableEncoder;

static const char *scalar_type_name(const Type *type) {
    if (type->kind == TYPE_BOOL) return "BOOLEAN";
    if (type_is_integer(type))
        return type->width + (type->layout == LAYOUT_UNSIGNED) <= sizeof(int32_t) ? "INT" : "LONG";
    if (type_is_number(type)) return type->kind == TYPE_FLOAT32 ? "FLOAT" : "DOUBLE";
    return type->kind == TYPE_DATETIME || type->kind == TYPE_DATETIME64 ? "TIMESTAMP" : "STRING";
}

static bool is_scalar(const Type *type) {
    return !type->child_count && type->kind != TYPE_JSON && type->kind != TYPE_TUPLE;
}
static bool is_list(const Type *type) { return type->kind == TYPE_ARRAY && is_scalar(type->children[0]); }

static void begin_table(Encoder *base, Buffer *out) {
    const Schema *schema = ((TableEncoder *)base)->schema;
    buffer_append_text(out, "\"resultTable\":{\"dataSchema\":{\"columnNames\":[");
    VEC_EACH (field, schema) {
        if (field != schema->items) buffer_append_char(out, ',');
        cell_write_text(out, field->name, CELL_JSON_UTF8);
    }
    buffer_append_text(out, "],\"columnDataTypes\":[");
    VEC_EACH (field, schema) {
        bool is_array = is_list(field->type);
        buffer_printf(out, "%s\"%s%s\"", field == schema->items ? "" : ",",
                      scalar_type_name(is_array ? field->type->children[0] : field->type), is_array ? "_ARRAY" : "");
    }
    buffer_append_text(out, "]},\"rows\":[");
}

/* What Pinot has no type for becomes a STRING that holds JSON. */
static void encode_rows(Encoder *base, const Batch *batch, Buffer *out) {
    TableEncoder *encoder = (TableEncoder *)base;
    size_t count = encoder->schema->count;
    AUTO(memory) Cells *cells = NEW_ZEROED_ARRAY(Cells, count);
    for (size_t i = 0; i < count; i++) cells_fill(&cells[i], batch->columns[i], CELL_JSON_UTF8, &encoder->settings);
    for (size_t row = 0; row < batch->rows; row++) {
        buffer_append_text(out, encoder->has_rows ? ",[" : "[");
        encoder->has_rows = true;
        for (size_t i = 0; i < count; i++) {
            const Type *type = encoder->schema->items[i].type;
            if (i) buffer_append_char(out, ',');
            if (is_scalar(type) || is_list(type))
                buffer_append_str(out, cells_at(&cells[i], row));
            else
                json_write_padded_string(out, cells_at(&cells[i], row));
        }
        buffer_append_char(out, ']');
    }
    for (size_t i = 0; i < count; i++) cells_release(&cells[i]);
}

static void end_table(Encoder *base, const RunStatistics *statistics, Buffer *out) { buffer_append_text(out, "]},"); }
static void destroy_table(Encoder *base) { memory_free(base); }

static Encoder *open_table(const OutputFormat *format, const Schema *schema, const Settings *settings) {
    TableEncoder *encoder = NEW(TableEncoder);
    *encoder = (TableEncoder){{begin_table, encode_rows, end_table, destroy_table}, schema, *settings};
    encoder->settings.output_format_json_quote_64bit_integers = false;
    return &encoder->base;
}

static const OutputFormat result_table = {"Pinot", "application/json", open_table};

/* ---- The request ---- */

typedef struct Answer {
    Buffer body;
    size_t results;
} Answer;

static void count_result(void *answer, const OutputFormat *format, const Settings *settings) {
    ((Answer *)answer)->results++;
}

static bool gather(void *context, Str bytes, Error *err) {
    Answer *answer = context;
    if (answer->results > 1) return FAIL(err, ERR_SYNTAX_ERROR, "a request can have only one result");
    if (answer->body.size + bytes.size > RESULT_BYTES_MAX) {
        error_set(err, ERR_TOO_MANY_BYTES, "the result has over %d MiB", RESULT_BYTES_MAX >> 20);
        return WITH_HINT(err, "add a LIMIT, or send the query to /, which streams");
    }
    buffer_append_str(&answer->body, bytes);
    return true;
}

static bool apply_option(Session *session, char *option, Error *err) {
    char *value = option + strcspn(option, "=");
    if (*value) *value++ = '\0';
    g_strstrip(option);
    if (!*option || g_strv_contains(harmless_options, option)) return true;
    if (strcmp(option, "timeoutMs") != 0)
        return FAIL(err, ERR_UNKNOWN_SETTING, "the query option %s is not supported", excerpt(str_from(option)).text);
    guint64 ms;
    if (!g_ascii_string_to_unsigned(g_strstrip(value), 10, 1, INT32_MAX, &ms, NULL))
        return FAIL(err, ERR_BAD_ARGUMENTS, "timeoutMs cannot be %s", excerpt(str_from(value)).text);
    g_autofree char *seconds = g_strdup_printf("%u.%03u", (unsigned)ms / MS_PER_SECOND, (unsigned)ms % MS_PER_SECOND);
    return session_set(session, "max_execution_time", str_from(seconds), err);
}

static void tree_release(yajl_val *tree) { yajl_tree_free(TAKE(*tree)); }

static const char *text_member(yajl_val object, const char *key) {
    yajl_val value = yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_string);
    return value ? value->u.string : NULL;
}

/* yajl frees a tree by recursion, and has no limit of its own. */
static bool is_shallow(Str json) {
    size_t depth = 0;
    bool is_in_string = false;
    for (size_t i = 0; i < json.size && depth <= BODY_DEPTH_MAX; i++) {
        char byte = json.data[i];
        is_in_string ^= byte == '"';
        i += is_in_string && byte == '\\';
        if (!is_in_string) depth += (size_t)((byte == '[' || byte == '{') - (byte == ']' || byte == '}'));
    }
    return depth <= BODY_DEPTH_MAX;
}

static bool read_request(HttpStatement *statement, Session *session, Str *script, Error *err) {
    AUTO(buffer) Buffer body = {0};
    TRY(stream_fill(exchange_body(statement->exchange), STATEMENT_BYTES_MAX, &body, err));
    if (body.size >= STATEMENT_BYTES_MAX)
        return FAIL(err, ERR_SYNTAX_ERROR, "a request has at most %d MiB", STATEMENT_BYTES_MAX >> 20);
    AUTO(tree) yajl_val tree = is_shallow(buffer_str(&body)) ? yajl_tree_parse(buffer_text(&body), NULL, 0) : NULL;
    const char *sql = text_member(tree, "sql"), *options = text_member(tree, "queryOptions");
    if (!sql) return FAIL(err, ERR_SYNTAX_ERROR, "the body must be JSON such as {\"sql\": \"SELECT 1\"}");
    *script = str_from(arena_text(statement->arena, str_from(sql)));
    g_auto(GStrv) each = g_strsplit(options ? options : "", ";", -1);
    for (GStrv option = each; *option; option++) TRY(apply_option(session, *option, err));
    return true;
}

static bool run(HttpStatement *statement, StatementHost *host, Answer *answer, Error *err) {
    AUTO(session) Session *session = session_new_for(host->engine, statement->user);
    VEC_EACH (parameter, &statement->parameters)
        if (!strcmp(parameter->name, "database")) TRY(session_use(session, parameter->value.data, err));
    Request request = {.format = &result_table,
                       .read_only = true,
                       .progress = exchange_progress(statement->exchange),
                       .context = answer,
                       .begin_result = count_result,
                       .write = gather};
    return read_request(statement, session, &request.script, err) && statement_host_run(host, session, &request, err);
}

static int pinot_code(ErrorCode code) {
    switch (code) {
    case ERR_SYNTAX_ERROR: return PINOT_SYNTAX;
    case ERR_UNKNOWN_TABLE:
    case ERR_UNKNOWN_DATABASE: return PINOT_UNKNOWN_TABLE;
    case ERR_UNKNOWN_IDENTIFIER: return PINOT_UNKNOWN_COLUMN;
    default: return PINOT_OTHER;
    }
}

void pinot_statement_run(HttpStatement *statement, StatementHost *host) {
    int64_t started_ms = monotonic_ms();
    Answer answer = {0};
    Buffer *body = &answer.body;
    buffer_append_char(body, '{');
    Error err;
    if (run(statement, host, &answer, &err)) {
        buffer_append_text(body, "\"exceptions\":[]");
    } else {
        body->size = 1;
        buffer_printf(body, "\"exceptions\":[{\"errorCode\":%d,\"message\":", pinot_code(err.code));
        cell_write_text(body, error_text(&err).text, CELL_JSON_UTF8);
        buffer_append_text(body, "}]");
    }
    /* Without the counts of servers, clients take an error for a timeout. */
    buffer_printf(body,
                  ",\"numServersQueried\":1,\"numServersResponded\":1,\"numDocsScanned\":%" PRIu64
                  ",\"timeUsedMs\":%" PRId64 "}\n",
                  (uint64_t)exchange_progress(statement->exchange)->read_rows, monotonic_ms() - started_ms);
    exchange_answer(statement->exchange, (Head){MHD_HTTP_OK, result_table.content_type}, answer.body);
}
