/* yajl as the reference for the JSON scanner. Events are a text's numbers, keys and unescaped strings, in order. */
#pragma once

#include "engine/base/buffer.h"

bool yajl_accepts(Str text, Buffer *events); /* Whether the text starts with a value. */
void scanner_events(Str accepted_value, Buffer *events);
