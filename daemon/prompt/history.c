#include "daemon/prompt/history.h"

#include "engine/sql/format.h"
#include "engine/sql/lexer.h"

#include <glib.h>

enum { ENTRIES_MAX = 2000 };

static char *file_path(void) { return g_build_filename(g_get_user_state_dir(), "riffle", "history", NULL); }

History *history_open(void) {
    History *entries = history_init();
    HistEvent event;
    history(entries, &event, H_SETSIZE, ENTRIES_MAX);
    history(entries, &event, H_SETUNIQUE, 1);
    g_autofree char *path = file_path();
    history(entries, &event, H_LOAD, path);
    return entries;
}

static bool is_private(Str entry) {
    for (Token token = lex(entry, 0); token.kind != TOKEN_END; token = lex(entry, token.end))
        if (token.kind != TOKEN_STRING && names_a_secret(token.text)) return true;
    return entry.data[0] == ' ';
}

/* Reads the file afresh, to keep what other prompts have added meanwhile. libedit gives it the mode 0600. */
static void add_to_file(const char *entry) {
    g_autofree char *path = file_path();
    g_autofree char *directory = g_path_get_dirname(path);
    if (g_mkdir_with_parents(directory, 0700)) return;
    History *saved = history_open();
    HistEvent event;
    history(saved, &event, H_ENTER, entry);
    history(saved, &event, H_SAVE, path);
    history_end(saved);
}

void history_add(History *entries, const char *entry) {
    HistEvent event;
    history(entries, &event, H_ENTER, entry);
    if (!is_private(str_from(entry))) add_to_file(entry);
}
