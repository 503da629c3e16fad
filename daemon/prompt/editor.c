#include "daemon/prompt/editor.h"

#include "daemon/prompt/completion.h"
#include "daemon/prompt/history.h"
#include "daemon/screen.h"
#include "engine/sql/lexer.h"

#include <glib.h>
#include <signal.h>

enum { LISTED_WORDS_MAX = 120 };
/* libedit's own commands cannot be called, so each that ours fall back on gets a spare key, which they then push. */
#define KEY_ACCEPT "\030a"
#define KEY_LINE_UP "\030u"
#define KEY_LINE_DOWN "\030d"
#define KEY_OLDER "\030o"
#define KEY_NEWER "\030n"

struct Editor {
    ScriptRunner runner;
    EditLine *line;
    History *history;
    bool is_abandoned;
};

static Editor *editor_of(EditLine *line) {
    Editor *editor;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static Str text_between(const char *begin, const char *end) { return (Str){begin, (size_t)(end - begin)}; }

static bool asks_to_leave(Str entry) {
    Token word = lex(entry, 0), next = lex(entry, word.end);
    if (token_is(&next, STR(";"))) next = lex(entry, next.end);
    return next.kind == TOKEN_END && (token_is(&word, STR("exit")) || token_is(&word, STR("quit")));
}

static bool is_complete(Str entry) {
    Token last = {0};
    for (Token token = lex(entry, 0); token.kind != TOKEN_END; token = lex(entry, token.end)) last = token;
    return last.kind == TOKEN_END || token_is(&last, STR(";")) || asks_to_leave(entry);
}

static unsigned char press(EditLine *line, const char *key) {
    el_push(line, key);
    return CC_NORM;
}

static unsigned char insert(EditLine *line, const char *text) {
    return el_insertstr(line, text) ? CC_ERROR : CC_REFRESH;
}

static unsigned char break_line(EditLine *line, wint_t key) { return insert(line, "\n"); }

static unsigned char enter(EditLine *line, wint_t key) {
    const LineInfo *text = el_line(line);
    return is_complete(text_between(text->buffer, text->lastchar)) ? press(line, KEY_ACCEPT) : break_line(line, key);
}

static unsigned char go_up(EditLine *line, wint_t key) {
    const LineInfo *text = el_line(line);
    Str before = text_between(text->buffer, text->cursor);
    return press(line, memchr(before.data, '\n', before.size) ? KEY_LINE_UP : KEY_OLDER);
}

static unsigned char go_down(EditLine *line, wint_t key) {
    const LineInfo *text = el_line(line);
    Str after = text_between(text->cursor, text->lastchar);
    return press(line, memchr(after.data, '\n', after.size) ? KEY_LINE_DOWN : KEY_NEWER);
}

static unsigned char abandon(EditLine *line, wint_t key) {
    editor_of(line)->is_abandoned = true;
    return press(line, KEY_ACCEPT);
}

static unsigned char suspend(EditLine *line, wint_t key) {
    (void)raise(SIGTSTP);
    return CC_NORM;
}

static void list_words(const Completion *completion) {
    size_t width = 0, listed = MIN(completion->words.count, LISTED_WORDS_MAX);
    for (size_t i = 0; i < listed; i++) width = MAX(width, strlen(completion->words.items[i]) + 2);
    size_t per_row = MAX((screen_size().columns - 1) / MAX(width, 1), 1);
    for (size_t i = 0; i < listed; i++)
        (void)fprintf(stderr, "%s%-*s", i % per_row ? "" : "\n", (int)width, completion->words.items[i]);
    if (listed < completion->words.count) (void)fprintf(stderr, "\nand %zu more", completion->words.count - listed);
    (void)fputc('\n', stderr);
}

/* Where no word has begun, or while pasted text is arriving, a tab is only a tab. */
static unsigned char complete(EditLine *line, wint_t key) {
    const LineInfo *text = el_line(line);
    Str before = text_between(text->buffer, text->cursor);
    bool follows_word = before.size && (is_word_char(text->cursor[-1]) || text->cursor[-1] == '.');
    if (!follows_word || screen_has_input()) return insert(line, "\t");
    AUTO(arena) Arena *arena = arena_new();
    Completion completion = completion_find(editor_of(line)->runner, before, arena);
    if (!completion.words.count) return CC_ERROR;
    if (completion.words.count > 1 && completion.shared.size <= completion.typed.size) {
        list_words(&completion);
        return CC_REDISPLAY;
    }
    el_deletestr(line, (int)completion.typed.size);
    return insert(line, arena_text(arena, completion.shared));
}

static char *give_prompt(EditLine *line) { return "riffle> "; }

static void bind_keys(EditLine *line) {
    static const struct {
        const wchar_t *name; /* Wide, because libedit never frees its copy of a narrow one. */
        unsigned char (*run)(EditLine *line, wint_t key); /* NULL for libedit's own. */
        const wchar_t *keys[3];
    } bindings[] = {
        {L"sql-enter", enter, {L"^M", L"^J"}},       {L"sql-break-line", break_line, {L"\\e^M"}},
        {L"sql-up", go_up, {L"\\e[A", L"\\eOA"}},    {L"sql-down", go_down, {L"\\e[B", L"\\eOB"}},
        {L"sql-complete", complete, {L"^I"}},        {L"sql-abandon", abandon, {L"^C"}},
        {L"sql-suspend", suspend, {L"^Z"}},          {L"ed-newline", NULL, {L"" KEY_ACCEPT}},
        {L"ed-prev-line", NULL, {L"" KEY_LINE_UP}},  {L"ed-next-line", NULL, {L"" KEY_LINE_DOWN}},
        {L"ed-prev-history", NULL, {L"" KEY_OLDER}}, {L"ed-next-history", NULL, {L"" KEY_NEWER}},
        {L"em-inc-search-prev", NULL, {L"^R"}},      {L"ed-delete-prev-word", NULL, {L"^W"}},
        {L"ed-delete-next-char", NULL, {L"\\e[3~"}}, {L"em-next-word", NULL, {L"\\e[1;5C"}},
        {L"ed-prev-word", NULL, {L"\\e[1;5D"}},
    };
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        if (bindings[i].run) el_wset(line, EL_ADDFN, bindings[i].name, bindings[i].name, bindings[i].run);
        for (const wchar_t *const *key = bindings[i].keys; *key; key++)
            el_wset(line, EL_BIND, *key, bindings[i].name, NULL);
    }
}

Editor *editor_new(ScriptRunner runner) {
    Editor *editor = NEW(Editor);
    *editor = (Editor){runner, el_init("riffle", stdin, stderr, stderr), history_open()};
    EditLine *line = editor->line;
    el_set(line, EL_CLIENTDATA, editor);
    el_set(line, EL_PROMPT, give_prompt);
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_SIGNAL, 1);
    el_set(line, EL_HIST, history, editor->history);
    /* As a key, Ctrl-C cannot arrive between two reads and be missed. */
    el_set(line, EL_SETTY, "-d", "-isig", NULL);
    bind_keys(line);
    return editor;
}

void editor_release(Editor **editor) {
    if (!*editor) return;
    el_end((*editor)->line);
    history_end((*editor)->history);
    memory_release(editor);
}

bool editor_read(Editor *editor, Buffer *entry) {
    int count;
    entry->size = 0;
    editor->is_abandoned = false;
    const char *text = el_gets(editor->line, &count);
    if (!text) (void)fputc('\n', stderr);
    if (!text || editor->is_abandoned || !str_trim(str_from(text)).size) return text != NULL;
    if (asks_to_leave(str_from(text))) return false;
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    history_add(editor->history, trimmed);
    buffer_append_text(entry, trimmed);
    return true;
}
