/* CREATE as text, in the layout of ClickHouse's SHOW CREATE. */
#include "engine/sql/writer.h"

#include <inttypes.h>

const char *ast_object_keyword(AstObjectKind kind) {
    static const char *const keywords[] = {[AST_OBJECT_TABLE] = "TABLE",
                                           [AST_OBJECT_VIEW] = "VIEW",
                                           [AST_OBJECT_MATERIALIZED_VIEW] = "MATERIALIZED VIEW",
                                           [AST_OBJECT_DICTIONARY] = "DICTIONARY",
                                           [AST_OBJECT_FUNCTION] = "FUNCTION",
                                           [AST_OBJECT_DATABASE] = "DATABASE"};
    return keywords[kind];
}

const char *ast_default_keyword(AstDefaultKind kind) {
    static const char *const keywords[] = {[AST_DEFAULT_NONE] = "",
                                           [AST_DEFAULT_VALUE] = "DEFAULT",
                                           [AST_DEFAULT_MATERIALIZED] = "MATERIALIZED",
                                           [AST_DEFAULT_ALIAS] = "ALIAS"};
    return keywords[kind];
}

/* Clauses are parted by breaks; `begin` is where the first one goes. */
typedef struct Clauses {
    Writer *w;
    size_t begin;
} Clauses;

static void begin_clause(Clauses clauses, const char *keyword) {
    if (clauses.w->out->size > clauses.begin) write_break(clauses.w, " ");
    write_text(clauses.w, keyword);
}

static void write_named_call(Writer *w, const AstExpr *call) {
    format_name(w->out, call->name);
    if (!call->args.count) return;
    write_text(w, "(");
    write_exprs(w, &call->args);
    write_text(w, ")");
}

void format_codecs(Buffer *out, const AstExprList *codecs) {
    VEC_EACH (codec, codecs) {
        if (codec != codecs->items) buffer_append_text(out, ", ");
        write_named_call(&(Writer){out}, *codec);
    }
}

static void write_column(Writer *w, const AstColumn *column) {
    format_quoted_name(w->out, column->name);
    if (column->type) buffer_printf(w->out, " %s", column->type);
    if (column->default_value) {
        buffer_printf(w->out, " %s ", ast_default_keyword(column->default_kind));
        write_operand(w, column->default_value);
    }
    if (column->comment) {
        write_text(w, " COMMENT ");
        format_string(w->out, str_from(column->comment));
    }
    if (!column->codecs.count) return;
    write_text(w, " CODEC(");
    format_codecs(w->out, &column->codecs);
    write_text(w, ")");
}

static void write_index(Writer *w, const AstIndex *index) {
    write_text(w, "INDEX ");
    format_name(w->out, index->name);
    write_text(w, " ");
    write_operand(w, index->expr);
    write_text(w, " TYPE ");
    write_named_call(w, index->type);
    buffer_printf(w->out, " GRANULARITY %" PRIu64, index->granularity);
}

static void write_elements(Clauses clauses, const AstCreate *create) {
    Writer *w = clauses.w;
    size_t count = create->columns.count + create->indexes.count;
    if (!count) return;
    begin_clause(clauses, "(");
    w->indent++;
    for (size_t i = 0; i < count; i++) {
        if (i) write_text(w, ",");
        write_break(w, i ? " " : "");
        if (i < create->columns.count)
            write_column(w, &create->columns.items[i]);
        else
            write_index(w, &create->indexes.items[i - create->columns.count]);
    }
    w->indent--;
    write_break(w, "");
    write_text(w, ")");
}

static void write_key(Clauses clauses, const char *keyword, const AstExpr *key) {
    if (!key) return;
    begin_clause(clauses, keyword);
    write_operand(clauses.w, key);
}

static void write_storage(Clauses clauses, const AstCreate *create, const char *engine_prefix) {
    Writer *w = clauses.w;
    if (create->engine) {
        begin_clause(clauses, engine_prefix);
        write_named_call(w, create->engine);
    }
    write_key(clauses, "PARTITION BY ", create->partition_by);
    write_key(clauses, "PRIMARY KEY ", create->primary_key);
    write_key(clauses, "ORDER BY ", create->order_by);
    write_key(clauses, "SAMPLE BY ", create->sample_by);
    if (create->ttl.count) begin_clause(clauses, "TTL ");
    VEC_EACH (rule, &create->ttl) {
        if (rule != create->ttl.items) write_text(w, ", ");
        write_operand(w, rule->expr);
        write_text(w, rule->to_disk ? " TO DISK " : rule->where ? " WHERE " : "");
        if (rule->to_disk) format_string(w->out, str_from(rule->to_disk));
        if (rule->where) write_operand(w, rule->where);
    }
    if (create->settings.count) begin_clause(clauses, "SETTINGS ");
    write_settings(w, &create->settings);
}

void format_storage(Buffer *out, const AstCreate *create, FormatFlags flags) {
    write_storage((Clauses){&(Writer){out, flags}, out->size}, create, "");
}

static void write_units(Writer *w, uint64_t *rest, uint64_t unit_length, const char *unit) {
    if (*rest >= unit_length) buffer_printf(w->out, " %" PRIu64 " %s", *rest / unit_length, unit);
    *rest %= unit_length;
}

static void write_duration(Writer *w, AstDuration duration) {
    write_units(w, &duration.months, 12, "YEAR");
    write_units(w, &duration.months, 1, "MONTH");
    write_units(w, &duration.seconds, 604800, "WEEK");
    write_units(w, &duration.seconds, 86400, "DAY");
    write_units(w, &duration.seconds, 3600, "HOUR");
    write_units(w, &duration.seconds, 60, "MINUTE");
    write_units(w, &duration.seconds, 1, "SECOND");
}

static void write_refresh(Clauses clauses, const AstRefresh *refresh) {
    static const char *const keywords[] = {[AST_REFRESH_EVERY] = "REFRESH EVERY",
                                           [AST_REFRESH_AFTER] = "REFRESH AFTER",
                                           [AST_REFRESH_CONTINUOUSLY] = "REFRESH CONTINUOUSLY"};
    if (refresh->kind == AST_REFRESH_NONE) return;
    begin_clause(clauses, keywords[refresh->kind]);
    write_duration(clauses.w, refresh->period);
    if (refresh->offset.months || refresh->offset.seconds) write_text(clauses.w, " OFFSET");
    write_duration(clauses.w, refresh->offset);
    if (refresh->append) write_text(clauses.w, " APPEND");
}

static void write_options(Clauses clauses, const char *keyword, const AstOptions *options) {
    Writer *w = clauses.w;
    if (!options->name) return;
    begin_clause(clauses, keyword);
    format_name(w->out, options->name);
    write_text(w, "(");
    VEC_EACH (option, &options->values) {
        if (option != options->values.items) write_text(w, " ");
        format_name(w->out, option->name);
        write_text(w, " ");
        write_setting_value(w, option);
    }
    write_text(w, "))");
}

static void write_dictionary(Clauses clauses, const AstCreate *create) {
    Writer *w = clauses.w;
    const AstExpr *key = create->primary_key;
    begin_clause(clauses, "PRIMARY KEY ");
    if (ast_is_call(key, "tuple") && key->args.count > 1)
        write_exprs(w, &key->args);
    else
        write_expr(w, key);
    write_options(clauses, "SOURCE(", &create->source);
    if (create->has_lifetime) {
        begin_clause(clauses, "LIFETIME");
        buffer_printf(w->out, "(MIN %" PRIu64 " MAX %" PRIu64 ")", create->lifetime_min_seconds,
                      create->lifetime_max_seconds);
    }
    write_options(clauses, "LAYOUT(", &create->layout);
    if (!create->settings.count) return;
    begin_clause(clauses, "SETTINGS(");
    write_settings(w, &create->settings);
    write_text(w, ")");
}

static void write_related_table(Writer *w, const char *prefix, const AstTableName *table) {
    if (!table->name) return;
    write_text(w, prefix);
    format_table_name(w->out, table);
}

static void write_filling(Clauses clauses, const AstCreate *create) {
    if (create->populate || create->empty) begin_clause(clauses, create->populate ? "POPULATE" : "EMPTY");
}

void format_create(Buffer *out, const AstCreate *create, FormatFlags flags) {
    Writer *w = &(Writer){out, flags};
    Clauses clauses = {w, out->size};
    buffer_printf(out, "CREATE %s%s %s", create->or_replace ? "OR REPLACE " : "", ast_object_keyword(create->kind),
                  create->if_not_exists ? "IF NOT EXISTS " : "");
    format_table_name(out, &create->name);
    write_refresh(clauses, &create->refresh);
    write_related_table(w, " TO ", &create->to);
    write_related_table(w, " AS ", &create->as_table);
    write_elements(clauses, create);
    if (create->kind == AST_OBJECT_DICTIONARY)
        write_dictionary(clauses, create);
    else
        write_storage(clauses, create, "ENGINE = ");
    if (create->kind == AST_OBJECT_MATERIALIZED_VIEW) write_filling(clauses, create);
    if (create->comment) {
        begin_clause(clauses, "COMMENT ");
        format_string(out, str_from(create->comment));
    }
    if (create->kind == AST_OBJECT_TABLE) write_filling(clauses, create);
    if (create->query) {
        begin_clause(clauses, "AS ");
        write_query(w, create->query);
    }
    if (create->lambda) {
        write_text(w, " AS ");
        write_operand(w, create->lambda);
    }
}
