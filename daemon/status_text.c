#include "daemon/status_text.h"

#include <glib.h>
#include <yajl/yajl_tree.h>

typedef struct Cell {
    char text[32];
} Cell;

static yajl_val member(yajl_val object, const char *key) {
    return yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_any);
}

static const char *text_of(yajl_val object, const char *key) {
    yajl_val value = member(object, key);
    return YAJL_IS_STRING(value) ? value->u.string : "";
}

static double number_of(yajl_val object, const char *key) {
    yajl_val value = member(object, key);
    return YAJL_IS_NUMBER(value) ? value->u.number.d : -1;
}

static size_t length_of(yajl_val array) { return YAJL_IS_ARRAY(array) ? array->u.array.len : 0; }

/* With commas between thousands; a dash for null. */
static Cell count_of(yajl_val object, const char *key) {
    double count = number_of(object, key);
    if (count < 0) return (Cell){"-"};
    char digits[21];
    g_snprintf(digits, sizeof digits, "%.0f", count);
    Cell cell = {0};
    for (size_t i = 0, size = 0, length = strlen(digits); i < length; i++) {
        if (i && (length - i) % 3 == 0) cell.text[size++] = ',';
        cell.text[size++] = digits[i];
    }
    return cell;
}

static Cell bytes_of(yajl_val object, const char *key) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = MAX(number_of(object, key), 0);
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++) amount /= 1024;
    Cell cell;
    g_snprintf(cell.text, sizeof cell.text, "%.*f %s", unit > 0, amount, units[unit]);
    return cell;
}

/* Names and errors quote what producers sent, which must not reach the terminal as control codes. */
static void write_printable(Buffer *out, const char *text) {
    for (; *text; text++) buffer_append_char(out, g_ascii_iscntrl(*text) ? '?' : *text);
}

static void write_note(Buffer *out, const char *label, const char *text) {
    if (!text[0]) return;
    buffer_printf(out, "  %s", label);
    write_printable(out, text);
    buffer_append_char(out, '\n');
}

static void write_reloads(Buffer *out, yajl_val reloads) {
    if (number_of(reloads, "count") <= 0) return;
    const char *refusal = text_of(reloads, "refusal");
    buffer_printf(out, "  reloads  %s; the last at %s was %s\n", count_of(reloads, "count").text,
                  text_of(reloads, "last_time"), refusal[0] ? "refused, and the pipeline runs as before" : "applied");
    write_note(out, "         ", refusal);
}

static void write_summary(Buffer *out, yajl_val status) {
    yajl_val memory = member(status, "memory"), commits = member(status, "commits");
    long uptime = (long)number_of(status, "uptime_seconds");
    buffer_printf(out, "riffle %s, process %.0f, up %ld:%02ld:%02ld\n", text_of(status, "version"),
                  number_of(status, "pid"), uptime / 3600, uptime / 60 % 60, uptime % 60);
    buffer_printf(out, "  memory   %s used of %s; %s resident\n", bytes_of(memory, "used_bytes").text,
                  bytes_of(memory, "limit_bytes").text, bytes_of(memory, "resident_bytes").text);
    buffer_printf(out, "  commits  %s", count_of(commits, "count").text);
    if (text_of(commits, "last_time")[0])
        buffer_printf(out, "; the last at %s took %.1f ms", text_of(commits, "last_time"),
                      number_of(commits, "last_duration_ms"));
    buffer_printf(out, "; %s to commit\n", bytes_of(commits, "uncommitted_bytes").text);
    write_reloads(out, member(status, "reloads"));
    write_note(out, "ingestion is held back: ", text_of(status, "hold"));
}

static void write_tally(Buffer *out, yajl_val source, const char *key, const char *label) {
    yajl_val tally = member(source, key), names = member(tally, "names");
    if (number_of(tally, "count") <= 0) return;
    buffer_printf(out, "  %s %s", count_of(tally, "count").text, label);
    for (size_t i = 0; i < length_of(names); i++) {
        yajl_val name = names->u.array.values[i];
        buffer_append_text(out, i ? ", " : ": ");
        write_printable(out, YAJL_IS_STRING(name) ? name->u.string : "");
    }
    buffer_append_char(out, '\n');
}

static void write_partitions(Buffer *out, yajl_val partitions) {
#define PARTITION_ROW "  %-24s %-8s %15s %15s %12s %11s %12s\n"
    if (length_of(partitions))
        buffer_printf(out, PARTITION_ROW, "PARTITION", "STATE", "OFFSET", "DURABLE", "LAG", "PER SECOND",
                      "DEAD LETTERS");
    for (size_t i = 0; i < length_of(partitions); i++) {
        yajl_val partition = partitions->u.array.values[i], gaps = member(partition, "gaps");
        g_autofree char *name =
            g_strdup_printf("%s/%.0f", text_of(partition, "topic"), number_of(partition, "partition"));
        buffer_printf(out, PARTITION_ROW, name, text_of(partition, "state"), count_of(partition, "offset").text,
                      count_of(partition, "durable_offset").text, count_of(partition, "lag").text,
                      count_of(partition, "messages_per_second").text, count_of(partition, "dead_letters").text);
        if (number_of(gaps, "count") > 0)
            buffer_printf(out, "    retention removed %s offsets before they were read\n",
                          count_of(gaps, "offsets").text);
        if (!strcmp(text_of(partition, "state"), "stopped"))
            write_note(out, "  ", text_of(member(partition, "last_error"), "message"));
    }
}

static void write_last_error(Buffer *out, yajl_val owner) {
    yajl_val error = member(owner, "last_error");
    g_autofree char *label = g_strdup_printf("last error, at %s: ", text_of(error, "time"));
    if (strcmp(text_of(error, "message"), text_of(owner, "waiting_for")) != 0)
        write_note(out, label, text_of(error, "message"));
}

static void write_source(Buffer *out, yajl_val source, bool lists_partitions) {
    buffer_printf(out, "\nSource %s.%s is %s: %s messages a second, lag %s, %s dead letters\n",
                  text_of(source, "database"), text_of(source, "name"), text_of(source, "state"),
                  count_of(source, "messages_per_second").text, count_of(source, "lag").text,
                  count_of(source, "dead_letters").text);
    write_note(out, "", text_of(source, "waiting_for"));
    if (lists_partitions) write_partitions(out, member(source, "partitions"));
    if (number_of(source, "empty_messages") > 0)
        buffer_printf(out, "  %s empty messages skipped\n", count_of(source, "empty_messages").text);
    write_tally(out, source, "unknown_keys", "unknown keys skipped");
    write_tally(out, source, "missing_keys", "missing keys took the default");
    write_tally(out, source, "null_values", "nulls took the default");
    write_last_error(out, source);
}

static void write_output(Buffer *out, yajl_val output) {
    buffer_printf(out, "\nOutput %s.%s is %s: %s messages sent to %s, %s waiting, %s dead letters\n",
                  text_of(output, "database"), text_of(output, "name"), text_of(output, "state"),
                  count_of(output, "messages").text, text_of(output, "topic"),
                  count_of(output, "waiting_messages").text, count_of(output, "dead_letters").text);
    write_note(out, "", text_of(output, "waiting_for"));
    write_last_error(out, output);
}

static void write_audience(Buffer *out, yajl_val audience) {
#define SEGMENT_ROW "  %-32s %-9s %15s %15s %15s\n"
    enum { ROWS_MAX = 20 };
    buffer_printf(out, "\nSegments %s.%s: %s segments, %s events of unknown entities\n", text_of(audience, "database"),
                  text_of(audience, "name"), count_of(audience, "segment_count").text,
                  count_of(audience, "events_of_unknown_entities").text);
    const char *clock = text_of(audience, "clock");
    g_autofree char *label = g_strdup_printf("the clock is held at %s by ", clock[0] ? clock : "its start");
    write_note(out, label, text_of(audience, "clock_held_by"));
    yajl_val segments = member(audience, "segments");
    if (length_of(segments)) buffer_printf(out, SEGMENT_ROW, "SEGMENT", "STATE", "MEMBERS", "ENTERED", "EXITED");
    for (size_t i = 0; i < MIN(length_of(segments), (size_t)ROWS_MAX); i++) {
        yajl_val segment = segments->u.array.values[i];
        g_autofree char *name = g_strconcat(text_of(segment, "tenant_id"), "/", text_of(segment, "segment_id"), NULL);
        AUTO(buffer) Buffer printable = {0};
        write_printable(&printable, name);
        buffer_printf(out, SEGMENT_ROW, buffer_text(&printable), text_of(segment, "state"),
                      count_of(segment, "members").text, count_of(segment, "entered").text,
                      count_of(segment, "exited").text);
    }
    if (length_of(segments) > ROWS_MAX) buffer_append_text(out, "  the rest are in system.segments\n");
}

static void write_tables(Buffer *out, yajl_val tables) {
#define TABLE_ROW "%-32s %-21s %15s %6s %11s %11s\n"
    if (length_of(tables))
        buffer_printf(out, "\n" TABLE_ROW, "TABLE", "ENGINE", "ROWS", "PARTS", "ON DISK", "IN MEMORY");
    for (size_t i = 0; i < length_of(tables); i++) {
        yajl_val table = tables->u.array.values[i];
        g_autofree char *name = g_strconcat(text_of(table, "database"), ".", text_of(table, "name"), NULL);
        buffer_printf(out, TABLE_ROW, name, text_of(table, "engine"), count_of(table, "rows").text,
                      count_of(table, "parts").text, bytes_of(table, "stored_bytes").text,
                      bytes_of(table, "memory_bytes").text);
    }
}

static bool fetch_status(HttpClient *client, yajl_val *out, Error *err) {
    AUTO(buffer) Buffer json = {0};
    TRY(http_client_get(client, "/status", &json, err));
    *out = yajl_tree_parse(buffer_text(&json), NULL, 0);
    return *out || FAIL(err, ERR_NETWORK_ERROR, "the status is not JSON: %s", excerpt(buffer_str(&json)).text);
}

bool status_fetch_reloads(HttpClient *client, ReloadStatus *out, Error *err) {
    yajl_val status;
    TRY(fetch_status(client, &status, err));
    yajl_val reloads = member(status, "reloads");
    *out = (ReloadStatus){.is_reloading = !strcmp(text_of(reloads, "state"), "reloading"),
                          .count = (uint64_t)MAX(number_of(reloads, "count"), 0),
                          .refusals = (uint64_t)MAX(number_of(reloads, "refusals"), 0)};
    g_strlcpy(out->refusal.text, text_of(reloads, "refusal"), sizeof out->refusal.text);
    yajl_tree_free(status);
    return true;
}

bool status_text_fetch(HttpClient *client, bool lists_partitions, Buffer *out, Error *err) {
    yajl_val status;
    TRY(fetch_status(client, &status, err));
    write_summary(out, status);
    yajl_val sources = member(status, "sources");
    for (size_t i = 0; i < length_of(sources); i++) write_source(out, sources->u.array.values[i], lists_partitions);
    yajl_val outputs = member(member(status, "outbox"), "outputs");
    for (size_t i = 0; i < length_of(outputs); i++) write_output(out, outputs->u.array.values[i]);
    yajl_val audiences = member(status, "segments");
    for (size_t i = 0; i < length_of(audiences); i++) write_audience(out, audiences->u.array.values[i]);
    write_tables(out, member(status, "tables"));
    yajl_tree_free(status);
    return true;
}
