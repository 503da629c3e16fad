#include "daemon/screen.h"

#include "daemon/streams.h"

#include <glib.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_ROWS = 24, DEFAULT_COLUMNS = 80, ROWS_MIN = 3 };
#define CURSOR_HOME "\033[H"
#define ERASE_RIGHT "\033[K"
#define ERASE_BELOW "\033[J"

ScreenSize screen_size(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row || !size.ws_col)
        return (ScreenSize){DEFAULT_ROWS, DEFAULT_COLUMNS};
    return (ScreenSize){size.ws_row, size.ws_col};
}

bool screen_has_input(void) { return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) > 0; }

static GStrv split_lines(Str text) {
    g_autofree char *valid = g_utf8_make_valid(text.data, (gssize)text.size);
    if (g_str_has_suffix(valid, "\n")) valid[strlen(valid) - 1] = '\0';
    return g_strsplit(valid, "\n", -1);
}

/* Breaks a line into rows, short of the last column: erasing from there would take its character too. */
static void add_rows(GPtrArray *rows, const char *line, size_t columns) {
    do {
        const char *end = line;
        for (size_t used = 0; *end; end = g_utf8_next_char(end)) {
            used += g_unichar_iswide(g_utf8_get_char(end)) ? 2 : 1;
            if (used >= columns && end > line) break;
        }
        g_ptr_array_add(rows, g_strndup(line, (gsize)(end - line)));
        line = end;
    } while (*line);
}

void screen_fit(Str text, ScreenSize size, Buffer *out) {
    g_auto(GStrv) lines = split_lines(text);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    for (GStrv line = lines; *line; line++) add_rows(rows, *line, size.columns);
    size_t room = MAX(size.rows, ROWS_MIN) - 1; /* The cursor rests on the last row. */
    size_t shown = rows->len <= room ? rows->len : room - 1;
    for (size_t i = 0; i < shown; i++) buffer_printf(out, "%s\n", (const char *)rows->pdata[i]);
    if (shown < rows->len) buffer_printf(out, "(%zu more lines)\n", rows->len - shown);
}

/* Writing over the last frame, where clearing first would flicker. */
bool screen_show_frame(Str frame, Error *err) {
    if (!isatty(STDOUT_FILENO))
        return stream_write(STDOUT_FILENO, frame, err) && stream_write(STDOUT_FILENO, STR("\n"), err);
    AUTO(buffer) Buffer screen = {0};
    buffer_append_text(&screen, CURSOR_HOME);
    g_auto(GStrv) lines = split_lines(frame);
    for (GStrv line = lines; *line; line++) buffer_printf(&screen, "%s" ERASE_RIGHT "\n", *line);
    buffer_append_text(&screen, ERASE_BELOW);
    return stream_write(STDOUT_FILENO, buffer_str(&screen), err);
}
