#include "ingest/slot.h"

enum {
    DICTIONARY_STRINGS_MAX = 1 << 16,
    DICTIONARY_BYTES_MAX = 1 << 20,
    /* Past this many strings, a plain String column stays coded only while each serves several rows. */
    TRIAL_STRINGS = 512,
    ROWS_PER_STRING_MIN = 4,
    ROWS_BETWEEN_TRIALS = 1 << 16,
    /* A batch does not get a fresh copy of a dictionary that is this much larger than itself. */
    STRINGS_PER_ROW_MAX = 4,
    /* Room beyond this, left by unusually large rows, is given back. */
    KEPT_BYTES_MAX = 8 << 20,
};

static SlotKind kind_of(const Type *type) {
    if (type->kind == TYPE_BOOL) return SLOT_BOOL;
    if (type_is_integer(type)) return type->layout == LAYOUT_SIGNED ? SLOT_SIGNED : SLOT_UNSIGNED;
    if (type_is_float(type)) return type->kind == TYPE_FLOAT64 ? SLOT_FLOAT64 : SLOT_FLOAT32;
    if (type_is_time(type)) return type_is_date(type) ? SLOT_DATE : SLOT_TIME;
    if (type->kind == TYPE_DECIMAL && type->width <= sizeof(int64_t)) return SLOT_DECIMAL;
    return type->kind == TYPE_STRING ? SLOT_STRING : SLOT_OTHER;
}

static void set_range(Slot *slot, const Type *type) {
    bool is_signed = type->layout == LAYOUT_SIGNED;
    slot->max = UINT64_MAX >> (64 - 8 * type->width + is_signed);
    if (type->kind == TYPE_DECIMAL) slot->max = powers_of_ten[type->precision] - 1;
    slot->min = is_signed ? -(int64_t)slot->max - 1 : 0;
    if (type->kind == TYPE_DATE32) {
        slot->min = DATE32_MIN_DAYS;
        slot->max = DATE32_MAX_DAYS;
    }
}

static void start_coding(Slot *slot) {
    slot->kind = SLOT_CODED;
    slot->coder.table = string_table_new(slot->field.type);
    slot->coder.default_code = NO_CODE;
    slot->coder.rows = 0;
}

/* Spells out the rows so far. */
static void stop_coding(Slot *slot, size_t rows) {
    Coder *coder = &slot->coder;
    column_append_rows(slot->column, coder->table.strings, coder->codes->data, rows);
    string_table_release(&coder->table);
    column_release(&coder->published);
    coder->rows = 0;
    slot->kind = SLOT_STRING;
}

void slot_init(Slot *slot, Field field, bool wanted, const TimeZone *zone) {
    const Type *type = field.type;
    *slot = (Slot){.kind = wanted ? kind_of(type) : SLOT_UNWANTED,
                   .width = type->width,
                   .column = wanted ? column_new(type) : NULL,
                   .zone.zone = type->zone ? type->zone : zone,
                   .field = field};
    if (slot_is_positional(slot)) set_range(slot, type);
    if (slot->kind != SLOT_STRING) return;
    slot->coder.codes = column_new(type_of(TYPE_UINT32));
    start_coding(slot);
}

void slot_release(Slot *slot) {
    column_release(&slot->column);
    string_table_release(&slot->coder.table);
    column_release(&slot->coder.codes);
    column_release(&slot->coder.published);
    memory_release(&slot->absent);
}

void slot_reserve(Slot *slot, size_t capacity_rows) {
    Column *column = slot_is_positional(slot) ? slot->column : slot->coder.codes;
    if (!column) return;
    column->rows = 0;
    column_reserve(column, capacity_rows);
}

void slot_undo(Slot *slot, size_t row) {
    if (slot->kind == SLOT_OTHER || slot->kind == SLOT_STRING) column_truncate(slot->column, row);
}

static bool has_room_for(const Slot *slot, size_t row, Str text) {
    const Column *strings = slot->coder.table.strings;
    if (strings->rows >= DICTIONARY_STRINGS_MAX || strings->offsets[strings->rows] + text.size > DICTIONARY_BYTES_MAX)
        return false;
    return slot->field.type->low_cardinality || strings->rows < TRIAL_STRINGS ||
           strings->rows * ROWS_PER_STRING_MIN <= slot->coder.rows + row;
}

void slot_put_new_string(Slot *slot, size_t row, Str text) {
    if (has_room_for(slot, row, text)) {
        ((uint32_t *)slot->coder.codes->data)[row] = string_table_add(&slot->coder.table, text);
        return;
    }
    stop_coding(slot, row);
    column_append_string(slot->column, text);
}

static uint32_t find_default_code(StringTable *table) {
    if (table->strings->nulls) {
        column_append_defaults(table->strings, 1);
        return (uint32_t)table->strings->rows - 1;
    }
    static const char padding[PADDING_BYTES];
    Str empty = {padding, 0};
    uint32_t code = string_table_find(table, empty);
    return code != NO_CODE ? code : string_table_add(table, empty);
}

void slot_put_default(Slot *slot, size_t row) {
    Column *column = slot->column;
    Coder *coder = &slot->coder;
    if (slot_is_positional(slot)) {
        memset((char *)column->data + row * slot->width, 0, sizeof(uint64_t));
        if (column->nulls) column->nulls[row] = 1;
    } else if (slot->kind == SLOT_CODED) {
        if (coder->default_code == NO_CODE) coder->default_code = find_default_code(&coder->table);
        ((uint32_t *)coder->codes->data)[row] = coder->default_code;
    } else {
        column_append_defaults(column, 1);
    }
}

/* The original keeps its room, and stays in the cache; the copy has none to spare. */
static Column *copy_of(const Column *column) {
    Column *copy = column_new(column->type);
    column_append_range(copy, column, 0, column->rows);
    return copy;
}

static Column *take_coded(Coder *coder, size_t rows) {
    const Column *strings = coder->table.strings;
    if (!coder->published || coder->published->rows != strings->rows) {
        if (!rows || strings->rows > TRIAL_STRINGS + rows * STRINGS_PER_ROW_MAX) {
            Column *flat = column_new(strings->type);
            column_append_rows(flat, strings, coder->codes->data, rows);
            return flat;
        }
        column_release(&coder->published);
        coder->published = copy_of(strings);
    }
    Column *coded = column_new_dictionary(coder->published, rows);
    memcpy(coded->codes, coder->codes->data, rows * sizeof *coded->codes);
    return coded;
}

Column *slot_take(Slot *slot, size_t rows) {
    if (slot->kind == SLOT_UNWANTED) return NULL;
    slot->coder.rows += rows;
    if (slot->kind == SLOT_CODED) return take_coded(&slot->coder, rows);
    Column *taken = copy_of(slot_open(slot, rows));
    column_truncate(slot->column, 0);
    if (!slot_is_positional(slot) && column_bytes(slot->column) > KEPT_BYTES_MAX) {
        column_release(&slot->column);
        slot->column = column_new(slot->field.type);
    }
    if (slot->kind == SLOT_STRING && (slot->field.type->low_cardinality || slot->coder.rows >= ROWS_BETWEEN_TRIALS))
        start_coding(slot);
    return taken;
}

const char *slot_scan_decimal(const Slot *slot, const char *at, uint64_t *bits) {
    size_t scale = slot->field.type->scale, fraction = 0;
    bool negative = *at == '-';
    uint64_t digits = 0;
    size_t whole = scan_digits(at + negative, &digits);
    if (!whole || whole + scale > SCAN_DIGITS_MAX) return NULL;
    at += negative + whole;
    if (*at == '.') {
        fraction = scan_digits(at + 1, &digits);
        if (!fraction || fraction > scale) return NULL;
        at += 1 + fraction;
    }
    digits *= powers_of_ten[scale - fraction];
    *bits = negative ? 0 - digits : digits;
    return digits <= slot->max ? at : NULL;
}

/* Turns a count of 10^-from seconds into one of 10^-to. */
static uint64_t rescale(uint64_t ticks, size_t from, size_t to) {
    return to >= from ? ticks * powers_of_ten[to - from] : ticks / powers_of_ten[from - to];
}

/* Both of these keep to the years that DateTime covers, where nothing can overflow. */
const char *slot_scan_epoch(const Slot *slot, const char *at, uint64_t *bits) {
    enum { FEWEST_DIGITS = 10, SECONDS_DIGITS_MAX = 11, DIGITS_PER_UNIT = 3 };
    uint64_t epoch;
    if (!(at = scan_unsigned(at, &epoch)) || epoch < powers_of_ten[FEWEST_DIGITS - 1]) return NULL;
    size_t scale = 0;
    while (scale < DATETIME64_SCALE_MAX && epoch >= powers_of_ten[SECONDS_DIGITS_MAX + scale]) scale += DIGITS_PER_UNIT;
    *bits = rescale(epoch, scale, slot->field.type->scale);
    return epoch <= UINT32_MAX * powers_of_ten[scale] ? at : NULL;
}

const char *slot_scan_time_suffix(Slot *slot, const char *at, int64_t local, uint64_t *bits) {
    uint64_t fraction = 0;
    size_t digits = 0, scale = slot->field.type->scale;
    if (*at == '.') {
        digits = scan_digits(at + 1, &fraction);
        if (!digits || digits > DATETIME64_SCALE_MAX) return NULL;
        at += 1 + digits;
    }
    uint64_t seconds = (uint64_t)(*at == 'Z' ? local : zone_to_utc(&slot->zone, local));
    if (seconds > UINT32_MAX) return NULL;
    *bits = seconds * powers_of_ten[scale] + rescale(fraction, digits, scale);
    return at + (*at == 'Z');
}
