/* librdkafka's mock cluster on loopback, and a thread that produces the scenes' events to it. */
#pragma once

#include "engine/base/error.h"

typedef struct MockKafka MockKafka;

MUST_USE bool mock_kafka_open(MockKafka **out, Error *err);
const char *mock_kafka_address(const MockKafka *mock);
void mock_kafka_start_producing(MockKafka *mock, int rate_percent); /* Of each scene's own rate. */
void mock_kafka_release(MockKafka **mock);
