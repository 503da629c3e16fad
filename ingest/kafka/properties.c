#include "ingest/kafka/properties.h"

#include "ingest/kafka/status.h"

#include <glib.h>
#include <librdkafka/rdkafka.h>

#define BROKERS_PROPERTY "bootstrap.servers"

enum { FETCH_BYTES_DEFAULT = 2 << 20 };

/* Prefetching is kept small: it bounds memory, and messages are still in the cache when they are decoded. */
static const KafkaProperty defaults[] = {
    {"client.id", "riffle"},
    {"check.crcs", "true"},
    {"socket.nagle.disable", "true"},
    {"socket.keepalive.enable", "true"},
    {"reconnect.backoff.max.ms", "2000"},
    {"fetch.error.backoff.ms", "100"},
    {"fetch.wait.max.ms", "250"},
    {"queued.min.messages", "10000"},
    {"queued.max.messages.kbytes", "4096"},
};

/* Reading exactly once depends on these. */
static const KafkaProperty fixed[] = {
    {"enable.auto.commit", "false"},  {"enable.auto.offset.store", "false"}, {"auto.offset.reset", "error"},
    {"enable.partition.eof", "true"}, {"allow.auto.create.topics", "false"}, {"statistics.interval.ms", "0"},
};

static const char *const credential_prefixes[] = {"sasl.", "ssl.key", "ssl.certificate", "ssl.engine"};

static bool is_fixed(const char *name) {
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        if (!strcmp(name, fixed[i].name)) return true;
    return !strcmp(name, "group.id") || !strcmp(name, "transactional.id") || !strcmp(name, "auto.commit.enable");
}

static void suggest_property(rd_kafka_conf_t *conf, const char *name, Error *err) {
    static const char *const without_default[] = {BROKERS_PROPERTY,  "sasl.username",           "sasl.password",
                                                  "ssl.ca.location", "ssl.key.location",        "ssl.key.password",
                                                  "client.rack",     "ssl.certificate.location"};
    Suggestion suggestion = {.wanted = name};
    size_t count;
    const char **names_and_values = rd_kafka_conf_dump(conf, &count);
    for (size_t i = 0; i < count; i += 2) suggestion_offer(&suggestion, names_and_values[i]);
    for (size_t i = 0; i < COUNT_OF(without_default); i++) suggestion_offer(&suggestion, without_default[i]);
    error_suggest(err, &suggestion);
    rd_kafka_conf_dump_free(names_and_values, count);
}

static bool check_property(KafkaProperty property, Error *err) {
    Reason why;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_res_t verdict = rd_kafka_conf_set(conf, property.name, property.value, why.text, sizeof why.text);
    if (verdict != RD_KAFKA_CONF_OK) error_set(err, ERR_INVALID_CONFIG_PARAMETER, "librdkafka says: %s", why.text);
    if (verdict == RD_KAFKA_CONF_UNKNOWN) suggest_property(conf, property.name, err);
    rd_kafka_conf_destroy(conf);
    return verdict == RD_KAFKA_CONF_OK;
}

bool kafka_section_add(KafkaSection *section, const char *name, const char *value, Arena *arena, Error *err) {
    KafkaProperty property = {arena_text(arena, str_from(name)), arena_text(arena, str_from(value))};
    if (!strchr(name, '.') && strcmp(name, "log_level") != 0) g_strdelimit((char *)property.name, "_", '.');
    if (!strcmp(property.name, "metadata.broker.list")) property.name = BROKERS_PROPERTY;
    if (!strcmp(property.name, "sasl.mechanisms")) property.name = "sasl.mechanism";
    if (is_fixed(property.name)) {
        error_set(err, ERR_INVALID_CONFIG_PARAMETER, "riffle sets %s itself", property.name);
        return WITH_HINT(err, "a table chooses its group and start with kafka_group_name and kafka_start_offset");
    }
    TRY(check_property(property, err));
    ARENA_PUSH(arena, &section->properties, property);
    return true;
}

static const char *last_value(const KafkaProperties *properties, const char *name, const char *otherwise) {
    VEC_EACH (property, properties)
        if (!strcmp(property->name, name)) otherwise = property->value;
    return otherwise;
}

static const char *own_brokers(const KafkaSection *section) {
    return last_value(&section->properties, BROKERS_PROPERTY, NULL);
}

static const KafkaSection *find_section(const KafkaSections *sections, const char *table) {
    VEC_EACH (section, sections)
        if (!g_strcmp0(section->table, table)) return section;
    return NULL;
}

const char *kafka_section_brokers(const KafkaSection *section, const KafkaSections *sections) {
    const KafkaSection *general = find_section(sections, NULL);
    return own_brokers(section) || !general ? own_brokers(section) : own_brokers(general);
}

static const char *first_credential(const KafkaSection *section) {
    VEC_EACH (property, &section->properties)
        for (size_t i = 0; i < COUNT_OF(credential_prefixes); i++)
            if (g_str_has_prefix(property->name, credential_prefixes[i])) return property->name;
    return NULL;
}

bool kafka_sections_check(const KafkaSections *sections, Error *err) {
    VEC_EACH (section, sections) {
        const char *credential = first_credential(section);
        if (!credential || kafka_section_brokers(section, sections)) continue;
        error_set(err, ERR_INVALID_CONFIG_PARAMETER, "[kafka%s%s] has %s but does not say which brokers it is for",
                  section->table ? " " : "", section->table ? section->table : "", credential);
        return WITH_HINT(err, "add " BROKERS_PROPERTY " = HOST:PORT,... to the section");
    }
    return true;
}

static GStrv split_brokers(const char *list) {
    GStrv brokers = g_strsplit(list, ",", -1);
    for (GStrv broker = brokers; *broker; broker++) g_strstrip(*broker);
    return brokers;
}

static bool section_covers(const KafkaSection *section, const KafkaSections *sections, const char *wanted_brokers) {
    const char *named_brokers = kafka_section_brokers(section, sections);
    if (!named_brokers) return true;
    g_auto(GStrv) named = split_brokers(named_brokers);
    g_auto(GStrv) wanted = split_brokers(wanted_brokers);
    for (GStrv broker = wanted; *broker; broker++)
        if (!g_strv_contains((const char *const *)named, *broker)) return false;
    return true;
}

static void add_all(KafkaProperties *all, const KafkaProperty *more, size_t count, Arena *arena) {
    for (size_t i = 0; i < count; i++) {
        KafkaProperty copy = {arena_text(arena, str_from(more[i].name)), arena_text(arena, str_from(more[i].value))};
        ARENA_PUSH(arena, all, copy);
    }
}

/* Kerberos needs no credential among the properties: it takes the ticket of the process. */
static bool check_kerberos(const KafkaProperties *properties, Error *err) {
    const char *protocol = last_value(properties, "security.protocol", "");
    bool uses_sasl = !g_ascii_strcasecmp(protocol, "sasl_plaintext") || !g_ascii_strcasecmp(protocol, "sasl_ssl");
    bool uses_kerberos = uses_sasl && !strcmp(last_value(properties, "sasl.mechanism", "GSSAPI"), "GSSAPI");
    if (!uses_kerberos || last_value(properties, BROKERS_PROPERTY, NULL)) return true;
    error_set(err, ERR_INVALID_CONFIG_PARAMETER,
              "the SASL mechanism is GSSAPI, and no [kafka] section lists the table's brokers");
    return WITH_HINT(err,
                     "set kafka_sasl_mechanism; or, for Kerberos, list the brokers in a section's " BROKERS_PROPERTY);
}

bool kafka_properties_of(const Source *source, const KafkaSections *sections, Arena *arena, KafkaProperties *out,
                         Error *err) {
    const char *table = arena_printf(arena, "%s.%s", source->database, source->name);
    const KafkaSection *general = find_section(sections, NULL), *own = find_section(sections, table);
    if (own && !section_covers(own, sections, source->brokers)) {
        error_set(err, ERR_INVALID_CONFIG_PARAMETER, "[kafka %s] is for the brokers %s, but the table names %s", table,
                  kafka_section_brokers(own, sections), excerpt(str_from(source->brokers)).text);
        return WITH_HINT(err, "list each of the table's brokers in the section's " BROKERS_PROPERTY);
    }
    *out = (KafkaProperties){0};
    add_all(out, defaults, COUNT_OF(defaults), arena);
    add_all(out, source->properties.items, source->properties.count, arena);
    if (general && section_covers(general, sections, source->brokers))
        add_all(out, general->properties.items, general->properties.count, arena);
    if (own) add_all(out, own->properties.items, own->properties.count, arena);
    TRY(check_kerberos(out, err));
    /* librdkafka refuses a fetch.max.bytes below message.max.bytes. */
    long fetch_bytes = MAX(strtol(last_value(out, "message.max.bytes", "0"), NULL, 0), (long)FETCH_BYTES_DEFAULT);
    if (!last_value(out, "fetch.max.bytes", NULL))
        ARENA_PUSH(arena, out, (KafkaProperty){"fetch.max.bytes", arena_printf(arena, "%ld", fetch_bytes)});
    add_all(out, fixed, COUNT_OF(fixed), arena);
    add_all(out, &(KafkaProperty){BROKERS_PROPERTY, source->brokers}, 1, arena);
    return true;
}
