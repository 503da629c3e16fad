/* What the daemon tells systemd. Without it these do nothing. Any thread may call.
 *
 * Neither readiness nor the watchdog depends on Kafka: a restart would not bring a broker back. */
#pragma once

#include "engine/base/base.h"

typedef struct Overview Overview;

void service_manager_ready(void);
void service_manager_reloading(void); /* Until the next service_manager_ready. */
void service_manager_stopping(void);  /* For good. */

/* Feeds the watchdog, and gives the line that `systemctl status` shows. */
void service_manager_beat(const Overview *overview);
uint64_t service_manager_beat_interval_ms(void); /* 0 if nobody listens. */
