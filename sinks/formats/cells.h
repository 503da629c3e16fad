/* The text of each value in a column. Formats spell a whole column at a time, and then put the cells in rows. */
#pragma once

#include "engine/columns/column.h"
#include "engine/json/lanes.h"
#include "engine/query/settings.h"

typedef enum CellStyle {
    CELL_ESCAPED,       /* TabSeparated. */
    CELL_RAW,           /* TabSeparatedRaw. */
    CELL_CSV,           /* A tuple becomes several fields. */
    CELL_QUOTED,        /* Values. */
    CELL_JSON,          /* Strings keep their bytes. */
    CELL_JSON_UTF8,     /* What is not UTF-8 is replaced. */
    CELL_JSON_INDENTED, /* The same, laid out as in the rows of FORMAT JSON. */
    CELL_DISPLAY,       /* For a terminal: valid UTF-8 with no control characters but line feeds. */
} CellStyle;

/* Starts as {0}, and can be filled again and again. */
typedef struct Cells {
    Buffer text, bounds;   /* Cell i spans bounds[i] to bounds[i + 1], which are size_t. */
    const uint32_t *codes; /* The cell of each row, borrowed from a dictionary; else row i has cell `i & mask`. */
    size_t mask;
} Cells;

void cells_release(Cells *cells);
void cells_fill(Cells *cells, const Column *column, CellStyle style, const Settings *settings);

/* The result is padded. */
static inline Str cells_at(const Cells *cells, size_t row) {
    const size_t *bounds = (const size_t *)cells->bounds.data + (cells->codes ? cells->codes[row] : row & cells->mask);
    return (Str){cells->text.data + bounds[0], bounds[1] - bounds[0]};
}

/* For padded text, such as a cell. */
static inline void buffer_append_padded(Buffer *out, Str text) {
    lanes_copy(buffer_reserve(out, text.size), text.data, text.size);
    out->size += text.size;
}

/* Appends a string as the style spells it. */
void cell_write_text(Buffer *out, const char *text, CellStyle style);
/* How many terminal columns a padded line in CELL_DISPLAY takes. */
size_t display_width(Str line);
/* One long value must not stretch every row, so lines are padded to this width at most. */
enum { DISPLAY_WIDTH_MAX = 250 };
static inline size_t display_padding(size_t taken, size_t width) {
    size_t wanted = MIN(width, (size_t)DISPLAY_WIDTH_MAX);
    return wanted - MIN(taken, wanted);
}
/* Appends a column's name in CELL_DISPLAY, on one line. */
void display_write_name(Buffer *out, const char *name);
