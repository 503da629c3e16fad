/* The statements that a user has entered, in this run and in earlier ones. */
#pragma once

#include "engine/base/str.h"

#include <histedit.h>

History *history_open(void);
/* Also adds it to the file, unless it begins with a space or may hold a secret. Without a file, history is not kept. */
void history_add(History *entries, const char *entry);
