#include "daemon/exposition.h"

#include <glib.h>
#include <math.h>

#define PREFIX "riffle_"

/* NULs and bytes that are not UTF-8 are spelt out, since one replacement for all would merge binary ids. */
static void append_escaped(Buffer *out, Str value) {
    const char *end = value.data + value.size, *valid_end = value.data;
    for (const char *at = value.data; at < end; at++) {
        if (at >= valid_end) g_utf8_validate_len(at, (gsize)(end - at), &valid_end);
        if (at == valid_end)
            buffer_printf(out, "\\\\x%02X", (unsigned char)*at);
        else if (strchr("\\\"\n", *at))
            buffer_printf(out, "\\%c", *at == '\n' ? 'n' : *at);
        else
            buffer_append_char(out, *at);
    }
}

const char *exposition_label_bytes(const Exposition *page, const char *labels, const char *name, Str value) {
    AUTO(buffer) Buffer escaped = {0};
    append_escaped(&escaped, value);
    return arena_printf(page->arena, "%s%s%s=\"%s\"", labels, labels[0] ? "," : "", name, buffer_text(&escaped));
}

const char *exposition_label(const Exposition *page, const char *labels, const char *name, const char *value) {
    return exposition_label_bytes(page, labels, name, str_from(value));
}

static void announce(Exposition *page, const char *name, const char *type, const char *help) {
    page->family = name;
    buffer_printf(page->out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
}

void exposition_family(Exposition *page, const char *name, const char *help) {
    announce(page, name, g_str_has_suffix(name, "_total") ? "counter" : "gauge", help);
}

void exposition_histogram_family(Exposition *page, const char *name, const char *help) {
    announce(page, name, "histogram", help);
}

static void write_sample(const Exposition *page, const char *suffix, const char *labels, double value) {
    buffer_printf(page->out, PREFIX "%s%s", page->family, suffix);
    if (labels[0]) buffer_printf(page->out, "{%s}", labels);
    buffer_printf(page->out, " %.15g\n", value);
}

void exposition_sample(const Exposition *page, const char *labels, double value) {
    if (!isnan(value)) write_sample(page, "", labels, value);
}

void exposition_histogram(const Exposition *page, const char *labels, const Durations *durations) {
    for (size_t i = 0; i < DURATION_BUCKETS; i++) {
        const char *bound = arena_printf(page->arena, "%g", (double)duration_bounds_ns[i] / NS_PER_SECOND);
        write_sample(page, "_bucket", exposition_label(page, labels, "le", bound), (double)durations->at_most[i]);
    }
    write_sample(page, "_bucket", exposition_label(page, labels, "le", "+Inf"), (double)durations->count);
    write_sample(page, "_sum", labels, (double)durations->total_ns / NS_PER_SECOND);
    write_sample(page, "_count", labels, (double)durations->count);
}
