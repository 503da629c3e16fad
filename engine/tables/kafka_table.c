#include "engine/tables/kafka_table.h"

#include <glib.h>
#include <inttypes.h>

typedef enum Meaning {
    MEANS_BROKERS,
    MEANS_TOPICS,
    MEANS_GROUP,
    MEANS_FORMAT,
    MEANS_BATCH_ROWS,
    MEANS_ERROR_MODE,
    MEANS_START,
    MEANS_SKIP_BYTES,
    MEANS_MESSAGE_ROWS,
    MEANS_MAPPING,
    MEANS_BROADCAST,
    MEANS_CODEC,
    MEANS_CODEC_LEVEL,
    MEANS_PROPERTY,
    MEANS_NOTHING, /* It tunes ClickHouse's consumers, or trades away a safety that riffle always gives. */
} Meaning;

typedef struct KafkaSetting {
    const char *name;
    Meaning meaning;
    const char *property;
} KafkaSetting;

enum { POSITIONAL_SETTINGS = 17, TOPIC_NAME_MAX = 249, SKIP_BYTES_MAX = 255, CODEC_LEVEL_MAX = 12 };

/* The first are in the order of the engine's arguments. */
static const KafkaSetting known_settings[] = {
    {"kafka_broker_list", MEANS_BROKERS},
    {"kafka_topic_list", MEANS_TOPICS},
    {"kafka_group_name", MEANS_GROUP},
    {"kafka_format", MEANS_FORMAT},
    {"kafka_row_delimiter", MEANS_NOTHING},
    {"kafka_schema", MEANS_NOTHING},
    {"kafka_num_consumers", MEANS_NOTHING},
    {"kafka_max_block_size", MEANS_BATCH_ROWS},
    {"kafka_skip_broken_messages", MEANS_NOTHING},
    {"kafka_commit_every_batch", MEANS_NOTHING},
    {"kafka_client_id", MEANS_PROPERTY, "client.id"},
    {"kafka_poll_timeout_ms", MEANS_NOTHING},
    {"kafka_flush_interval_ms", MEANS_NOTHING},
    {"kafka_thread_per_consumer", MEANS_NOTHING},
    {"kafka_handle_error_mode", MEANS_ERROR_MODE},
    {"kafka_commit_on_select", MEANS_NOTHING},
    {"kafka_max_rows_per_message", MEANS_MESSAGE_ROWS},

    {"kafka_start_offset", MEANS_START},
    {"kafka_broadcast", MEANS_BROADCAST},
    {"kafka_schema_registry_skip_bytes", MEANS_SKIP_BYTES},
    {"kafka_security_protocol", MEANS_PROPERTY, "security.protocol"},
    {"kafka_sasl_mechanism", MEANS_PROPERTY, "sasl.mechanism"},
    {"kafka_sasl_username", MEANS_PROPERTY, "sasl.username"},
    {"kafka_sasl_password", MEANS_PROPERTY, "sasl.password"},
    {"kafka_compression_codec", MEANS_CODEC, "compression.codec"},
    {"kafka_compression_level", MEANS_CODEC_LEVEL, "compression.level"},
    {"kafka_map_virtual_columns_on_write", MEANS_MAPPING},
    {"kafka_consumer_reschedule_ms", MEANS_NOTHING},
    {"kafka_consumers_pool_ttl_ms", MEANS_NOTHING},
    {"kafka_poll_max_batch_size", MEANS_NOTHING},
};

/* Trimmed, with {database} and {table} expanded. */
static const char *expand_text(const Object *object, Str text) {
    text = str_trim(text);
    g_autoptr(GString) expanded = g_string_new_len(text.data, (gssize)text.size);
    g_string_replace(expanded, "{database}", object->database, 0);
    g_string_replace(expanded, "{table}", object->name, 0);
    return arena_text(object->planning.arena, (Str){expanded->str, expanded->len});
}

static bool read_topics(Arena *arena, const char *list, Source *source, Error *err) {
    g_auto(GStrv) topics = g_strsplit(list, ",", -1);
    for (char **topic = topics; *topic; topic++) {
        size_t length = strlen(g_strstrip(*topic));
        if (length > TOPIC_NAME_MAX || strspn(*topic, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-") != length) {
            error_set(err, ERR_BAD_ARGUMENTS, "%s cannot be the name of a topic", excerpt(str_from(*topic)).text);
            return WITH_HINT(err, "list the topics, with commas between them; patterns are not supported");
        }
        bool is_new = length > 0;
        VEC_EACH (known, &source->topics) is_new &= strcmp(*known, *topic) != 0;
        if (is_new) ARENA_PUSH(arena, &source->topics, arena_text(arena, str_from(*topic)));
    }
    return true;
}

/* `choices` ends with NULL. */
static bool read_choice(const char *text, const char *const *choices, size_t *out, Error *err) {
    for (*out = 0; choices[*out]; ++*out)
        if (!g_ascii_strcasecmp(choices[*out], text)) return true;
    g_autofree char *list = g_strjoinv("', '", (char **)choices);
    return FAIL(err, ERR_BAD_ARGUMENTS, "%s is not one of '%s'", excerpt(str_from(text)).text, list);
}

static bool read_number(const Literal *value, uint64_t min, uint64_t max, size_t *out, Error *err) {
    *out = value->unsigned_value;
    return (value->kind == LITERAL_UNSIGNED && *out >= min && *out <= max) ||
           FAIL(err, ERR_BAD_ARGUMENTS, "it must be a number from %" PRIu64 " to %" PRIu64, min, max);
}

static bool read_flag(const Literal *value, bool *out, Error *err) {
    *out = value->unsigned_value;
    return ((value->kind == LITERAL_UNSIGNED || value->kind == LITERAL_BOOL) && value->unsigned_value <= 1) ||
           FAIL(err, ERR_BAD_ARGUMENTS, "it must be 0 or 1");
}

static bool read_codec_level(Arena *arena, const KafkaSetting *setting, const Literal *value, Source *source,
                             Error *err) {
    if (value->kind == LITERAL_NEGATIVE && value->negative_value == -1) return true; /* The codec's own default. */
    size_t level;
    TRY(read_number(value, 0, CODEC_LEVEL_MAX, &level, err));
    ARENA_PUSH(arena, &source->properties, (KafkaProperty){setting->property, arena_printf(arena, "%zu", level)});
    return true;
}

static bool read_codec(Arena *arena, const KafkaSetting *setting, const char *text, Source *source, Error *err) {
    static const char *const codecs[] = {"none", "gzip", "snappy", "lz4", "zstd", NULL};
    if (!*text) return true;
    size_t choice;
    TRY(read_choice(text, codecs, &choice, err));
    ARENA_PUSH(arena, &source->properties, (KafkaProperty){setting->property, codecs[choice]});
    return true;
}

static bool apply_setting(const Object *object, FindInputFormat find_format, const KafkaSetting *setting,
                          const Literal *value, Source *source, Error *err) {
    Arena *arena = object->planning.arena;
    if (setting->meaning == MEANS_NOTHING) return true;
    if (setting->meaning == MEANS_BATCH_ROWS) return read_number(value, 1, UINT32_MAX, &source->max_batch_rows, err);
    if (setting->meaning == MEANS_SKIP_BYTES) return read_number(value, 0, SKIP_BYTES_MAX, &source->skip_bytes, err);
    if (setting->meaning == MEANS_MESSAGE_ROWS)
        return read_number(value, 1, UINT32_MAX, &source->max_rows_per_message, err);
    if (setting->meaning == MEANS_MAPPING) return read_flag(value, &source->maps_virtuals_on_write, err);
    if (setting->meaning == MEANS_BROADCAST) return read_flag(value, &source->is_broadcast, err);
    if (setting->meaning == MEANS_CODEC_LEVEL) return read_codec_level(arena, setting, value, source, err);
    if (value->kind != LITERAL_STRING) return FAIL(err, ERR_BAD_ARGUMENTS, "it must be a string");
    const char *text = expand_text(object, value->text);
    size_t choice;
    switch (setting->meaning) {
    case MEANS_BROKERS: source->brokers = text; return true;
    case MEANS_GROUP: source->group = text; return true;
    case MEANS_TOPICS: return read_topics(arena, text, source, err);
    case MEANS_FORMAT: return find_format(text, &source->format, err);
    case MEANS_CODEC: return read_codec(arena, setting, text, source, err);
    case MEANS_ERROR_MODE:
        TRY(read_choice(text, (const char *[]){"stream", "default", "dead_letter_queue", NULL}, &choice, err));
        source->streams_errors = choice == 0;
        return true;
    case MEANS_START:
        TRY(read_choice(text, (const char *[]){"earliest", "latest", "committed", NULL}, &choice, err));
        source->start = (StartOffset)choice;
        return true;
    default:
        if (strcmp(setting->property, "client.id") != 0) text = arena_text(arena, value->text);
        if (*text) ARENA_PUSH(arena, &source->properties, (KafkaProperty){setting->property, text});
        return true;
    }
}

static bool gather_arguments(const AstExpr *engine, AstSetting *given, Error *err) {
    if (engine->args.count > POSITIONAL_SETTINGS)
        return FAIL_AT(err, engine->position, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "Kafka takes at most %d arguments",
                       POSITIONAL_SETTINGS);
    for (size_t i = 0; i < engine->args.count; i++) {
        const AstExpr *arg = engine->args.items[i];
        given[i] = (AstSetting){known_settings[i].name, arg->literal, arg->position};
        if (arg->kind == AST_IDENTIFIER && i > MEANS_TOPICS)
            given[i].value = (Literal){LITERAL_STRING, .text = str_from(arg->name)};
        else if (arg->kind != AST_LITERAL)
            return FAIL_AT(err, arg->position, ERR_BAD_ARGUMENTS,
                           "%s must be a literal; named collections are not supported", given[i].name);
    }
    return true;
}

/* Settings that are not Kafka's are those of the format. */
static bool gather_setting(const AstSetting *setting, AstSetting *given, Settings *format_settings, Error *err) {
    if (!str_starts_with(str_from(setting->name), STR("kafka_")))
        return settings_set(format_settings, setting->name, &setting->value, err);
    Suggestion suggestion = {.wanted = setting->name};
    for (size_t i = 0; i < COUNT_OF(known_settings); i++) {
        suggestion_offer(&suggestion, known_settings[i].name);
        if (strcmp(known_settings[i].name, setting->name) != 0) continue;
        if (given[i].name) return FAIL(err, ERR_BAD_ARGUMENTS, "%s is given twice", setting->name);
        given[i] = *setting;
        return true;
    }
    error_set(err, ERR_UNKNOWN_SETTING, "the setting %s is not supported", excerpt(str_from(setting->name)).text);
    return WITH_SUGGESTION(err, &suggestion);
}

static void declare_virtuals(Field *virtuals) {
    const Type *text = type_of(TYPE_STRING), *repeated_text = type_with_low_cardinality(text, true);
    virtuals[VIRTUAL_TOPIC] = (Field){"_topic", repeated_text};
    virtuals[VIRTUAL_KEY] = (Field){"_key", text};
    virtuals[VIRTUAL_OFFSET] = (Field){"_offset", type_of(TYPE_UINT64)};
    virtuals[VIRTUAL_PARTITION] = (Field){"_partition", type_of(TYPE_UINT64)};
    virtuals[VIRTUAL_TIMESTAMP] = (Field){"_timestamp", type_nullable(type_of(TYPE_DATETIME))};
    virtuals[VIRTUAL_TIMESTAMP_MS] = (Field){"_timestamp_ms", type_nullable(type_datetime64(3, NULL))};
    virtuals[VIRTUAL_HEADER_NAMES] = (Field){"_headers.name", type_array(text)};
    virtuals[VIRTUAL_HEADER_VALUES] = (Field){"_headers.value", type_array(text)};
    virtuals[VIRTUAL_TABLE] = (Field){"_table", repeated_text};
    virtuals[VIRTUAL_RAW_MESSAGE] = (Field){"_raw_message", text};
    virtuals[VIRTUAL_ERROR] = (Field){"_error", text};
}

static bool check_columns(const AstCreate *create, Error *err) {
    VEC_EACH (column, &create->columns) {
        if (column->default_kind == AST_DEFAULT_NONE || column->default_kind == AST_DEFAULT_ALIAS) continue;
        error_set(err, ERR_BAD_ARGUMENTS, "a column of a Kafka table cannot have DEFAULT or MATERIALIZED");
        error_set_position(err, column->position);
        return WITH_HINT(err, "make it Nullable, and put the default in the view or on its target");
    }
    return true;
}

bool kafka_table_plan(const Object *object, FindInputFormat find_format, Source **out, Error *err) {
    const AstCreate *create = object->create;
    Arena *arena = object->planning.arena;
    Settings *settings = arena_copy(arena, object->planning.settings, sizeof *settings);
    AstSetting given[COUNT_OF(known_settings)] = {0};
    TRY(check_columns(create, err) && gather_arguments(create->engine, given, err));
    VEC_EACH (setting, &create->settings)
        TRY(gather_setting(setting, given, settings, err) || WITH_POSITION(err, setting->position));

    Source *source = *out = ARENA_NEW(arena, Source);
    *source = (Source){.id = object->definition.id,
                       .database = object->database,
                       .name = object->name,
                       .definition = object->definition.text,
                       .brokers = "",
                       .group = "",
                       .max_rows_per_message = 1,
                       .settings = settings,
                       .declared = object->table->declared};
    declare_virtuals(source->virtuals);
    for (size_t i = 0; i < COUNT_OF(known_settings); i++) {
        if (!given[i].name || apply_setting(object, find_format, &known_settings[i], &given[i].value, source, err))
            continue;
        error_set_position(err, given[i].position);
        return WITH_CONTEXT(err, "%s", given[i].name);
    }
    const bool is_given[] = {*source->brokers, source->topics.count, *source->group, source->format};
    for (size_t i = 0; i < COUNT_OF(is_given); i++) {
        if (is_given[i]) continue;
        error_set(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "a Kafka table needs %s", known_settings[i].name);
        error_set_position(err, create->engine->position);
        return WITH_HINT(err, "write ENGINE = Kafka('host:9092', 'topic', 'group', 'JSONEachRow')");
    }
    return true;
}
