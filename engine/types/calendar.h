/* The proleptic Gregorian calendar. Days count from 1970-01-01. */
#pragma once

#include "engine/base/base.h"

enum { SECONDS_PER_MINUTE = 60, SECONDS_PER_HOUR = 3600, SECONDS_PER_DAY = 86400 };
enum { DATE32_MIN_DAYS = -25567, DATE32_MAX_DAYS = 120529 };           /* 1900-01-01 and 2299-12-31. */
enum { DATETIME64_MIN_DAYS = -719528, DATETIME64_MAX_DAYS = 2932896 }; /* 0000-01-01 and 9999-12-31. */

typedef struct CivilDate {
    int32_t year;
    uint8_t month, day; /* From 1. */
} CivilDate;

/* Division that rounds down, as times before 1970 need. The divisor is positive. */
static inline int64_t floor_divide(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0); }
static inline int64_t floor_modulo(int64_t value, int64_t divisor) {
    int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

static inline bool is_leap_year(int32_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }
static inline unsigned days_in_month(int32_t year, unsigned month) {
    return month == 2 ? 28U + is_leap_year(year) : 30 + ((month + month / 8) & 1);
}

/* Both conversions count in years that begin in March, which puts the leap day last, from an origin early enough to
 * keep the arithmetic unsigned. They are exact for years within 30,000 of year 0, and harmless beyond. */
enum { CALENDAR_ORIGIN_YEARS = 82 * 400, CALENDAR_ORIGIN_DAYS = 82 * 146097 + 719468 };

static inline int32_t days_from_civil(int32_t year, unsigned month, unsigned day) {
    uint32_t years = (uint32_t)year + CALENDAR_ORIGIN_YEARS - (month <= 2);
    uint32_t months = month <= 2 ? month + 9 : month - 3;
    uint32_t centuries = years / 100;
    uint32_t days = years * 1461 / 4 - centuries + centuries / 4 + (153 * months + 2) / 5 + day - 1;
    return (int32_t)(days - CALENDAR_ORIGIN_DAYS);
}

static inline CivilDate civil_from_days(int32_t days) {
    uint32_t quarter_days = 4 * ((uint32_t)days + CALENDAR_ORIGIN_DAYS) + 3;
    uint32_t centuries = quarter_days / 146097, in_century = quarter_days % 146097 | 3;
    uint32_t day_of_year = in_century % 1461 / 4;
    uint32_t months = (5 * day_of_year + 2) / 153;
    return (CivilDate){
        .year = (int32_t)(100 * centuries + in_century / 1461 + (months >= 10) - CALENDAR_ORIGIN_YEARS),
        .month = (uint8_t)(months >= 10 ? months - 9 : months + 3),
        .day = (uint8_t)(day_of_year - (153 * months + 2) / 5 + 1),
    };
}

/* 1 for Monday to 7 for Sunday. */
static inline unsigned day_of_week(int64_t days) { return (unsigned)floor_modulo(days + 3, 7) + 1; }

/* In English. The first three letters are the short form. */
extern const char *const month_names[12];  /* From January. */
extern const char *const weekday_names[7]; /* From Monday. */
