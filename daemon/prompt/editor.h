/* Reads statements from the terminal. A statement is edited as a whole, however many lines it has. */
#pragma once

#include "daemon/runner.h"

typedef struct Editor Editor;

Editor *editor_new(ScriptRunner runner); /* The runner gives the names to complete. */
void editor_release(Editor **editor);
/* Gives text that ends with a semicolon, or none if it was abandoned. False when the user leaves. */
bool editor_read(Editor *editor, Buffer *entry);
