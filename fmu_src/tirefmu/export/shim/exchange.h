/* Model Exchange, where the host's solver moves the states, and directional derivatives.

   Some hosts give parameters and inputs only after initialization. So the states' first values follow both for as
   long as time stands at its start. If they have changed since the host read them, the first step ends in an event
   that hands it the new ones. */

#include "instance.h"

#define STATES(in) ((in)->state.values + FIRST_STATE)
enum { STATES_SIZE = STATE_COUNT * sizeof(double) };

static void find_first_states(Instance *in) {
    double scratch[VALUE_COUNT];
    prepare(in);
    memcpy(scratch, in->state.values, sizeof scratch);
    kernel_start(scratch, &in->work);
    memcpy(in->state.first_states, scratch + FIRST_STATE, STATES_SIZE);
}

static int at_start(const Instance *in) { return !in->state.settled && in->state.time == in->state.start_time; }

static void note_first_states_as_read(Instance *in) {
    memcpy(in->state.first_states, STATES(in), STATES_SIZE);
    memcpy(in->state.first_states_read, STATES(in), STATES_SIZE);
}

static int set_time(Instance *in, double time) {
    if (!isfinite(time)) return fail(in, "time = %g must be a finite number", time);
    if (at_start(in) && time != in->state.time) find_first_states(in);
    in->state.time = time;
    return 1;
}

static void set_states(Instance *in, const double states[]) {
    if (!in->state.started) {
        refresh_outputs(in);
        find_first_states(in);
    }
    memcpy(STATES(in), states, STATES_SIZE);
    in->state.started = in->state.outputs_stale = 1;
}

static void get_states(Instance *in, double states[]) {
    if (!in->state.started) {
        refresh_outputs(in);
        note_first_states_as_read(in);
    }
    memcpy(states, STATES(in), STATES_SIZE);
}

/* Late parameters are checked before they reach a solver, which would fail without saying why. */
static int get_derivatives(Instance *in, double derivatives[]) {
    if (in->state.unchecked && !check(in)) return 0;
    refresh_derivatives(in);
    memcpy(derivatives, in->state.values + FIRST_DERIVATIVE, STATES_SIZE);
    return 1;
}

static int complete_step(Instance *in, int *needs_event) {
    *needs_event = 0;
    if (!check(in) || !all_finite(in, FIRST_STATE, STATE_COUNT)) return 0;
    if (at_start(in)) return 1;
    in->state.started = in->state.settled = 1;
    *needs_event = memcmp(in->state.first_states, in->state.first_states_read, STATES_SIZE) != 0;
    return 1;
}

/* Returns whether a state has changed. */
static int handle_event(Instance *in) {
    int changed = 0;
    if (at_start(in)) find_first_states(in);
    for (int i = 0; i < STATE_COUNT; i++) {
        if (in->state.first_states[i] == in->state.first_states_read[i]) continue;
        STATES(in)[i] = in->state.first_states_read[i] = in->state.first_states[i];
        changed = in->state.outputs_stale = 1;
    }
    return changed;
}

/* Directional derivatives: seed, propagate, then read. */

typedef struct { double values[VALUE_COUNT], tangents[VALUE_COUNT]; } Dual;

static int seed(Instance *in, Dual *dual, uint32_t slot, double tangent) {
    if (slot >= FIRST_PARAMETER && slot < FIRST_STATE)
        return fail(in, "derivatives are with respect to inputs and states, and %s is neither", VARIABLES[slot].name);
    dual->tangents[slot] += tangent;
    return 1;
}

/* During initialization the states are not free: they follow from the inputs. */
static void propagate(Instance *in, Dual *dual, int initializing) {
    if (in->state.outputs_stale) refresh_outputs(in);
    memcpy(dual->values, in->state.values, sizeof dual->values);
    if (initializing) kernel_start_tangents((double *)dual, &in->work);
    kernel_tangents((double *)dual, &in->work);
}
