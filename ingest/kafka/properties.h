/* Which librdkafka properties a table's clients get. */
#pragma once

#include "engine/source.h"

typedef VEC(KafkaProperty) KafkaProperties;

/* A [kafka] section of the configuration. If it names bootstrap.servers, it is only for those brokers. */
typedef struct KafkaSection {
    const char *table; /* "database.name", or NULL for every table. */
    KafkaProperties properties;
} KafkaSection;
typedef VEC(KafkaSection) KafkaSections;

/* Adds a property, unless librdkafka refuses it or riffle must set it itself. `_` may stand for `.`. */
MUST_USE bool kafka_section_add(KafkaSection *section, const char *name, const char *value, Arena *arena, Error *err);
/* Or NULL for any. A table's section that names no brokers is for those of the general one. */
const char *kafka_section_brokers(const KafkaSection *section, const KafkaSections *sections);
/* Refuses credentials that are not tied to named brokers: anyone who can create a table could have them sent away. */
MUST_USE bool kafka_sections_check(const KafkaSections *sections, Error *err);

/* In the order in which to set them: riffle's defaults, the table's settings, then the sections that apply. */
MUST_USE bool kafka_properties_of(const Source *source, const KafkaSections *sections, Arena *arena,
                                  KafkaProperties *out, Error *err);
