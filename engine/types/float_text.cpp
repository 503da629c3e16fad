#include "engine/types/float_text.h"

#include <charconv>

char *float_text_write_double(char *begin, char *end, double value) {
    return std::to_chars(begin, end, value, std::chars_format::scientific).ptr;
}

char *float_text_write_float(char *begin, char *end, float value) {
    return std::to_chars(begin, end, value, std::chars_format::scientific).ptr;
}

static FloatReading outcome(std::from_chars_result result, const char *end) {
    if (result.ptr != end || result.ec == std::errc::invalid_argument) return FLOAT_MALFORMED;
    return result.ec == std::errc::result_out_of_range ? FLOAT_BEYOND_RANGE : FLOAT_READ;
}

FloatReading float_text_read_double(const char *begin, const char *end, double *out) {
    return outcome(std::from_chars(begin, end, *out), end);
}

FloatReading float_text_read_float(const char *begin, const char *end, float *out) {
    return outcome(std::from_chars(begin, end, *out), end);
}
