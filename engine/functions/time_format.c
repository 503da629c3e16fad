/* Reading a format, and writing times by it. */
#include "engine/functions/time_format.h"

enum { FORMAT_BYTES_MAX = 4096, STEPS_PER_BYTE_MAX = 3, STEP_BYTES_MAX = 9 };

static const Step steps_by_code[UINT8_MAX + 1] = {
    ['Y'] = {FIELD_YEAR, 4, .filler = '0'},
    ['y'] = {FIELD_SHORT_YEAR, 2, .filler = '0'},
    ['C'] = {FIELD_CENTURY, 2, .filler = '0'},
    ['G'] = {FIELD_ISO_YEAR, 4, .filler = '0'},
    ['g'] = {FIELD_SHORT_ISO_YEAR, 2, .filler = '0'},
    ['V'] = {FIELD_ISO_WEEK, 2, .filler = '0'},
    ['Q'] = {FIELD_QUARTER, 1, .filler = '0'},
    ['m'] = {FIELD_MONTH, 2, .filler = '0'},
    ['c'] = {FIELD_MONTH, 2, true, .filler = '0'},
    ['d'] = {FIELD_DAY, 2, .filler = '0'},
    ['e'] = {FIELD_DAY, 2, true, .filler = ' '},
    ['j'] = {FIELD_YEAR_DAY, 3, .filler = '0'},
    ['u'] = {FIELD_ISO_WEEKDAY, 1, .filler = '0'},
    ['w'] = {FIELD_WEEKDAY, 1, .filler = '0'},
    ['H'] = {FIELD_HOUR, 2, .filler = '0'},
    ['k'] = {FIELD_HOUR, 2, true, .filler = '0'},
    ['h'] = {FIELD_HOUR_OF_12, 2, .filler = '0'},
    ['I'] = {FIELD_HOUR_OF_12, 2, .filler = '0'},
    ['l'] = {FIELD_HOUR_OF_12, 2, true, .filler = '0'},
    ['i'] = {FIELD_MINUTE, 2, .filler = '0'},
    ['S'] = {FIELD_SECOND, 2, .filler = '0'},
    ['s'] = {FIELD_SECOND, 2, .filler = '0'},
    ['f'] = {FIELD_MICROSECOND, 6, .filler = '0'},
    ['M'] = {FIELD_MONTH_NAME},
    ['b'] = {FIELD_MONTH_NAME, SHORT_NAME_BYTES},
    ['W'] = {FIELD_WEEKDAY_NAME},
    ['a'] = {FIELD_WEEKDAY_NAME, SHORT_NAME_BYTES},
    ['p'] = {FIELD_HALF_DAY},
    ['z'] = {FIELD_OFFSET},
    ['n'] = {.filler = '\n'},
    ['t'] = {.filler = '\t'},
    ['%'] = {.filler = '%'},
};

static const char *const shorthands[UINT8_MAX + 1] = {
    ['D'] = "%m/%d/%y", ['F'] = "%Y-%m-%d", ['r'] = "%h:%i %p", ['R'] = "%H:%i", ['T'] = "%H:%i:%S",
};

static bool add_steps(TimeFormat *format, Str text, Error *err) {
    for (size_t i = 0; i < text.size; i++) {
        Step step = {.filler = text.data[i]};
        if (text.data[i] == '%') {
            uint8_t code = ++i < text.size ? text.data[i] : 0;
            if (shorthands[code]) {
                TRY(add_steps(format, str_from(shorthands[code]), err));
                continue;
            }
            step = steps_by_code[code];
            if (!step.field && !step.filler) {
                error_set(err, ERR_BAD_ARGUMENTS, "unknown code %s in the format %s",
                          excerpt(str_slice(text, i - 1, MIN(i + 1, text.size))).text, excerpt(text).text);
                return WITH_HINT(err, "write %%%% for a percent sign");
            }
        }
        format->steps[format->step_count++] = step;
    }
    return true;
}

bool time_format_compile(TimeFormat *format, Arena *arena, Str text, Error *err) {
    if (text.size > FORMAT_BYTES_MAX)
        return FAIL(err, ERR_TOO_LARGE_STRING_SIZE, "a time's format may have up to %d bytes", FORMAT_BYTES_MAX);
    format->text = (Str){arena_text(arena, text), text.size};
    format->steps = ARENA_ARRAY(arena, Step, text.size * STEPS_PER_BYTE_MAX + 1);
    return add_steps(format, text, err);
}

/* ---- Writing ---- */

/* The value of each field. Those of the day are kept from row to row. */
typedef struct Fields {
    int64_t day;
    int32_t values[FIELD_COUNT];
} Fields;

static void set_day(Fields *fields, int32_t day, bool needs_week) {
    CivilDate date = civil_from_days(day);
    YearWeek iso = needs_week ? week_of_day(day, WEEK_MODE_ISO, true) : (YearWeek){0};
    int32_t *values = fields->values;
    fields->day = day;
    values[FIELD_YEAR] = date.year;
    values[FIELD_SHORT_YEAR] = date.year % 100;
    values[FIELD_CENTURY] = date.year / 100;
    values[FIELD_ISO_YEAR] = iso.year;
    values[FIELD_SHORT_ISO_YEAR] = iso.year % 100;
    values[FIELD_ISO_WEEK] = iso.week;
    values[FIELD_QUARTER] = (date.month + 2) / 3;
    values[FIELD_MONTH] = date.month;
    values[FIELD_DAY] = date.day;
    values[FIELD_YEAR_DAY] = day - days_from_civil(date.year, 1, 1) + 1;
    values[FIELD_ISO_WEEKDAY] = (int32_t)day_of_week(day);
    values[FIELD_WEEKDAY] = values[FIELD_ISO_WEEKDAY] % DAYS_PER_WEEK;
}

static void set_time(Fields *fields, uint32_t second, int64_t nanosecond, int64_t offset) {
    int32_t *values = fields->values;
    values[FIELD_HOUR] = (int32_t)(second / SECONDS_PER_HOUR);
    values[FIELD_HOUR_OF_12] = (values[FIELD_HOUR] + HALF_DAY_HOURS - 1) % HALF_DAY_HOURS + 1;
    values[FIELD_MINUTE] = (int32_t)(second % SECONDS_PER_HOUR / SECONDS_PER_MINUTE);
    values[FIELD_SECOND] = (int32_t)(second % SECONDS_PER_MINUTE);
    values[FIELD_MICROSECOND] = (int32_t)(nanosecond / 1000);
    values[FIELD_OFFSET] = (int32_t)offset;
}

static inline char *write_number(char *out, uint32_t value, unsigned width, char filler) {
    if (filler == ' ') width = 0;
    if (width == 2) {
        out[0] = (char)('0' + value / 10 % 10);
        out[1] = (char)('0' + value % 10);
        return out + 2;
    }
    if (!width)
        for (uint32_t rest = value; rest || !width; rest /= 10) width++;
    for (unsigned i = width; i-- > 0; value /= 10) out[i] = (char)('0' + value % 10);
    return out + width;
}

static char *write_name(char *out, const char *name, size_t width) {
    return mempcpy(out, name, width ? width : strlen(name));
}

static char *write_offset(char *out, int32_t offset) {
    uint32_t minutes = (uint32_t)MAX(offset, -offset) / SECONDS_PER_MINUTE;
    *out++ = offset < 0 ? '-' : '+';
    return write_number(out, minutes / 60 * 100 + minutes % 60, 4, '0');
}

static inline char *write_step(char *out, Step step, const int32_t *values) {
    if (step.field == FIELD_NONE) {
        *out = step.filler;
        return out + 1;
    }
    switch (step.field) {
    case FIELD_MONTH_NAME: return write_name(out, month_names[values[FIELD_MONTH] - 1], step.width);
    case FIELD_WEEKDAY_NAME: return write_name(out, weekday_names[values[FIELD_ISO_WEEKDAY] - 1], step.width);
    case FIELD_HALF_DAY: return write_name(out, values[FIELD_HOUR] < HALF_DAY_HOURS ? "AM" : "PM", 2);
    case FIELD_OFFSET: return write_offset(out, values[FIELD_OFFSET]);
    default: return write_number(out, (uint32_t)values[step.field], step.width, step.filler);
    }
}

typedef struct Numbers {
    size_t count;
    struct {
        uint8_t field, at, width;
    } items[PADDING_BYTES];
} Numbers;

/* For a format of bytes and padded numbers only, whose text is the same row after row but for its digits. Those of the
 * day are written into the stencil itself, when it changes. */
typedef struct Stencil {
    char text[PADDING_BYTES];
    size_t size;
    Numbers of_day, of_time;
} Stencil;

static bool cut_stencil(const TimeFormat *format, Stencil *stencil) {
    for (const Step *step = format->steps; step < format->steps + format->step_count; step++) {
        size_t width = step->field == FIELD_NONE ? 1 : step->filler == '0' ? step->width : 0;
        if (!width || stencil->size + width > sizeof stencil->text) return false;
        stencil->text[stencil->size] = step->filler;
        if (step->field != FIELD_NONE) {
            Numbers *numbers = step->field < FIELD_HOUR ? &stencil->of_day : &stencil->of_time;
            numbers->items[numbers->count].field = step->field;
            numbers->items[numbers->count].at = (uint8_t)stencil->size;
            numbers->items[numbers->count++].width = step->width;
        }
        stencil->size += width;
    }
    return true;
}

static inline void write_numbers(char *restrict out, const Numbers *numbers, const int32_t *values) {
    for (size_t i = 0; i < numbers->count; i++)
        write_number(out + numbers->items[i].at, (uint32_t)values[numbers->items[i].field], numbers->items[i].width,
                     '0');
}

/* The text is copied whole, and what is too much falls on later rows or the padding. */
static inline char *write_by_stencil(char *restrict out, const Stencil *stencil, const int32_t *values) {
    memcpy(out, stencil->text, sizeof stencil->text);
    write_numbers(out, &stencil->of_time, values);
    return out + stencil->size;
}

static void write_strip(const TimeFormat *format, const int64_t *times, size_t rows, Column *out) {
    bool needs_week = false;
    for (size_t i = 0; i < format->step_count; i++)
        needs_week |= format->steps[i].field >= FIELD_ISO_YEAR && format->steps[i].field <= FIELD_ISO_WEEK;
    Series utc;
    series_load_utc(&utc, &format->clock, times, rows);
    Series local = utc;
    series_to_local(&local, format->clock.zone);
    Fields fields = {.day = INT64_MIN};
    Stencil stencil = {0};
    bool has_stencil = cut_stencil(format, &stencil), has_fraction = format->clock.type->scale;
    const Step *steps = format->steps, *steps_end = steps + format->step_count;
    for (size_t i = 0; i < rows; i++) {
        int64_t day = floor_divide(local.values[i], SECONDS_PER_DAY);
        if (day != fields.day) {
            set_day(&fields, (int32_t)day, needs_week);
            write_numbers(stencil.text, &stencil.of_day, fields.values);
        }
        set_time(&fields, (uint32_t)(local.values[i] - day * SECONDS_PER_DAY),
                 has_fraction ? clock_nanoseconds(&format->clock, times[i]) : 0, local.values[i] - utc.values[i]);
        char *begin = column_begin_string(out, format->step_count * STEP_BYTES_MAX), *end = begin;
        if (has_stencil)
            end = write_by_stencil(end, &stencil, fields.values);
        else
            for (const Step *step = steps; step < steps_end; step++) end = write_step(end, *step, fields.values);
        column_end_string(out, end - begin);
    }
}

static bool run_format(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const TimeFormat *format = call->data;
    Arg times = args[format->time_arg];
    size_t own_rows = arg_is_constant(times) ? 1 : rows;
    TRY(memory_admit(own_rows, format->step_count * STEP_BYTES_MAX, err));
    AUTO(column) Column *result = column_new(call->result);
    column_reserve(result, own_rows);
    for (size_t begin = 0; begin < own_rows; begin += STRIP_ROWS) {
        uint64_t room[STRIP_ROWS];
        size_t count = MIN(STRIP_ROWS, own_rows - begin);
        write_strip(format, (const int64_t *)column_widen_integers(times.column, begin, count, room), count, result);
    }
    *out = own_rows == rows ? TAKE(result) : column_new_constant(result, 0, rows);
    return true;
}

static bool use_format(const Planning *planning, Call *call, size_t time_arg, size_t zone_arg, Str text,
                       TimeFormat **out, Error *err) {
    TimeFormat *format = *out = ARENA_NEW(planning->arena, TimeFormat);
    format->time_arg = time_arg;
    call->result = type_of(TYPE_STRING);
    call->run = run_format;
    call->data = format;
    return call_clock(call, time_arg, zone_arg, &format->clock, err) &&
           time_format_compile(format, planning->arena, text, err);
}

static bool bind_format(const Planning *planning, Call *call, Error *err) {
    Str text;
    TimeFormat *format;
    return call_constant_string(call, 1, &text, err) && use_format(planning, call, 0, 2, text, &format, err);
}

static bool bind_month_name(const Planning *planning, Call *call, Error *err) {
    TimeFormat *format;
    return use_format(planning, call, 0, 1, STR("%M"), &format, err);
}

static bool bind_date_name(const Planning *planning, Call *call, Error *err) {
    static const char *const parts[][2] = {
        {"year", "%Y"}, {"quarter", "%Q"}, {"month", "%M"}, {"week", "%V"},   {"dayofyear", "%j"},
        {"day", "%d"},  {"weekday", "%W"}, {"hour", "%H"},  {"minute", "%i"}, {"second", "%S"},
    };
    Str name;
    TRY(call_constant_string(call, 0, &name, err));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!str_equal_ignoring_case(name, str_from(parts[i][0]))) continue;
        TimeFormat *format;
        TRY(use_format(planning, call, 1, 2, str_from(parts[i][1]), &format, err));
        format->steps[0].width = 0;
        bool is_of_clock = format->steps[0].field >= FIELD_HOUR && format->steps[0].field <= FIELD_SECOND;
        return !is_of_clock || call_expect_time_of_day(call, 1, err);
    }
    error_set(err, ERR_BAD_ARGUMENTS, "dateName knows no part named %s", excerpt(name).text);
    return WITH_HINT(err, "use year, quarter, month, week, dayofyear, day, weekday, hour, minute or second");
}

const FunctionDef time_format_functions[] = {
    {.name = "formatDateTime",
     .aliases = {"DATE_FORMAT"},
     .args_min = 2,
     .args_max = 3,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_format,
     .doc = "Writes a time by a constant format of MySQL's % codes.",
     .example = {"formatDateTime(toDateTime('2024-03-05 14:47:09'), '%d %M %Y, %H:%i')", "05 March 2024, 14:47"}},
    {.name = "dateName",
     .args_min = 2,
     .args_max = 3,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_date_name,
     .doc = "The part of a time that the first argument names, as text.",
     .example = {"dateName('weekday', toDate('2024-03-05'))", "Tuesday"}},
    {.name = "monthName",
     .args_min = 1,
     .args_max = 1,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_month_name,
     .doc = "The month's name in English.",
     .example = {"monthName(toDate('2024-03-05'))", "March"}},
    {0},
};
