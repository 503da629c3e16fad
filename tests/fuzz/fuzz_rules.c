/* A segment's rule, from its parser to its verdicts on a few entities and their events. */
#include "engine/types/print.h"
#include "tests/fuzz/fuzz.h"

static const char tables[] =
    "CREATE TABLE people (tenant_id UInt8, entity_id UInt8, properties String)"
    "  ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);"
    "CREATE TABLE rules (tenant_id UInt8, segment_id UInt8, rule String)"
    "  ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);"
    "CREATE TABLE acts (tenant_id UInt8, entity_id UInt8, event String, properties String, event_time DateTime)"
    "  ENGINE = MergeTree ORDER BY entity_id;"
    "CREATE TABLE audience ENGINE = Segments(people, rules, acts);"
    "INSERT INTO people VALUES (0, 1, "
    "'{\"n\":-1e300,\"s\":\"Ab\",\"t\":\"2024-03-04\",\"a\":[1,\"x\"],\"o\":{\"b\":true}}'),"
    "  (0, 2, '{\"n\":18446744073709551615,\"s\":null}');"
    "INSERT INTO acts SELECT 0, 1 + number % 2, ['a', 'b', 'c'][1 + number % 3], concat('{\"n\":', toString(number % "
    "4),"
    "  '}'), now() + 7200 - number * 1000 FROM numbers(20);"
    "INSERT INTO rules VALUES (0, 2, '{\"all\":[]}')";

static void run(Str rule) {
    enum { RULES_PER_ENGINE = 50 }; /* Nothing merges its parts. */
    static Host *host;
    static unsigned accepted;
    Error err;
    AUTO(buffer) Buffer script = {0};
    if (!host) {
        host = host_in_memory();
        buffer_append_text(&script, tables);
        MUST(run_script(host_engine(host), buffer_str(&script), NULL, &err));
        script.size = 0;
    }
    buffer_append_text(&script, "INSERT INTO rules VALUES (0, 1, ");
    print_quoted(&script, rule);
    buffer_append_text(&script, "); SELECT *, segmentExplain('audience', 0, 1, entity_id) FROM audience");
    if (run_script(host_engine(host), buffer_str(&script), NULL, &err) && ++accepted % RULES_PER_ENGINE == 0)
        host_release(&host);
}

static void seed(void) {
    static const char *const rules[] = {
        "{\"any\":[{\"segment\":\"2\"},{\"not\":{\"bucket\":[0,10],\"salt\":\"x\"}}],\"min\":2}",
        "{\"all\":[{\"prop\":\"n\",\"op\":\"between\",\"value\":[-1,9e18],\"if_missing\":true}]}",
        "{\"prop\":\"s\",\"op\":\"not_regex\",\"value\":\"^a.*\",\"ignore_case\":true}",
        "{\"prop\":\"t\",\"op\":\"in_window\",\"type\":\"datetime\",\"value\":{\"from\":\"-30d\",\"to\":\"+1w\"}}",
        "{\"all\":[{\"prop\":\"a\",\"op\":\"has_any\",\"value\":[1,2]},{\"prop\":\"o.b\",\"op\":\"eq\",\"value\":true}]"
        "}",
        "{\"event\":\"a\",\"where\":{\"prop\":\"n\",\"op\":\"in\",\"value\":[0,1]},\"window\":\"9d\",\"agg\":\"sum\","
        "\"of\":\"n\","
        "\"op\":\"gt\",\"value\":1}",
        "{\"event\":\"b\",\"window\":{\"from\":\"2024-01-01\"},\"agg\":\"uniq\",\"of\":\"n\"}",
        "{\"sequence\":[{\"event\":\"a\"},{\"event\":\"b\",\"absent\":true},{\"event\":\"c\"}],\"within\":\"1h\","
        "\"window\":\"30d\",\"same\":[\"n\"]}",
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) add_seed(str_from(rules[i]));
}

const Target rules_target = {"rules", run, seed};
