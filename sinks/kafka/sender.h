/* A thread that sends the messages of one destination, one transaction at a time. */
#pragma once

#include "sinks/kafka/producers.h"

typedef struct Sender Sender;

/* No earlier sender on this data directory can have sent the destination a message numbered `offered_below` or above.
 */
Sender *sender_start(Engine *engine, const KafkaOptions *options, const Destination *destination,
                     uint64_t offered_below);
bool sender_serves(const Sender *sender, const Destination *destination);
const char *sender_destination(const Sender *sender);
bool sender_is_obsolete(const Sender *sender, const OutboxState *state); /* It has no messages and no table. */
void sender_wake(Sender *sender);
OutputStatus sender_status(Sender *sender, const OutboxState *state, Arena *arena);
/* It ends once it has nothing more to send, or fails, or the deadline has passed. */
void sender_ask_to_stop(Sender *sender, int64_t deadline_ms);
uint64_t sender_finish(Sender **sender); /* Waits for that, and releases it. Gives a successor's `offered_below`. */
