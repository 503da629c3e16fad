/* A thread that sends the messages of one destination, one transaction at a time. */
#pragma once

#include "sinks/kafka/producers.h"

typedef struct Sender Sender;

/* No earlier process on this data directory can have sent a message numbered `end_at_start` or above. */
Sender *sender_start(Engine *engine, const KafkaOptions *options, const Destination *destination,
                     uint64_t end_at_start);
bool sender_serves(const Sender *sender, const Destination *destination);
void sender_wake(Sender *sender);
OutputStatus sender_status(Sender *sender, const OutboxState *state, Arena *arena);
/* It ends once it has nothing more to send, or fails, or the deadline has passed. */
void sender_ask_to_stop(Sender *sender, int64_t deadline_ms);
void sender_release(Sender **sender); /* Waits for that. */
