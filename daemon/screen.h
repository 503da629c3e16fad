/* The user's terminal. */
#pragma once

#include "engine/base/buffer.h"

typedef struct ScreenSize {
    size_t rows, columns;
} ScreenSize;

ScreenSize screen_size(void); /* 24 by 80 if it does not say. */
bool screen_has_input(void);

/* Appends as much of the text as shows without scrolling, and says so if lines are left out. */
void screen_fit(Str text, ScreenSize size, Buffer *out);
/* Shows one frame of a live view: in place on a terminal, else one after another. */
MUST_USE bool screen_show_frame(Str frame, Error *err);
