/* Decides where each partition of a topic is read from. No reader of the table may be running. */
#pragma once

#include "ingest/kafka/reader.h"
#include "ingest/kafka/survey.h"

typedef VEC(Assignment) AssignmentList;

/* Appends to `assignments`, on the heap, the partitions that can be read now. Where a position is new or retention has
 * passed it, the engine is told first. A log that ends before its position is stopped. */
MUST_USE bool place_partitions(Feed *feed, Client *client, const TopicSurvey *survey, AssignmentList *assignments,
                               Error *err);
/* Durably notes that a topic does not exist yet, so that all of its messages will be new. Readers may be running. */
MUST_USE bool place_missing_topic(Feed *feed, const char *topic, Error *err);
