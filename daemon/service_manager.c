#include "daemon/service_manager.h"

#include "daemon/overview.h"
#include "engine/base/lock.h"

#include <glib.h>
#include <inttypes.h>
#include <systemd/sd-daemon.h>

enum { BEAT_INTERVAL_MS_MAX = 5000, BEATS_PER_WATCHDOG_PERIOD = 3 };

static Mutex phase_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_stopping;

/* A reload may end after stopping has begun, and must not take that back. */
static void announce_phase(const char *message, bool is_last) {
    LOCK(&phase_mutex);
    if (!is_stopping) sd_notify(false, message);
    is_stopping |= is_last;
}

void service_manager_ready(void) { announce_phase("READY=1", false); }
void service_manager_stopping(void) { announce_phase("STOPPING=1\nSTATUS=Committing and stopping", true); }

void service_manager_reloading(void) {
    g_autofree char *message = g_strdup_printf("RELOADING=1\nMONOTONIC_USEC=%" PRId64, g_get_monotonic_time());
    announce_phase(message, false);
}

static void describe(const Overview *overview, Buffer *out) {
    size_t reading = 0;
    int64_t lag = 0;
    double messages_per_second = 0;
    VEC_EACH (source, &overview->sources) {
        SourceTotals totals = source_totals(source);
        reading += !strcmp(source_state(source), "reading");
        lag += MAX(totals.lag, 0);
        messages_per_second += totals.messages_per_second;
    }
    buffer_printf(out, "Reading %zu of %zu sources, %.0f messages a second, lag %" PRId64, reading,
                  overview->sources.count, messages_per_second, lag);
    if (overview->hold) buffer_printf(out, "; held back: %s", overview->hold);
    if (overview->reloads.refusal.text[0])
        buffer_printf(out, "; the last reload was refused: %s", overview->reloads.refusal.text);
}

void service_manager_beat(const Overview *overview) {
    AUTO(buffer) Buffer text = {0};
    describe(overview, &text);
    /* A line end would begin another assignment. */
    g_autofree char *line = g_strdelimit(g_utf8_make_valid(buffer_text(&text), -1), "\r\n", ' ');
    sd_notifyf(false, "WATCHDOG=1\nSTATUS=%s", line);
}

uint64_t service_manager_beat_interval_ms(void) {
    if (!g_getenv("NOTIFY_SOCKET")) return 0;
    uint64_t period_us;
    if (sd_watchdog_enabled(false, &period_us) <= 0) return BEAT_INTERVAL_MS_MAX;
    return CLAMP(period_us / G_TIME_SPAN_MILLISECOND / BEATS_PER_WATCHDOG_PERIOD, 1, BEAT_INTERVAL_MS_MAX);
}
