/* One running instance of a model, whatever the FMI version. It knows the model only through model.h, which is
   generated, and it has no global state. core/interpreter.py is its twin in Python. */

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

#define LOG_CATEGORY "logStatusError"
enum { MESSAGE_SIZE = 600 };

/* All that a saved state holds. */
typedef struct {
    char guid[sizeof GUID];
    int32_t is_exchange;   /* Model Exchange, not Co-Simulation */
    int32_t mode;          /* see functions.h */
    int32_t started;       /* the states have had their first values, and keep them */
    int32_t settled;       /* the parameters can no longer change */
    int32_t unchecked;     /* parameters have changed since the rules were checked */
    int32_t outputs_stale;
    double time, start_time, stop_time;
    double values[VALUE_COUNT];
    double first_states[STATE_COUNT + 1], first_states_read[STATE_COUNT + 1]; /* see exchange.h; never empty */
} State;

typedef struct {
    State state;
    Work work;
    int prepared; /* `work` follows from the present parameters */
    char message[MESSAGE_SIZE];
} Instance;

/* Functions that can fail return 0, and leave the reason in `message`. */
static int fail(Instance *in, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(in->message, MESSAGE_SIZE, format, arguments);
    va_end(arguments);
    return 0;
}

/* `text` with each of the `special` characters doubled. `buffer` is twice as long as a message. */
static const char *escaped(char *buffer, const char *text, const char *special) {
    char *end = buffer;
    for (; *text; text++) {
        if (strchr(special, *text)) *end++ = *text;
        *end++ = *text;
    }
    *end = 0;
    return buffer;
}

static void reset(Instance *in, int is_exchange) {
    memset(&in->state, 0, sizeof in->state);
    memcpy(in->state.guid, GUID, sizeof GUID);
    memcpy(in->state.values, START_VALUES, sizeof START_VALUES);
    in->state.outputs_stale = in->state.unchecked = 1;
    in->state.is_exchange = is_exchange;
    in->state.stop_time = INFINITY;
    in->prepared = 0;
    in->work.instructions = widest_instructions();
}

static int set_up(Instance *in, double start_time, double stop_time) {
    if (!(isfinite(start_time) && start_time <= stop_time))
        return fail(in, "the start time, %g, must be finite, and not after the stop time, %g", start_time, stop_time);
    in->state.time = in->state.start_time = start_time;
    in->state.stop_time = stop_time;
    return 1;
}

static void prepare(Instance *in) {
    if (!in->prepared) kernel_prepare(in->state.values, &in->work);
    in->prepared = 1;
}

static int obey(Instance *in, int broken_rule) {
    if (!broken_rule) return 1;
    const Rule *rule = &RULES[broken_rule - 1];
    const double *v = in->state.values;
    return fail(in, rule->format, v[rule->slots[0]], v[rule->slots[1]], v[rule->slots[2]], v[rule->slots[3]]);
}

static void refresh_outputs(Instance *in) {
    prepare(in);
    if (!in->state.started) kernel_start(in->state.values, &in->work);
    kernel_outputs(in->state.values, &in->work);
    in->state.outputs_stale = 0;
}

static void refresh_derivatives(Instance *in) {
    if (!in->state.started) refresh_outputs(in);
    kernel_derivatives(in->state.values, &in->work);
}

static int all_finite(Instance *in, size_t first, size_t count) {
    for (size_t slot = first; slot < first + count; slot++)
        if (!isfinite(in->state.values[slot])) return fail(in, NO_SOLUTION);
    return 1;
}

static int check(Instance *in) {
    prepare(in);
    in->state.unchecked = 0;
    return obey(in, kernel_check(in->state.values, &in->work));
}

static int initialize(Instance *in) {
    if (!check(in)) return 0;
    refresh_outputs(in);
    in->state.started = 1;
    return all_finite(in, 0, VALUE_COUNT);
}

static inline int known(Instance *in, uint32_t slot, int is_integer) {
    if (slot < PUBLIC_COUNT && VARIABLES[slot].is_integer == is_integer) return 1;
    return fail(in, "no %s variable has the value reference %lu", is_integer ? "Integer" : "Real", (unsigned long)slot);
}

/* Read slots only after this, once for each that is known. */
static inline void refresh(Instance *in, uint32_t slot, int *derivatives_fresh) {
    if (slot < FIRST_OUTPUT) return;
    if (in->state.outputs_stale) refresh_outputs(in);
    if (slot >= FIRST_DERIVATIVE && slot < FIRST_STATE && !*derivatives_fresh) {
        refresh_derivatives(in);
        *derivatives_fresh = 1;
    }
}

static inline int set_value(Instance *in, uint32_t slot, double value) {
    const Variable *variable = &VARIABLES[slot];
    if (slot >= FIRST_OUTPUT) return fail(in, "%s is computed, and cannot be set", variable->name);
    if (!(value >= variable->lowest && value <= variable->highest))
        return fail(in, "%s = %g must be %s", variable->name, value, variable->rule);
    if (slot >= FIRST_PARAMETER) {
        if (value == in->state.values[slot]) return 1;
        if (in->state.settled)
            return fail(in, "%s is a parameter, and cannot change after initialization", variable->name);
        in->prepared = in->state.started = 0;
        in->state.unchecked = 1;
    }
    in->state.values[slot] = value;
    in->state.outputs_stale = 1;
    return 1;
}

static inline int step(Instance *in, double time, double length) {
    double *v = in->state.values;
    if (!(length > 0 && length < INFINITY)) return fail(in, "step = %g must be a finite number, above 0", length);
    /* The last step may end after the stop time: masters with a fixed step cannot help that. */
    if (!(time <= in->state.stop_time))
        return fail(in, "time = %g is past the stop time, %g", time, in->state.stop_time);
    v[STEP_SLOT] = length;
    if (!obey(in, kernel_begin(v, &in->work))) return 0;
    for (long attempts = 1; attempts <= MOST_ATTEMPTS; attempts++) {
        int verdict = v[UNUSUAL_SLOT] ? UNUSUAL : kernel_usual_attempt(v, &in->work);
        if (verdict == UNUSUAL) verdict = kernel_attempt(v, &in->work);
        if (v[REMAINING_SLOT] == 0) {
            in->state.outputs_stale = 0;
            in->state.time = time + length;
            return obey(in, kernel_end(v, &in->work));
        }
        if (verdict == STALLED) break;
        if (attempts % ATTEMPTS_BETWEEN_CHECKS == 0 && !obey(in, kernel_end(v, &in->work))) return 0;
    }
    return fail(in, NO_SOLUTION);
}

static int is_ours(Instance *in, const State *saved) {
    if (!saved) return fail(in, "the state is NULL");
    return !memcmp(saved, GUID, sizeof GUID) || fail(in, "the state is from another model");
}

static int restore(Instance *in, const State *saved) {
    if (!is_ours(in, saved)) return 0;
    if (saved->is_exchange != in->state.is_exchange)
        return fail(in, "a state cannot pass between Model Exchange and Co-Simulation");
    const size_t size = (FIRST_OUTPUT - FIRST_PARAMETER) * sizeof(double);
    if (memcmp(in->state.values + FIRST_PARAMETER, saved->values + FIRST_PARAMETER, size)) in->prepared = 0;
    memcpy(&in->state, saved, sizeof(State));
    prepare(in);
    return 1;
}

/* A serialized state is the State, then its FNV-1a checksum. */
enum { SERIALIZED_SIZE = sizeof(State) + sizeof(uint64_t) };

static uint64_t checksum(const void *state) {
    uint64_t hash = 0xcbf29ce484222325u;
    for (size_t i = 0; i < sizeof(State); i++) hash = (hash ^ ((const unsigned char *)state)[i]) * 0x100000001b3u;
    return hash;
}

static int serialize(Instance *in, const State *saved, char *bytes, size_t size) {
    if (!is_ours(in, saved)) return 0;
    if (size < SERIALIZED_SIZE) return fail(in, "the state needs %d bytes", SERIALIZED_SIZE);
    const uint64_t sum = checksum(saved);
    memcpy(bytes, saved, sizeof(State));
    memcpy(bytes + sizeof(State), &sum, sizeof sum);
    return 1;
}

static int is_intact(Instance *in, const char *bytes, size_t size) {
    if (size >= SERIALIZED_SIZE) {
        const uint64_t sum = checksum(bytes);
        if (!memcmp(bytes, GUID, sizeof GUID) && !memcmp(bytes + sizeof(State), &sum, sizeof sum)) return 1;
    }
    return fail(in, "the state is cut short, or is from another model");
}
