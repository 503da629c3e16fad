#include "daemon/demo/scenes.h"

#include <inttypes.h>

enum { CUSTOMERS = 20000 };
enum { USERS = 200000, CLICKS_PER_BROKEN_ONE = 100000, VISITS_PER_FARMED_ONE = 10, FARMS = 3, READERS = 5000 };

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

/* One message with the steps of a new account. People stop anywhere on the way; a farm goes straight to the coupon. */
static void write_shop_visit(GRand *random, int64_t now_seconds, Buffer *out) {
    static const char *const steps[] = {"signup", "browse", "claim", "browse", "redeem"};
    bool is_farmed = !g_rand_int_range(random, 0, VISITS_PER_FARMED_ONE);
    unsigned account = g_rand_int(random), device = is_farmed ? skewed(random, FARMS) : account;
    unsigned count = COUNT_OF(steps) - (is_farmed ? 0 : skewed(random, COUNT_OF(steps)));
    for (unsigned i = 0; i < count; i++) {
        if (is_farmed && !strcmp(steps[i], "browse")) continue;
        buffer_printf(out, "{\"time\":%" PRId64 ".%u,\"account\":%u,\"step\":\"%s\",", now_seconds, i, account,
                      steps[i]);
        buffer_printf(out, "\"details\":{\"device\":\"d-%u\",\"coupon\":\"NEW10\"}}\n", device);
    }
}

static void write_page_read(GRand *random, int64_t now_seconds, Buffer *out) {
    buffer_printf(out, "{\"time\":%" PRId64 ",\"reader\":%u,\"pages\":%u}", now_seconds, skewed(random, READERS),
                  1 + skewed(random, 4));
}

static void write_profile(GRand *random, int64_t now_seconds, Buffer *out) {
    buffer_printf(out, "{\"customer\":%u,\"properties\":{\"plan\":\"%s\"}}", skewed(random, CUSTOMERS),
                  g_rand_boolean(random) ? "gold" : "basic");
}

/* Visitors come in waves. A cart is dated almost an hour back, so that it counts as abandoned within seconds. */
static void write_store_event(GRand *random, int64_t now_seconds, Buffer *out) {
    enum { WAVE_SECONDS = 16, CART_AGE_SECONDS = 3597 };
    static const char *const names[] = {"visit", "view", "purchase", "cart", "claim", "redeem"};
    const char *name = names[skewed(random, COUNT_OF(names))];
    if (!strcmp(name, "visit") && now_seconds % WAVE_SECONDS >= WAVE_SECONDS / 2) name = "view";
    buffer_printf(out, "{\"customer\":%u,\"time\":%" PRId64 ",\"event\":\"%s\",\"properties\":{\"amount\":%d}}",
                  skewed(random, CUSTOMERS), now_seconds - (strcmp(name, "cart") ? 0 : CART_AGE_SECONDS), name,
                  g_rand_int_range(random, 5, 400));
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
    {
        .topic = "shop",
        .events_per_second = 100,
        .write_event = write_shop_visit,
        .caption = "Coupon farms, from accounts' paths",
        .query = "SELECT * FROM coupon_farms ORDER BY accounts DESC LIMIT 3",
    },
    {
        .topic = "page-reads",
        .events_per_second = 2000,
        .write_event = write_page_read,
        .caption = "Where three readers stand this hour, by way of the topic page-totals",
        .query =
            "SELECT reader, total AS pages, place, exact.top_percent AS top_percent, rough.top_percent AS by_histogram "
            "FROM exact_rank AS exact JOIN rank_by_histogram AS rough USING (hour, reader, total) "
            "WHERE hour = toStartOfHour(now()) AND reader IN (1, 30, 200) ORDER BY reader",
    },
    {.topic = "store-profiles", .events_per_second = 500, .write_event = write_profile},
    {.topic = "store-rules"},
    {.topic = "store-segment-changes"},
    {
        .topic = "store-events",
        .events_per_second = 5000,
        .write_event = write_store_event,
        .caption = "What has moved customers into and out of segments",
        .query = "SELECT cause, sum(entered) AS entries, sum(exited) AS exits FROM segment_moves "
                 "GROUP BY cause ORDER BY cause",
    },
    {0},
};
