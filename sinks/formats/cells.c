#include "sinks/formats/cells.h"

#include "engine/json/lanes.h"
#include "engine/json/write.h"
#include "engine/types/print.h"
#include "engine/types/timezone.h"

#include <glib.h>
#include <math.h>

enum { JSON_ROW_DEPTH = 3 }; /* The document, its data, the row. */

typedef struct Speller {
    CellStyle style;
    const Settings *settings;
    Buffer scratch;
    ZoneCursor zone;
} Speller;

static bool is_json(CellStyle style) { return style >= CELL_JSON && style <= CELL_JSON_INDENTED; }

static const char *null_text(CellStyle style) {
    if (is_json(style)) return "null";
    return style == CELL_QUOTED ? "NULL" : style == CELL_DISPLAY ? "ᴺᵁᴸᴸ" : "\\N";
}

/* Puts one U+FFFD for each run of bytes, from `start` onwards, that is not UTF-8. */
static void mend_utf8(Buffer *out, size_t start) {
    memset(buffer_reserve(out, 0), 0, LANE_COUNT);
    const char *at = out->data + start, *end = out->data + out->size;
    while (at < end && !LANES_MASK(lanes_load(at))) at += LANE_COUNT;
    if (at >= end || g_utf8_validate_len(at, (size_t)(end - at), &at)) return;
    AUTO(buffer) Buffer mended = {0};
    out->size = (size_t)(at - out->data);
    buffer_append_text(&mended, "\ufffd");
    for (const char *stop; at < end; at = stop) {
        at++;
        g_utf8_validate_len(at, (size_t)(end - at), &stop);
        buffer_append(&mended, at, (size_t)(stop - at));
        if (stop > at && stop < end) buffer_append_text(&mended, "\ufffd");
    }
    buffer_append_str(out, buffer_str(&mended));
}

static void write_csv_string(Buffer *out, Str text) {
    buffer_append_char(out, '"');
    for (const char *at = text.data, *end = at + text.size, *quote; at < end; at = quote + 1) {
        quote = lanes_find_padded(at, end, '"');
        buffer_append(out, at, (size_t)(quote - at));
        if (quote < end) buffer_append_text(out, "\"\"");
    }
    buffer_append_char(out, '"');
}

/* Whether a character reorders the text around it. */
static bool is_bidi_control(gunichar character) {
    return (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

/* Where printable ASCII ends in padded text. */
static inline const char *skip_plain_ascii(const char *at, const char *end) {
    for (; at < end; at += LANE_COUNT) {
        unsigned others = LANES_MASK((Lanes)(lanes_load(at) - ' ') > '~' - ' ');
        if (others) return MIN(at + __builtin_ctz(others), end);
    }
    return end;
}

static void write_display_string(Buffer *out, Str text) {
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *plain = at;
        at = skip_plain_ascii(at, end);
        buffer_append_padded(out, (Str){plain, (size_t)(at - plain)});
        if (at == end) break;
        gunichar character = *at ? g_utf8_get_char_validated(at, end - at) : 0;
        bool is_valid = g_unichar_validate(character);
        size_t bytes = is_valid ? (size_t)g_utf8_skip[(uint8_t)*at] : 1;
        if (character == '\t' || character == '\r')
            buffer_append_text(out, character == '\t' ? "\\t" : "\\r");
        else if (is_valid && (character == '\n' || !(g_unichar_iscntrl(character) || is_bidi_control(character))))
            buffer_append_padded(out, (Str){at, bytes});
        else
            for (size_t i = 0; i < bytes; i++) buffer_printf(out, "\\x%02X", (uint8_t)at[i]);
        at += bytes;
    }
}

size_t display_width(Str line) {
    size_t width = 0;
    for (const char *at = line.data, *end = at + line.size; at < end; at = g_utf8_next_char(at)) {
        const char *plain = at;
        at = skip_plain_ascii(at, end);
        width += (size_t)(at - plain);
        if (at == end) break;
        gunichar character = g_utf8_get_char(at);
        width += g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

void display_write_name(Buffer *out, const char *name) {
    g_autofree char *line = g_strdelimit(g_strdup(name), "\n", ' ');
    cell_write_text(out, line, CELL_DISPLAY);
}

/* The text must be padded. */
static void cell_write_string(Buffer *out, Str text, CellStyle style) {
    size_t start = out->size;
    switch (style) {
    case CELL_ESCAPED: print_escaped(out, text); break;
    case CELL_RAW: buffer_append_str(out, text); break;
    case CELL_CSV: write_csv_string(out, text); break;
    case CELL_QUOTED: print_quoted(out, text); break;
    case CELL_DISPLAY: write_display_string(out, text); break;
    case CELL_JSON: json_write_padded_string(out, text); break;
    case CELL_JSON_UTF8:
    case CELL_JSON_INDENTED:
        json_write_padded_string(out, text);
        mend_utf8(out, start);
        break;
    }
}

void cell_write_text(Buffer *out, const char *text, CellStyle style) {
    AUTO(buffer) Buffer padded = {0};
    buffer_append_text(&padded, text);
    cell_write_string(out, buffer_str(&padded), style);
}

/* Any value of a flat column, in any style. */
static void write_cell(Speller *speller, Buffer *out, const Column *column, size_t row) {
    const Type *type = column->type;
    const Settings *settings = speller->settings;
    CellStyle style = speller->style;
    if (column_is_null(column, row)) {
        buffer_append_text(out, null_text(style));
    } else if (type_is_text(type)) {
        cell_write_string(out, column_string(column, row), style);
    } else if (is_json(style)) {
        size_t start = out->size;
        JsonIndent indent = {style == CELL_JSON_INDENTED ? "\t" : NULL, JSON_ROW_DEPTH};
        json_write_indented(out, column, row, settings, indent);
        if (style != CELL_JSON) mend_utf8(out, start);
    } else if (style == CELL_QUOTED) {
        print_quoted_value(out, column, row, settings->zone);
    } else if (style == CELL_CSV && type->kind == TYPE_TUPLE && type->child_count) {
        for (size_t i = 0; i < type->child_count; i++) {
            if (i) buffer_append_char(out, settings->format_csv_delimiter);
            write_cell(speller, out, column->children[i], row);
        }
    } else if (type_is_number(type) || type->kind == TYPE_INTERVAL || (style == CELL_ESCAPED && type->child_count)) {
        print_value(out, column, row, settings->zone);
    } else {
        speller->scratch.size = 0;
        print_value(&speller->scratch, column, row, settings->zone);
        cell_write_string(out, buffer_str(&speller->scratch), style);
    }
}

typedef enum Spelling { SPELLING_ANY, SPELLING_UNSIGNED, SPELLING_SIGNED, SPELLING_DOUBLE, SPELLING_DATETIME } Spelling;

static Spelling spelling_of(const Speller *speller, const Type *type) {
    if (type->kind == TYPE_FLOAT64) return SPELLING_DOUBLE;
    if (type->kind == TYPE_DATETIME) return SPELLING_DATETIME;
    bool quotes_wide = is_json(speller->style) && speller->settings->output_format_json_quote_64bit_integers;
    if (!type_is_integer(type) || type->kind == TYPE_BOOL || (quotes_wide && type->width == sizeof(uint64_t)))
        return SPELLING_ANY;
    return type->layout == LAYOUT_SIGNED ? SPELLING_SIGNED : SPELLING_UNSIGNED;
}

static char *spell_quoted_datetime(Speller *speller, char *out, uint32_t seconds) {
    CellStyle style = speller->style;
    char quote = style == CELL_QUOTED ? '\'' : style == CELL_CSV || is_json(style) ? '"' : '\0';
    *out = quote;
    out = spell_datetime(out + (quote != '\0'), zone_to_local(&speller->zone, seconds));
    *out = quote;
    return out + (quote != '\0');
}

TEMPLATE void spell_rows(Speller *speller, Cells *cells, const Column *column, Spelling spelling) {
    Buffer *out = &cells->text;
    size_t *bounds = (size_t *)buffer_reserve(&cells->bounds, (column->rows + 1) * sizeof *bounds);
    bounds[0] = 0;
    for (size_t row = 0; row < column->rows; bounds[++row] = out->size) {
        const double *doubles = column->data;
        if (spelling == SPELLING_ANY || column_is_null(column, row) ||
            (spelling == SPELLING_DOUBLE && !isfinite(doubles[row]))) {
            write_cell(speller, out, column, row);
            continue;
        }
        char *at = buffer_reserve(out, SPELL_MAX_BYTES + 2);
        if (spelling == SPELLING_UNSIGNED) at = spell_unsigned(at, (uint64_t)column_integer(column, row));
        if (spelling == SPELLING_SIGNED) at = spell_signed(at, column_integer(column, row));
        if (spelling == SPELLING_DOUBLE) at = spell_double(at, doubles[row]);
        if (spelling == SPELLING_DATETIME) at = spell_quoted_datetime(speller, at, ((uint32_t *)column->data)[row]);
        out->size = (size_t)(at - out->data);
    }
}

void cells_fill(Cells *cells, const Column *column, CellStyle style, const Settings *settings) {
    bool spells_values = column->form != FORM_FLAT && column->values->rows <= column->rows;
    AUTO(column) Column *flat = spells_values ? column_retain(column->values) : column_flatten(column);
    cells->codes = spells_values && column->form == FORM_DICTIONARY ? column->codes : NULL;
    cells->mask = spells_values ? 0 : SIZE_MAX;
    cells->text.size = 0;
    buffer_reserve(&cells->text, 0);

    Speller speller = {style, settings, .zone.zone = flat->type->zone ? flat->type->zone : settings->zone};
    switch (spelling_of(&speller, flat->type)) {
    case SPELLING_ANY: spell_rows(&speller, cells, flat, SPELLING_ANY); break;
    case SPELLING_UNSIGNED: spell_rows(&speller, cells, flat, SPELLING_UNSIGNED); break;
    case SPELLING_SIGNED: spell_rows(&speller, cells, flat, SPELLING_SIGNED); break;
    case SPELLING_DOUBLE: spell_rows(&speller, cells, flat, SPELLING_DOUBLE); break;
    case SPELLING_DATETIME: spell_rows(&speller, cells, flat, SPELLING_DATETIME); break;
    }
    buffer_release(&speller.scratch);
}

void cells_release(Cells *cells) {
    buffer_release(&cells->text);
    buffer_release(&cells->bounds);
}
