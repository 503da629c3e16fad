/* The thread that looks after one Kafka table: it finds the partitions, and keeps readers running on them. */
#pragma once

#include "ingest/kafka/feed.h"

typedef struct Consumer Consumer;

Consumer *consumer_start(Engine *engine, const KafkaOptions *options, const Source *source);
Feed *consumer_feed(const Consumer *consumer);
void consumer_ask_to_stop(Consumer *consumer);
void consumer_release(Consumer **consumer); /* Stops it and waits, which takes a few seconds if no broker answers. */
