/* The columns that come from a message's envelope and not from its value. */
#pragma once

#include "ingest/kafka/inbox.h"

/* For the `rows` rows of an inbox whose messages are all decoded. */
Column *virtual_column(const Inbox *inbox, VirtualColumn which, size_t rows);
