/* Functions of real numbers, and a few of whole ones. */
#include "engine/functions/arithmetic.h"
#include "engine/functions/divider.h"
#include "engine/types/decimal.h"

#include <math.h>

/* ---- Float64 in, Float64 out ---- */

typedef double (*Unary)(double);
typedef double (*Binary)(double, double);

static double degrees(double angle) { return angle * (180 / M_PI); }
static double radians(double angle) { return angle * (M_PI / 180); }
static double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static double logistic_tanh(double x) { return 2 / (1 + exp(-2 * x)) - 1; } /* Its last digits are ClickHouse's. */

static double log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

static bool apply_unary(const Strip *strip, Error *err) {
    Unary function = (Unary)strip->call->def->variant;
    const double *values = strip->in[0];
    double *out = strip->out;
    for (size_t i = 0; i < strip->rows; i++) out[i] = function(values[i]);
    return true;
}

static bool apply_binary(const Strip *strip, Error *err) {
    Binary function = (Binary)strip->call->def->variant;
    const double *a = strip->in[0], *b = strip->in[1];
    double *out = strip->out;
    for (size_t i = 0; i < strip->rows; i++) out[i] = function(a[i], b[i]);
    return true;
}

STRIP_KERNEL1(square_roots, double, double, sqrt(a))
STRIP_KERNEL1(squares, double, double, (a * a))

static bool bind_real(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_numbers(call, err));
    StripKernel kernel = call->arg_count == 1 ? apply_unary : apply_binary;
    if (call->def->variant == (intptr_t)sqrt) kernel = square_roots;
    if (call->def->variant == (intptr_t)pow && call->constants[1] && call->arg_types[1]->kind != TYPE_DECIMAL &&
        column_float(call->constants[1], 0) == 2)
        kernel = squares;
    call_cast_decimals_to_floats(call);
    call->result = type_of(TYPE_FLOAT64);
    call_use_strips(planning, call, LANE_FLOAT, kernel);
    return true;
}

static bool bind_constant(const Planning *planning, Call *call, Error *err) {
    Literal value = {.kind = LITERAL_FLOAT, .float_value = *(const double *)call->def->variant};
    call_use_constant(planning, call, column_from_literal(&value));
    return true;
}

/* ---- Tests ---- */

STRIP_KERNEL1(signs, double, int64_t, a < 0 ? -1 : a != 0)
STRIP_KERNEL1(test_nan, double, uint64_t, a != a)
STRIP_KERNEL1(test_finite, double, uint64_t, fabs(a) < INFINITY)
STRIP_KERNEL1(test_infinite, double, uint64_t, fabs(a) == INFINITY)
STRIP_KERNEL2(replace_not_finite, double, double, fabs(a) < INFINITY ? a : b)

static bool bind_test(const Planning *planning, Call *call, Error *err) {
    StripKernel kernel = (StripKernel)call->def->variant;
    call->result = type_of(TYPE_UINT8);
    call_use_strips(planning, call, LANE_FLOAT, kernel);
    return call_expect_numbers(call, err);
}

static bool bind_sign(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_INT8);
    call_use_strips(planning, call, LANE_FLOAT, signs);
    return call_expect_numbers(call, err);
}

static bool bind_if_not_finite(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_numbers(call, err));
    TRY(call_expect(call, 0, type_is_float(call->arg_types[0]), "a float", err));
    call_use_strips(planning, call, LANE_FLOAT, replace_not_finite);
    return type_common(call->arg_types[0], call->arg_types[1], &call->result, err);
}

/* ---- Whole numbers ---- */

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The variant is true for lcm. */
static bool find_common(const Strip *strip, Error *err) {
    const Call *call = strip->call;
    uint64_t *out = strip->out;
    for (size_t i = 0; i < strip->rows; i++) {
        uint64_t sizes[2];
        for (size_t arg = 0; arg < 2; arg++) {
            int64_t value = ((const int64_t *)strip->in[arg])[i];
            sizes[arg] = type_has_sign(call->arg_types[arg]) ? magnitude(value) : (uint64_t)value;
        }
        if (!sizes[0] || !sizes[1]) return FAIL(err, ERR_ILLEGAL_DIVISION, "%s does not take zero", call->def->name);
        uint64_t divisor = common_divisor(sizes[0], sizes[1]);
        out[i] = call->def->variant ? sizes[0] / divisor * sizes[1] : divisor;
    }
    return true;
}

static bool bind_common(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect_integers(call, err));
    const Type *a = call->arg_types[0], *b = call->arg_types[1];
    call->result = type_integer(type_has_sign(a) || type_has_sign(b), next_width(MAX(a->width, b->width)));
    call_use_strips(planning, call, LANE_INTEGER, find_common);
    return true;
}

STRIP_KERNEL1(powers_of_2, double, uint64_t, a < 0 ? 0 : a < 64 ? UINT64_C(1) << (int)a : UINT64_MAX)
STRIP_KERNEL1(powers_of_10, double, uint64_t,
              a < 0                              ? 0
              : a < (int)COUNT_OF(powers_of_ten) ? powers_of_ten[(int)a]
                                                 : UINT64_MAX)

static bool factorials(const Strip *strip, Error *err) {
    enum { FACTORIAL_MAX = 20 };
    const double *values = strip->in[0];
    uint64_t *out = strip->out;
    for (size_t i = 0; i < strip->rows; i++) {
        if (values[i] > FACTORIAL_MAX)
            return FAIL(err, ERR_BAD_ARGUMENTS, "factorial takes numbers up to %d", FACTORIAL_MAX);
        out[i] = 1;
        for (int factor = 2; factor <= values[i]; factor++) out[i] *= factor;
    }
    return true;
}

static bool bind_whole(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_UINT64);
    call_use_strips(planning, call, LANE_FLOAT, (StripKernel)call->def->variant);
    return call_expect_integers(call, err);
}

#define ENTRY(function, arity, binder, how)                                                                   \
    .name = function, .args_min = (arity), .args_max = (arity), .flags = FUNCTION_ANY_CASE, .bind = (binder), \
    .variant = (intptr_t)(how)
#define REAL(function, how) ENTRY(function, 1, bind_real, how)

const FunctionDef math_functions[] = {
    {REAL("exp", exp), .doc = "e to a power.", .example = {"exp(0)", "1"}},
    {REAL("exp2", exp2), .doc = "2 to a power.", .example = {"exp2(3)", "8"}},
    {REAL("exp10", exp10), .doc = "10 to a power.", .example = {"exp10(2)", "100"}},
    {REAL("log", log), .aliases = {"ln"}, .doc = "The natural logarithm.", .example = {"log(1)", "0"}},
    {REAL("log2", log2), .doc = "The logarithm to base 2.", .example = {"log2(8)", "3"}},
    {REAL("log10", log10), .doc = "The logarithm to base 10.", .example = {"log10(1000)", "3"}},
    {REAL("log1p", log1p), .doc = "log(1 + x), accurate for a small x.", .example = {"log1p(1e-30)", "1e-30"}},
    {REAL("sqrt", sqrt), .doc = "The square root.", .example = {"sqrt(6.25)", "2.5"}},
    {REAL("cbrt", cbrt), .doc = "The cube root.", .example = {"cbrt(-8)", "-2"}},
    {REAL("sin", sin), .doc = "The sine of an angle in radians.", .example = {"sin(pi() / 2)", "1"}},
    {REAL("cos", cos), .doc = "The cosine of an angle in radians.", .example = {"cos(0)", "1"}},
    {REAL("tan", tan), .doc = "The tangent of an angle in radians.", .example = {"tan(0)", "0"}},
    {REAL("asin", asin), .doc = "The inverse sine.", .example = {"asin(0)", "0"}},
    {REAL("acos", acos), .doc = "The inverse cosine.", .example = {"acos(1)", "0"}},
    {REAL("atan", atan), .doc = "The inverse tangent.", .example = {"atan(0)", "0"}},
    {REAL("sinh", sinh), .doc = "The hyperbolic sine.", .example = {"sinh(0)", "0"}},
    {REAL("cosh", cosh), .doc = "The hyperbolic cosine.", .example = {"cosh(0)", "1"}},
    {REAL("tanh", logistic_tanh), .doc = "The hyperbolic tangent.", .example = {"tanh(100)", "1"}},
    {REAL("asinh", asinh), .doc = "The inverse hyperbolic sine.", .example = {"asinh(0)", "0"}},
    {REAL("acosh", acosh), .doc = "The inverse hyperbolic cosine.", .example = {"acosh(1)", "0"}},
    {REAL("atanh", atanh), .doc = "The inverse hyperbolic tangent.", .example = {"atanh(1)", "inf"}},
    {REAL("erf", erf), .doc = "The error function.", .example = {"erf(0)", "0"}},
    {REAL("erfc", erfc), .doc = "1 - erf(x), accurate for a large x.", .example = {"erfc(0)", "1"}},
    {REAL("tgamma", tgamma), .doc = "The gamma function.", .example = {"tgamma(5)", "24"}},
    {REAL("lgamma", log_gamma), .doc = "The logarithm of the gamma function.", .example = {"lgamma(1)", "0"}},
    {REAL("sigmoid", sigmoid), .doc = "1 / (1 + exp(-x)).", .example = {"sigmoid(0)", "0.5"}},
    {REAL("degrees", degrees), .doc = "Radians as degrees.", .example = {"degrees(pi())", "180"}},
    {REAL("radians", radians), .doc = "Degrees as radians.", .example = {"radians(180)", "3.141592653589793"}},
    {ENTRY("pow", 2, bind_real, pow), .aliases = {"power"}, .doc = "x to the power of y.",
     .example = {"pow(2, 10)", "1024"}},
    {ENTRY("atan2", 2, bind_real, atan2), .doc = "The angle of the point (x, y), given as y and x.",
     .example = {"atan2(0, 1)", "0"}},
    {ENTRY("hypot", 2, bind_real, hypot), .doc = "sqrt(x * x + y * y), without overflow.",
     .example = {"hypot(3, 4)", "5"}},
    {ENTRY("pi", 0, bind_constant, &(const double){M_PI}), .doc = "The number pi.",
     .example = {"pi()", "3.141592653589793"}},
    {ENTRY("e", 0, bind_constant, &(const double){M_E}), .doc = "Euler's number.",
     .example = {"e()", "2.718281828459045"}},
    {ENTRY("sign", 1, bind_sign, 0), .doc = "-1, 0 or 1.", .example = {"sign(-0.5)", "-1"}},
    {ENTRY("isNaN", 1, bind_test, test_nan), .doc = "Whether a number is NaN.", .example = {"isNaN(0 / 0)", "1"}},
    {ENTRY("isFinite", 1, bind_test, test_finite), .doc = "Whether a number is neither infinite nor NaN.",
     .example = {"isFinite(1 / 0)", "0"}},
    {ENTRY("isInfinite", 1, bind_test, test_infinite), .doc = "Whether a number is infinite.",
     .example = {"isInfinite(-1 / 0)", "1"}},
    {ENTRY("ifNotFinite", 2, bind_if_not_finite, 0),
     .doc = "A float, or the second argument where it is infinite or NaN.", .example = {"ifNotFinite(1 / 0, 7)", "7"}},
    {ENTRY("gcd", 2, bind_common, false), .doc = "The greatest common divisor.", .example = {"gcd(12, 18)", "6"}},
    {ENTRY("lcm", 2, bind_common, true), .doc = "The least common multiple.", .example = {"lcm(12, 18)", "36"}},
    {ENTRY("intExp2", 1, bind_whole, powers_of_2), .doc = "2 to a power, as a UInt64.",
     .example = {"intExp2(10)", "1024"}},
    {ENTRY("intExp10", 1, bind_whole, powers_of_10), .doc = "10 to a power, as a UInt64.",
     .example = {"intExp10(3)", "1000"}},
    {ENTRY("factorial", 1, bind_whole, factorials), .doc = "The factorial of a number up to 20.",
     .example = {"factorial(5)", "120"}},
    {0},
};
