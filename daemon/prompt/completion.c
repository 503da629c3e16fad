#include "daemon/prompt/completion.h"

#include "engine/sql/lexer.h"

#include <glib.h>

#define KEYWORDS                                                                                                      \
    "ALL ALTER AND ARRAY AS ASC ATTACH BACKUP BETWEEN BY CASE CODEC COLUMN CONSUMING CONTINUOUSLY CREATE CROSS "      \
    "DATABASE DATABASES DEFAULT DELETE DESC DESCRIBE DETACH DICTIONARY DISTINCT DROP ELSE END ENGINE EVERY EXCHANGE " \
    "EXISTS EXPLAIN FINAL FORMAT FROM FUNCTION GROUP HAVING IN INDEX INFILE INNER INSERT INTERVAL INTO JOIN KILL "    \
    "LEFT LIKE LIMIT MATERIALIZED MODIFY NOT NULL OFFSET ON OPTIMIZE OR ORDER OVER PARTITION POPULATE PRODUCING "     \
    "REFRESH RENAME SAMPLE SEEK SELECT SET SETTINGS SHOW START STOP SYSTEM TABLE TABLES THEN TO TRUNCATE TTL UNION "  \
    "UPDATE USE USING VALUES VIEW WHEN WHERE WINDOW WITH"

#define DATABASES "SELECT name FROM system.databases"
#define TABLES "SELECT name FROM system.tables WHERE database = currentDatabase()"
#define SETTINGS "SELECT name FROM system.settings"
#define COLUMNS "SELECT name FROM system.columns WHERE database = currentDatabase()"
#define FUNCTIONS "SELECT name FROM system.functions"

/* After one of these words, only those names can come. */
static const struct {
    const char *word, *query;
} contexts[] = {
    {"FROM", TABLES " UNION ALL " DATABASES},
    {"JOIN", TABLES " UNION ALL " DATABASES " UNION ALL " COLUMNS},
    {"INTO", TABLES " UNION ALL " DATABASES},
    {"DESCRIBE", TABLES " UNION ALL " DATABASES},
    {"USE", DATABASES},
    {"SETTINGS", SETTINGS},
    {"SET", SETTINGS " UNION ALL " COLUMNS},
};

static const char *restricted_query(Str before_word, Arena *arena) {
    Token last = {0}, second_last = {0};
    for (Token token = lex(before_word, 0); token.kind != TOKEN_END; token = lex(before_word, token.end)) {
        second_last = last;
        last = token;
    }
    if (token_is(&last, STR(".")) && second_last.kind == TOKEN_WORD)
        return arena_printf(arena,
                            "SELECT name FROM system.tables WHERE database = '%.*s' UNION ALL " COLUMNS
                            " AND '%.*s' NOT IN (" DATABASES ")",
                            STR_ARG(second_last.text), STR_ARG(second_last.text));
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        if (token_is(&last, str_from(contexts[i].word))) return contexts[i].query;
    return NULL;
}

/* The tables that the statement names so far may be in any database. */
static const char *general_query(Str before_word, Arena *arena) {
    AUTO(buffer) Buffer query = {0};
    buffer_append_text(&query, TABLES " UNION ALL " FUNCTIONS " UNION ALL " COLUMNS " OR table IN (''");
    for (Token token = lex(before_word, 0); token.kind != TOKEN_END; token = lex(before_word, token.end))
        if (token.kind == TOKEN_WORD) buffer_printf(&query, ", '%.*s'", STR_ARG(token.text));
    buffer_append_char(&query, ')');
    return arena_text(arena, buffer_str(&query));
}

static bool collect(void *answer, Str bytes, Error *err) {
    buffer_append_str(answer, bytes);
    return true;
}

/* A name that would need quotes is left out, and so is anything that a terminal would act on. */
static void offer(Completion *completion, const char *list, Arena *arena) {
    g_auto(GStrv) words = g_strsplit_set(list, "\n", -1);
    for (GStrv word = words; *word; word++) {
        size_t plain_bytes = 0;
        while (is_word_char((*word)[plain_bytes])) plain_bytes++;
        if (!plain_bytes || (*word)[plain_bytes]) continue;
        if (g_ascii_strncasecmp(*word, completion->typed.data, completion->typed.size) == 0)
            ARENA_PUSH(arena, &completion->words, arena_text(arena, str_from(*word)));
    }
}

/* In the letter case in which the user began. */
static void offer_keywords(Completion *completion, Arena *arena) {
    bool is_lower = completion->typed.size && g_ascii_islower(completion->typed.data[0]);
    g_autofree char *keywords = (is_lower ? g_ascii_strdown : g_ascii_strup)(KEYWORDS, -1);
    offer(completion, g_strdelimit(keywords, " ", '\n'), arena);
}

static int compare_words(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

/* Drops repeats; and if any word matches in letter case too, those that do not. */
static void narrow(Completion *completion) {
    if (!completion->words.count) return;
    qsort(completion->words.items, completion->words.count, sizeof(char *), compare_words);
    bool has_exact = false;
    VEC_EACH (word, &completion->words) has_exact |= str_starts_with(str_from(*word), completion->typed);
    size_t kept = 0;
    VEC_EACH (word, &completion->words) {
        bool is_repeat = kept && !strcmp(completion->words.items[kept - 1], *word);
        if (!is_repeat && (!has_exact || str_starts_with(str_from(*word), completion->typed)))
            completion->words.items[kept++] = *word;
    }
    completion->words.count = kept;
    completion->shared = str_from(completion->words.items[0]);
    while (!str_starts_with(str_from(completion->words.items[kept - 1]), completion->shared)) completion->shared.size--;
}

Completion completion_find(ScriptRunner runner, Str before_cursor, Arena *arena) {
    size_t begin = before_cursor.size;
    while (begin && is_word_char(before_cursor.data[begin - 1])) begin--;
    Str before_word = str_slice(before_cursor, 0, begin);
    Completion completion = {.typed = str_slice(before_cursor, begin, before_cursor.size)};
    const char *query = restricted_query(before_word, arena);
    if (!query) offer_keywords(&completion, arena);
    if (str_trim(before_word).size) {
        const char *script = arena_printf(arena, "SELECT DISTINCT name FROM (%s) FORMAT TabSeparated",
                                          query ? query : general_query(before_word, arena));
        AUTO(buffer) Buffer names = {0};
        Error ignored; /* The next statement will say what is wrong. */
        if (runner.run(runner.context, &(ScriptJob){str_from(script), .context = &names, .write = collect}, &ignored))
            offer(&completion, buffer_text(&names), arena);
    }
    narrow(&completion);
    return completion;
}
