/* One column that a decoder is filling.
 *
 * Numbers, times and dictionary codes are stored at the number of the current row, in room that the row builder has
 * already made, so that a refused row needs no undoing. Other values are appended to `column`. */
#pragma once

#include "engine/columns/batch.h"
#include "engine/types/scan.h"
#include "engine/types/timezone.h"
#include "ingest/string_table.h"

typedef enum SlotKind {
    SLOT_UNSIGNED,
    SLOT_SIGNED,
    SLOT_FLOAT64,
    SLOT_FLOAT32,
    SLOT_DECIMAL, /* Of up to 8 bytes. */
    SLOT_BOOL,
    SLOT_DATE,
    SLOT_TIME,
    SLOT_OTHER,  /* Has no fast path. */
    SLOT_CODED,  /* A string column, while its dictionary pays. */
    SLOT_STRING, /* A string column otherwise. */
    SLOT_UNWANTED,
} SlotKind;

/* The dictionary of a string column. */
typedef struct Coder {
    StringTable table;
    Column *codes;         /* UInt32. */
    Column *published;     /* A frozen copy of the table's strings, which batches share until there are more. */
    uint32_t default_code; /* Of NULL or the empty string; NO_CODE until it is needed. */
    size_t rows;           /* Taken since coding began, or since it was given up. */
} Coder;

typedef struct Slot {
    SlotKind kind;
    uint32_t width;
    uint64_t named_in; /* The last attempt at a row that had this column. */
    Column *column;
    int64_t min; /* The range of an integer, a decimal or a date. */
    uint64_t max;
    Coder coder;
    ZoneCursor zone;
    Field field;

    /* The row builder's. */
    uint64_t null_in;
    uint8_t *absent; /* NULL while every row of the batch has a value. */
    bool in_missing_tally, in_null_tally;
} Slot;

void slot_init(Slot *slot, Field field, bool wanted, const TimeZone *zone);
void slot_release(Slot *slot);
void slot_reserve(Slot *slot, size_t capacity_rows);
void slot_undo(Slot *slot, size_t row);
Column *slot_take(Slot *slot, size_t rows); /* NULL if it is not wanted. */

static inline bool slot_is_positional(const Slot *slot) { return slot->kind < SLOT_OTHER; }
static inline bool slot_is_string(const Slot *slot) { return slot->kind == SLOT_CODED || slot->kind == SLOT_STRING; }

/* The column, ready for one value to be appended as `row`. Not for string slots. */
static inline Column *slot_open(Slot *slot, size_t row) {
    slot->column->rows = row;
    return slot->column;
}

void slot_put_default(Slot *slot, size_t row);
void slot_put_new_string(Slot *slot, size_t row, Str text);

/* For string slots. The text must be padded. */
TEMPLATE void slot_put_string(Slot *slot, size_t row, Str text) {
    if (slot->kind == SLOT_STRING) {
        lanes_copy(column_begin_string(slot->column, text.size), text.data, text.size);
        column_end_string(slot->column, text.size);
        return;
    }
    uint32_t code = string_table_find(&slot->coder.table, text);
    if (LIKELY(code != NO_CODE))
        ((uint32_t *)slot->coder.codes->data)[row] = code;
    else
        slot_put_new_string(slot, row, text);
}

/* Each of these gives the value as the column stores it and returns the end of its text, or NULL. */
const char *slot_scan_decimal(const Slot *slot, const char *at, uint64_t *bits);
const char *slot_scan_epoch(const Slot *slot, const char *at, uint64_t *bits);
const char *slot_scan_time_suffix(Slot *slot, const char *at, int64_t local, uint64_t *bits);

TEMPLATE const char *slot_scan_time(Slot *slot, const char *at, uint64_t *bits) {
    int64_t local;
    if (!scan_datetime(at, &local)) return slot_scan_epoch(slot, at, bits);
    at += SCAN_DATETIME_BYTES;
    if (slot->width != sizeof(uint32_t) || (*at >= '+' && *at != ','))
        return slot_scan_time_suffix(slot, at, local, bits);
    *bits = (uint64_t)zone_to_utc(&slot->zone, local);
    return *bits <= UINT32_MAX ? at : NULL;
}

TEMPLATE const char *slot_scan_float(const char *at, bool narrow, uint64_t *bits) {
    double value;
    if (!(at = scan_float(at, &value))) return NULL;
    memcpy(bits, &value, sizeof value);
    if (!narrow) return at;
    /* Rounding twice goes wrong only for a double that lies halfway between two floats. */
    const uint64_t dropped_bits = (1 << 29) - 1, halfway = 1 << 28;
    if ((*bits & dropped_bits) == halfway) return NULL;
    memcpy(bits, &(float){(float)value}, sizeof(float));
    return at;
}

TEMPLATE const char *slot_scan_bits(Slot *slot, const char *at, bool is_text, uint64_t *bits) {
    int64_t integer;
    int32_t days;
    switch (slot->kind) {
    case SLOT_UNSIGNED: at = scan_unsigned(at, bits); return *bits <= slot->max ? at : NULL;
    case SLOT_SIGNED:
        at = scan_signed(at, &integer);
        *bits = (uint64_t)integer;
        return integer >= slot->min && integer <= (int64_t)slot->max ? at : NULL;
    case SLOT_FLOAT64: return slot_scan_float(at, false, bits);
    case SLOT_FLOAT32: return slot_scan_float(at, true, bits);
    case SLOT_DECIMAL: return slot_scan_decimal(slot, at, bits);
    case SLOT_BOOL:
        *bits = !memcmp(at, "true", strlen("true"));
        return *bits || !memcmp(at, "false", strlen("false")) ? at + strlen("false") - *bits : NULL;
    case SLOT_DATE:
        if (!is_text || !scan_date(at, &days) || days < slot->min || days > (int64_t)slot->max) return NULL;
        *bits = (uint64_t)days;
        return at + SCAN_DATE_BYTES;
    case SLOT_TIME: return is_text ? slot_scan_time(slot, at, bits) : slot_scan_epoch(slot, at, bits);
    default: return NULL;
    }
}

/* The fast path for positional slots: stores a value in one of its commonest spellings, and returns the end of that,
 * which the caller must check. NULL leaves it to parse_value. Dates are taken only if `is_text`. */
TEMPLATE const char *slot_scan(Slot *slot, size_t row, const char *at, bool is_text) {
    uint64_t bits;
    if (UNLIKELY(!(at = slot_scan_bits(slot, at, is_text, &bits)))) return NULL;
    Column *column = slot->column;
    if (column->nulls) column->nulls[row] = 0;
    memcpy((char *)column->data + row * slot->width, &bits, sizeof bits); /* The excess falls on later rows. */
    return at;
}
