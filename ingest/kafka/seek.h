/* Asks the brokers which offsets a SYSTEM SEEK means. */
#pragma once

#include "ingest/kafka/kafka.h"

/* Gives a position for each partition that the seek is about, or fails if any of them cannot go there. */
MUST_USE bool seek_positions(Engine *engine, const KafkaOptions *options, const Source *source, const Seek *seek,
                             Arena *arena, PositionList *out, Error *err);
