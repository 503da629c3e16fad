/* Exact conversions between floats and text, from the C++ library; C's depend on the locale and are much slower. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Write the shortest digits that read back the same, as d[.ddd]e±dd, and return their end. */
char *float_text_write_double(char *begin, char *end, double value);
char *float_text_write_float(char *begin, char *end, float value);

typedef enum FloatReading { FLOAT_READ, FLOAT_MALFORMED, FLOAT_BEYOND_RANGE } FloatReading;
/* These take the whole text, which has no plus sign in front. */
FloatReading float_text_read_double(const char *begin, const char *end, double *out);
FloatReading float_text_read_float(const char *begin, const char *end, float *out);

#ifdef __cplusplus
}
#endif
