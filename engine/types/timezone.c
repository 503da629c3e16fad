/* GLib reads the zone files. It cannot say where an offset ends, so each zone's changes are found once, by bisection,
 * and kept as a table of spans. */
#include "engine/types/timezone.h"

#include "engine/base/lock.h"
#include "engine/base/vec.h"
#include "engine/types/calendar.h"

#include <glib.h>

enum { ZONE_NAME_MAX = 64, FIXED_OFFSET_MAX_HOURS = 14 };
/* The offsets at these two ends hold for all times beyond them. GLib applies a zone's rules up to the year 2999. */
static const int64_t first_second = (int64_t)DATETIME64_MIN_DAYS * SECONDS_PER_DAY;
static const int64_t last_second = 32503680000;

struct TimeZone {
    const char *name;
    const ZoneSpan *spans; /* In order, from INT64_MIN to INT64_MAX without gaps. */
    size_t span_count;
};

static const TimeZone utc_zone = {"UTC", &(const ZoneSpan){INT64_MIN, INT64_MAX, 0}, 1};

static struct {
    Mutex mutex;
    GHashTable *by_name;
} known = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static int interval_at(GTimeZone *rules, int64_t utc) {
    return g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, utc);
}

/* The first second after `inside` that lies in another interval, or last_second. */
static int64_t interval_end(GTimeZone *rules, int64_t inside) {
    int interval = interval_at(rules, inside);
    int64_t outside = last_second;
    while (outside - inside > 1) {
        int64_t middle = inside + (outside - inside) / 2;
        *(interval_at(rules, middle) == interval ? &inside : &outside) = middle;
    }
    return outside;
}

static const TimeZone *zone_new(const char *name, GTimeZone *rules) {
    VEC(ZoneSpan) spans = {0};
    for (int64_t begin = first_second; begin < last_second; begin = interval_end(rules, begin)) {
        int32_t offset = g_time_zone_get_offset(rules, interval_at(rules, begin));
        ZoneSpan *last = spans.count ? &spans.items[spans.count - 1] : NULL;
        if (last && last->offset == offset) continue;
        if (last) last->end = begin;
        VEC_PUSH(&spans, (ZoneSpan){last ? begin : INT64_MIN, INT64_MAX, offset});
    }
    TimeZone *zone = NEW(TimeZone);
    *zone = (TimeZone){memory_copy_text(str_from(name)), spans.items, spans.count};
    return zone;
}

/* GLib also takes paths, offsets and POSIX rules, so only a name of this shape, found in the database, may reach it. */
static bool is_database_name(const char *name) {
    if (!g_ascii_isupper(name[0]) || strlen(name) > ZONE_NAME_MAX ||
        name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/_+-")] || strstr(name, "//"))
        return false;
    const char *directory = g_getenv("TZDIR");
    g_autofree char *path = g_build_filename(directory ? directory : "/usr/share/zoneinfo", name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static GTimeZone *find_rules(const char *name) {
    if (!g_regex_match_simple("^Fixed/UTC[+-]\\d\\d:(00|15|30|45):00\\z", name, 0, 0))
        return is_database_name(name) ? g_time_zone_new_identifier(name) : NULL;
    const char *offset = name + strlen("Fixed/UTC");
    return strtol(offset + 1, NULL, 10) <= FIXED_OFFSET_MAX_HOURS ? g_time_zone_new_identifier(offset) : NULL;
}

bool timezone_find(const char *name, const TimeZone **out, Error *err) {
    LOCK(&known.mutex);
    if (!known.by_name) {
        known.by_name = g_hash_table_new(g_str_hash, g_str_equal);
        g_hash_table_insert(known.by_name, (void *)utc_zone.name, (void *)&utc_zone);
    }
    const TimeZone *zone = g_hash_table_lookup(known.by_name, name);
    if (!zone) {
        g_autoptr(GTimeZone) rules = find_rules(name);
        if (!rules) {
            error_set(err, ERR_BAD_ARGUMENTS, "no time zone named %s", excerpt(str_from(name)).text);
            return WITH_HINT(err, "use a name from the tzdata package, such as 'UTC' or 'Asia/Shanghai'");
        }
        zone = zone_new(name, rules);
        g_hash_table_insert(known.by_name, (void *)zone->name, (void *)zone);
    }
    *out = zone;
    return true;
}

static void *find_system_zone(void *unused) {
    g_autofree char *link = g_file_read_link("/etc/localtime", NULL);
    const char *name = g_getenv("TZ") ? g_getenv("TZ") : link;
    if (!name || !name[0]) name = utc_zone.name;
    name += name[0] == ':';
    const char *directory = strstr(name, "zoneinfo/");
    if (directory) name = directory + strlen("zoneinfo/");
    const TimeZone *zone;
    Error err;
    if (timezone_find(name, &zone, &err)) return (void *)zone;
    g_autoptr(GTimeZone) rules = g_time_zone_new_local(); /* TZ holds a POSIX rule or a path. */
    return (void *)zone_new(name, rules);
}

const TimeZone *timezone_system(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, find_system_zone, NULL);
}

const TimeZone *timezone_utc(void) { return &utc_zone; }
const char *timezone_name(const TimeZone *zone) { return zone->name; }

static const ZoneSpan *find_span(const TimeZone *zone, int64_t utc) {
    const ZoneSpan *span = zone->spans;
    for (size_t count = zone->span_count; count > 1; count -= count / 2)
        if (span[count / 2].begin <= utc) span += count / 2;
    return span;
}

ZoneSpan timezone_span(const TimeZone *zone, int64_t utc) { return *find_span(zone, utc); }

int64_t timezone_to_utc(const TimeZone *zone, int64_t local) {
    /* The first span whose clocks had not yet ended by then. */
    int64_t bounded = MIN(MAX(local, first_second), last_second);
    const ZoneSpan *span = find_span(zone, bounded - ZONE_JUMP_MAX_SECONDS);
    while (bounded - span->offset >= span->end) span++;
    return (int64_t)((uint64_t)local - (uint64_t)span->offset);
}
