/* Lines on standard error: with a time for people, with a priority for the journal. Any thread may log. */
#pragma once

#include "engine/base/error.h"

#include <syslog.h>

/* `priority` is syslog's. A line that was written in the last minute is dropped, as are lines beyond a steady rate,
 * which are counted. LOG_CRIT always gets through. */
PRINTF(2) void log_line(int priority, const char *format, ...);
void log_set_threshold(int least_urgent_priority);
