/* What a statement may not do to a Kafka table. */
#include "engine/engine_state.h"
#include "engine/statements/run.h"

static const char *property_of(const Source *table, const char *name) {
    VEC_EACH (property, &table->properties)
        if (!strcmp(property->name, name)) return property->value;
    return "";
}

static bool same_property(const Source *a, const Source *b, const char *name) {
    return !strcmp(property_of(a, name), property_of(b, name));
}

static bool gives_password(const AstStatement *statement) {
    VEC_EACH (command, &statement->alters)
        if (ast_find_setting(&command->settings, "kafka_sasl_password")) return true;
    return false;
}

/* Only someone who knows a password may choose where it is sent, and how. */
static bool check_password_stays(const AstStatement *statement, const Source *old, const Source *table, Error *err) {
    if (!*property_of(table, "sasl.password") || gives_password(statement)) return true;
    if (!strcmp(old->brokers, table->brokers) && same_property(old, table, "security.protocol") &&
        same_property(old, table, "sasl.mechanism"))
        return true;
    error_set(err, ERR_ACCESS_DENIED, "%s has a password, and this would change its brokers, protocol or mechanism",
              excerpt(str_from(old->name)).text);
    return WITH_HINT(err, "change them with an ALTER that also gives kafka_sasl_password");
}

bool check_kafka_tables(const Run *run, const Catalog *before, const Catalog *after, Error *err) {
    const EngineHost *host = &run->engine->host;
    VEC_EACH (object, &after->objects) {
        const Source *table = (*object)->source;
        if (!table) continue;
        const Object *known = catalog_by_id(before, table->id);
        const Source *old = known ? known->source : NULL;
        if (old) TRY(check_password_stays(run->statement, old, table, err));
        bool is_redefined = !known || strcmp(known->definition.text, table->definition) != 0;
        if (is_redefined && host->check_source) TRY(host->check_source(host->context, table, err));
    }
    return true;
}
