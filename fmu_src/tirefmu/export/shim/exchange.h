/* Model Exchange over instance.h, where the host's solver moves the states, and directional derivatives.

   OpenModelica's import gives parameters and inputs only after initialization. So until the instance has `settled`,
   the states' first values follow the parameters, and the inputs at the start time. If they have changed since the
   host read them, the first step ends in an event that hands it the new ones. */

#define STATES(in) ((in)->state.values + FIRST_STATE)
enum { STATES_SIZE = STATE_COUNT * sizeof(double) };

static int at_start(const Instance *in) { return !in->state.settled && in->state.time == in->state.start_time; }

static void find_first_states(Instance *in) {
    double scratch[VALUE_COUNT];
    prepare(in);
    memcpy(scratch, in->state.values, sizeof scratch);
    kernel_start(scratch, &in->work);
    memcpy(in->state.first_states, scratch + FIRST_STATE, STATES_SIZE);
}

static void note_first_states_as_read(Instance *in) {
    memcpy(in->state.first_states, STATES(in), STATES_SIZE);
    memcpy(in->state.first_states_read, STATES(in), STATES_SIZE);
}

static int first_states_have_changed(const Instance *in) {
    return memcmp(in->state.first_states, in->state.first_states_read, STATES_SIZE) != 0;
}

/* After a late parameter. */
static void restart(Instance *in) {
    refresh_outputs(in);
    find_first_states(in);
    in->state.started = 1;
}

/* Returns whether a state has changed. */
static int adopt_first_states(Instance *in) {
    if (!in->state.started) restart(in);
    if (at_start(in)) find_first_states(in);
    if (!first_states_have_changed(in)) return 0;
    for (int i = 0; i < STATE_COUNT; i++)
        if (in->state.first_states[i] != in->state.first_states_read[i]) STATES(in)[i] = in->state.first_states[i];
    memcpy(in->state.first_states_read, in->state.first_states, STATES_SIZE);
    in->state.outputs_stale = 1;
    return 1;
}

static int set_time(Instance *in, double time) {
    if (!isfinite(time)) return fail(in, "time = %g must be a finite number", time);
    if (at_start(in) && time != in->state.time) find_first_states(in);
    in->state.time = time;
    return 1;
}

static void set_states(Instance *in, const double states[]) {
    if (!in->state.started) restart(in);
    memcpy(STATES(in), states, STATES_SIZE);
    in->state.outputs_stale = 1;
}

static void get_states(Instance *in, double states[]) {
    if (!in->state.started) {
        refresh_outputs(in);
        note_first_states_as_read(in);
    }
    memcpy(states, STATES(in), STATES_SIZE);
}

static void complete_step(Instance *in) {
    if (!in->state.started) restart(in);
    in->state.settled = !at_start(in);
}

/* Directional derivatives: seed, propagate, then read. */

typedef double Dual[2 * VALUE_COUNT]; /* the values, then their tangents */

static int seed(Instance *in, Dual dual, uint32_t slot, double tangent) {
    if (slot >= FIRST_PARAMETER && slot < FIRST_STATE)
        return fail(in, "derivatives are with respect to inputs and states, and %s is neither", VARIABLES[slot].name);
    dual[VALUE_COUNT + slot] += tangent;
    return 1;
}

/* During initialization the states are not free: they follow from the inputs. */
static void propagate(Instance *in, Dual dual, int initializing) {
    if (!in->state.started) refresh_outputs(in);
    memcpy(dual, in->state.values, sizeof in->state.values);
    if (initializing) kernel_start_tangents(dual, &in->work);
    kernel_tangents(dual, &in->work);
}

static int read_tangent(Instance *in, const Dual dual, uint32_t slot, double *tangent) {
    if (slot < FIRST_OUTPUT) return fail(in, "%s is not computed, so it has no derivative", VARIABLES[slot].name);
    *tangent = dual[VALUE_COUNT + slot];
    return 1;
}
