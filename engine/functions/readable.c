/* Numbers written for people: sizes, quantities, durations and bars. */
#include "engine/functions/arithmetic.h"

#include <math.h>

/* Appends the text for one row. */
typedef bool (*RowWriter)(const Call *call, const Arg *args, size_t row, Buffer *text, Error *err);

static bool write_rows(RowWriter write, const Call *call, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *result = column_new(call->result);
    AUTO(buffer) Buffer text = {0};
    for (size_t i = 0; i < rows; i++) {
        text.size = 0;
        TRY(write(call, args, i, &text, err));
        column_append_string(result, buffer_str(&text));
    }
    *out = TAKE(result);
    return true;
}

/* ---- Sizes and quantities ---- */

typedef struct Magnitudes {
    double base;
    const char *suffixes[23];
} Magnitudes;

static const Magnitudes binary_sizes = {1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB", " ZiB", " YiB"}};
static const Magnitudes decimal_sizes = {1000, {" B", " KB", " MB", " GB", " TB", " PB", " EB", " ZB", " YB"}};
static const Magnitudes quantities = {1000,
                                      {"",
                                       " thousand",
                                       " million",
                                       " billion",
                                       " trillion",
                                       " quadrillion",
                                       " quintillion",
                                       " sextillion",
                                       " septillion",
                                       " octillion",
                                       " nonillion",
                                       " decillion",
                                       " undecillion",
                                       " duodecillion",
                                       " tredecillion",
                                       " quattuordecillion",
                                       " quindecillion",
                                       " sexdecillion",
                                       " septendecillion",
                                       " octodecillion",
                                       " novemdecillion",
                                       " vigintillion"}};

static bool write_magnitude(const Call *call, const Arg *args, size_t row, Buffer *text, Error *err) {
    const Magnitudes *magnitudes = (const Magnitudes *)call->def->variant;
    const char *const *suffix = magnitudes->suffixes;
    double value = arg_float(args[0], row);
    for (; suffix[1] && fabs(value) >= magnitudes->base; suffix++) value /= magnitudes->base;
    /* printf would round a tie such as 0.125 to the even side. */
    if (fmod(fabs(value), 0.25) == 0.125) value += copysign(0.001, value);
    buffer_printf(text, "%.2f%s", isnan(value) ? NAN : value, *suffix);
    return true;
}

static bool run_magnitude(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    return write_rows(write_magnitude, call, args, rows, out, err);
}

static bool bind_numbers_to_text(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_numbers(call, err));
    call_cast_decimals_to_floats(call);
    call->result = type_of(TYPE_STRING);
    return true;
}

/* ---- Durations ---- */

static const struct {
    const char *plural;
    double length; /* In seconds; from WHOLE_UNITS on, in nanoseconds. */
} duration_units[] = {
    {"years", 365 * 86400}, {"months", 30.5 * 86400}, {"days", 86400},       {"hours", 3600},    {"minutes", 60},
    {"seconds", 1},         {"milliseconds", 1e6},    {"microseconds", 1e3}, {"nanoseconds", 1},
};
enum { WHOLE_UNITS = 6, DURATION_UNITS = COUNT_OF(duration_units) };

typedef struct UnitRange {
    size_t largest, smallest;
} UnitRange;

static bool write_duration(const Call *call, const Arg *args, size_t row, Buffer *text, Error *err) {
    const UnitRange *range = call->data;
    double value = arg_float(args[0], row), counts[DURATION_UNITS];
    if (!isfinite(value)) {
        buffer_printf(text, "%f", isnan(value) ? NAN : value);
        return true;
    }
    double rest = floor(fabs(value)), nanoseconds = round((fabs(value) - rest) * 1e9);
    size_t shown = 0;
    for (size_t unit = range->largest; unit <= range->smallest; unit++) {
        if (unit == MAX(WHOLE_UNITS, range->largest)) rest = rest * 1e9 + nanoseconds;
        counts[unit] = floor(rest / duration_units[unit].length);
        rest = fmod(rest, duration_units[unit].length);
        shown += counts[unit] != 0;
    }
    if (value < 0) buffer_append_char(text, '-');
    if (!shown) buffer_printf(text, "0 %s", duration_units[range->smallest].plural);
    for (size_t unit = range->largest; unit <= range->smallest; unit++) {
        if (counts[unit] == 0) continue;
        const char *name = duration_units[unit].plural;
        shown--;
        buffer_printf(text, "%.0f %.*s%s", counts[unit], (int)strlen(name) - (counts[unit] == 1), name,
                      shown > 1 ? ", "
                      : shown   ? " and "
                                : "");
    }
    return true;
}

static bool run_duration(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    return write_rows(write_duration, call, args, rows, out, err);
}

/* Leaves `unit` as it is if the argument is absent or empty. */
static bool read_unit(const Call *call, size_t arg, size_t *unit, Error *err) {
    Str name = STR("");
    if (arg < call->arg_count) TRY(call_constant_string(call, arg, &name, err));
    if (!name.size) return true;
    for (*unit = 0; *unit < DURATION_UNITS; ++*unit)
        if (str_equal(name, str_from(duration_units[*unit].plural))) return true;
    error_set(err, ERR_BAD_ARGUMENTS, "%s knows no unit named %s", call->def->name, excerpt(name).text);
    return WITH_HINT(err, "use a plural, from 'years' to 'nanoseconds'");
}

static bool bind_duration(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect(call, 0, type_is_number(call->arg_types[0]), "a number", err));
    call_cast_decimals_to_floats(call);
    UnitRange *range = ARENA_NEW(planning->arena, UnitRange);
    TRY(read_unit(call, 1, &range->largest, err));
    range->smallest = MAX(range->largest, WHOLE_UNITS - 1);
    TRY(read_unit(call, 2, &range->smallest, err));
    if (range->smallest < range->largest)
        return FAIL(err, ERR_BAD_ARGUMENTS, "the largest unit of %s must come before the smallest", call->def->name);
    call->result = type_of(TYPE_STRING);
    call->data = range;
    return true;
}

/* ---- Bars ---- */

enum { BAR_WIDTH_DEFAULT = 80, BAR_WIDTH_MAX = 1000 };

static bool write_bar(const Call *call, const Arg *args, size_t row, Buffer *text, Error *err) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    double value = arg_float(args[0], row), least = arg_float(args[1], row), greatest = arg_float(args[2], row);
    double full = call->arg_count > 3 ? arg_float(args[3], row) : BAR_WIDTH_DEFAULT;
    if (!(full >= 1 && full <= BAR_WIDTH_MAX))
        return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "the width of a bar must be between 1 and %d", BAR_WIDTH_MAX);
    double width = value <= least ? 0 : value >= greatest ? full : (value - least) / (greatest - least) * full;
    size_t count = isnan(width) ? 0 : (size_t)(width * 8);
    for (; count >= 8; count -= 8) buffer_append_text(text, eighths[8]);
    buffer_append_text(text, eighths[count]);
    return true;
}

static bool run_bar(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    return write_rows(write_bar, call, args, rows, out, err);
}

#define MAGNITUDE(function, magnitudes)                                                                 \
    .name = function, .args_min = 1, .args_max = 1, .bind = bind_numbers_to_text, .run = run_magnitude, \
    .variant = (intptr_t)(&(magnitudes))

const FunctionDef readable_functions[] = {
    {MAGNITUDE("formatReadableSize", binary_sizes), .doc = "Bytes in KiB, MiB and so on.",
     .example = {"formatReadableSize(1536)", "1.50 KiB"}},
    {MAGNITUDE("formatReadableDecimalSize", decimal_sizes), .doc = "Bytes in KB, MB and so on.",
     .example = {"formatReadableDecimalSize(1536)", "1.54 KB"}},
    {MAGNITUDE("formatReadableQuantity", quantities), .doc = "A number in thousands, millions and so on.",
     .example = {"formatReadableQuantity(2500000)", "2.50 million"}},
    {.name = "formatReadableTimeDelta",
     .args_min = 1,
     .args_max = 3,
     .bind = bind_duration,
     .run = run_duration,
     .doc = "Seconds in words, from a largest to a smallest unit if those are given.",
     .example = {"formatReadableTimeDelta(3720)", "1 hour and 2 minutes"}},
    {.name = "bar",
     .args_min = 3,
     .args_max = 4,
     .bind = bind_numbers_to_text,
     .run = run_bar,
     .doc = "Draws a value between two others as a bar, of up to 80 characters or a given width.",
     .example = {"bar(5, 0, 10, 5)", "██▌"}},
    {0},
};
