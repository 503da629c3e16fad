#include "engine/functions/strips.h"

/* Room for one strip of any lane. Wide strips have half the rows. */
typedef union StripRoom {
    uint64_t integers[STRIP_ROWS];
    double floats[STRIP_ROWS];
    Int128 wides[STRIP_ROWS / 2];
} StripRoom;

static const void *widen(Lane lane, const Column *column, size_t begin, size_t count, StripRoom *room) {
    if (lane == LANE_INTEGER) return column_widen_integers(column, begin, count, room->integers);
    if (lane == LANE_FLOAT) return column_widen_floats(column, begin, count, room->floats);
    if (column->type->width == sizeof(Int128)) return column_slot(column, begin);
    bool is_signed = column->type->layout == LAYOUT_SIGNED;
    for (size_t i = 0; i < count; i++) {
        int64_t value = column_integer(column, begin + i);
        room->wides[i] = is_signed ? (Int128)value : (Int128)(uint64_t)value;
    }
    return room->wides;
}

KERNEL const void *spread(Lane lane, const Column *constant, size_t count, StripRoom *room) {
    if (lane == LANE_INTEGER) {
        uint64_t value = column_integer(constant, 0);
        for (size_t i = 0; i < count; i++) room->integers[i] = value;
    } else if (lane == LANE_FLOAT) {
        double value = column_float(constant, 0);
        for (size_t i = 0; i < count; i++) room->floats[i] = value;
    } else {
        Int128 value = column_wide_integer(constant, 0);
        for (size_t i = 0; i < count; i++) room->wides[i] = value;
    }
    return room;
}

static void narrow(Lane lane, Column *column, size_t begin, size_t count, StripRoom *room) {
    if (type_is_float(column->type)) {
        column_narrow_floats(column, begin, count, room->floats);
        return;
    }
    if (lane == LANE_WIDE)
        for (size_t i = 0; i < count; i++) room->integers[i] = (uint64_t)room->wides[i];
    column_narrow_integers(column, begin, count, room->integers);
}

bool strips_run(const StripPlan *plan, const Call *call, const Arg *args, size_t rows, Column **out, Error *err) {
    ASSERT(plan->arg_count <= STRIP_ARGS_MAX);
    StripRoom inputs[STRIP_ARGS_MAX], output;
    bool is_wide = plan->lane == LANE_WIDE;
    size_t strip_rows = MIN(rows, is_wide ? COUNT_OF(output.wides) : COUNT_OF(output.integers));
    Strip strip = {.call = call, .data = plan->data};
    for (size_t arg = 0; arg < plan->arg_count; arg++) {
        strip.is_constant[arg] = arg_is_constant(args[arg]);
        if (strip.is_constant[arg] && type_is_fixed_width(args[arg].column->type))
            strip.in[arg] = spread(plan->lane, args[arg].column, strip_rows, &inputs[arg]);
    }

    AUTO(column) Column *result = column_new_fixed(call->result, rows);
    size_t width = call->result->width;
    bool in_place = width == (is_wide && !type_is_float(call->result) ? sizeof(Int128) : sizeof(uint64_t));
    for (size_t begin = 0; begin < rows; begin += strip_rows) {
        strip.rows = MIN(strip_rows, rows - begin);
        for (size_t arg = 0; arg < plan->arg_count; arg++)
            if (!strip.is_constant[arg])
                strip.in[arg] = widen(plan->lane, args[arg].column, begin, strip.rows, &inputs[arg]);
        strip.out = in_place ? (void *)((char *)result->data + begin * width) : &output;
        TRY(plan->kernel(&strip, err));
        if (!in_place) narrow(plan->lane, result, begin, strip.rows, &output);
    }
    *out = TAKE(result);
    return true;
}

static bool run_plan(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    return strips_run(call->data, call, args, rows, out, err);
}

StripPlan *call_use_strips(const Planning *planning, Call *call, Lane lane, StripKernel kernel) {
    StripPlan *plan = ARENA_NEW(planning->arena, StripPlan);
    *plan = (StripPlan){.lane = lane, .kernel = kernel, .arg_count = call->arg_count};
    call->run = run_plan;
    call->data = plan;
    return plan;
}
