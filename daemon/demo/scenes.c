#include "daemon/demo/scenes.h"

#include <inttypes.h>

enum { USERS = 200000, CLICKS_PER_BROKEN_ONE = 100000 };

/* Below `count`, and more often low than high. */
static unsigned skewed(GRand *random, unsigned count) {
    double share = g_rand_double(random);
    return (unsigned)(share * share * count);
}

static void write_click(GRand *random, int64_t now_seconds, Buffer *out) {
    static const char *const countries[] = {"US", "IN", "BR", "DE", "JP", "NG", "MX", "FR", "ID", "NZ"};
    static const char *const actions[] = {"view", "search", "add_to_cart", "purchase"};
    if (!g_rand_int_range(random, 0, CLICKS_PER_BROKEN_ONE)) {
        buffer_append_text(out, "{\"time\":\"last Tuesday\",\"user_id\":1}");
        return;
    }
    unsigned user = skewed(random, USERS), action = skewed(random, COUNT_OF(actions));
    int cents = action == COUNT_OF(actions) - 1 ? g_rand_int_range(random, 100, 20000) : 0;
    buffer_printf(out, "{\"time\":%" PRId64 ",\"user_id\":%u,\"country\":\"%s\",\"action\":\"%s\",\"amount\":%d.%02d}",
                  now_seconds, user, countries[user * COUNT_OF(countries) / USERS], actions[action], cents / 100,
                  cents % 100);
}

const Scene scenes[] = {
    {
        .topic = "clicks",
        .events_per_second = 50000,
        .write_event = write_click,
        .caption = "Top countries, from the hourly rollup",
        .query = "SELECT country, countMerge(events) AS clicks, uniqExactMerge(users) AS people, "
                 "round(sumMerge(revenue)) AS spent FROM clicks_hourly GROUP BY country ORDER BY clicks DESC LIMIT 4",
    },
    {0},
};
