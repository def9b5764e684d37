/* FMI 2.0 over instance.h and exchange.h: which call is allowed when, and how a failure reaches the host. */

#include "exchange.h"

#include "fmi2Functions.h"

enum Mode { INSTANTIATED = 1, INITIALIZING = 2, STEPPING = 4, EVENT = 8, CONTINUOUS = 16, TERMINATED = 32, FAILED = 64 };
enum { EXCHANGING = EVENT | CONTINUOUS, ANY_MODE = 127 };

typedef struct {
    Instance in;
    fmi2CallbackLogger logger;
    fmi2ComponentEnvironment environment;
    char name[];
} Component;

/* Errors are logged even with logging off: they are the only explanation that the user gets. The text goes as the
   format, with FMI's two escapes doubled, because loggers written in Python cannot read variable arguments. */
static void log_error(fmi2CallbackLogger logger, void *environment, const char *name, const char *text) {
    char format[2 * MESSAGE_SIZE], *end = format;
    for (; *text; text++) {
        if (*text == '%' || *text == '#') *end++ = *text;
        *end++ = *text;
    }
    *end = 0;
    if (logger) logger(environment, name, fmi2Error, "logStatusError", format);
}

static inline fmi2Status status(Component *c, int succeeded) {
    if (succeeded) return fmi2OK;
    c->in.state.mode = FAILED;
    log_error(c->logger, c->environment, c->name, c->in.message);
    return fmi2Error;
}

static int out_of_order(Component *c, const char *function) {
    const int mode = c->in.state.mode;
    return fail(&c->in, "%s cannot be called %s", function,
                mode == INSTANTIATED   ? "before fmi2EnterInitializationMode"
                : mode == INITIALIZING ? "before fmi2ExitInitializationMode"
                : mode == TERMINATED   ? "after fmi2Terminate"
                : mode == FAILED       ? "after an error; reset the instance, or restore a saved state"
                                       : "after initialization");
}

#define ENTER(modes)                       \
    Component *const c = component;        \
    if (!c) return fmi2Error;              \
    Instance *const in = &c->in;           \
    if (!(in->state.mode & (modes))) return status(c, out_of_order(c, __func__))

#define REQUIRE(condition, text) \
    if (!(condition)) return status(c, fail(in, "%s: %s", __func__, text))

#define ENTER_WITH_ARRAYS(modes) \
    ENTER(modes);                \
    REQUIRE(!count || (references && values), "an array is NULL")

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }

const char *fmi2GetVersion(void) { return fmi2Version; }

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean logging) {
    const fmi2CallbackLogger logger = callbacks ? callbacks->logger : NULL;
    const fmi2ComponentEnvironment environment = callbacks ? callbacks->componentEnvironment : NULL;
    if (!name) name = "";
    const char *refusal = !guid || strcmp(guid, GUID) ? "the GUID is not this binary's, " GUID
                          : type != fmi2CoSimulation && type != fmi2ModelExchange ? "no such kind of FMU"
                                                      : NULL;
    Component *c = refusal ? NULL : malloc(sizeof(Component) + strlen(name) + 1);
    if (!c) {
        log_error(logger, environment, name, refusal ? refusal : "out of memory");
        return NULL;
    }
    c->logger = logger;
    c->environment = environment;
    strcpy(c->name, name);
    c->in.state.is_exchange = type == fmi2ModelExchange;
    fmi2Reset(c);
    return c;
}

void fmi2FreeInstance(fmi2Component component) { free(component); }

fmi2Status fmi2Reset(fmi2Component component) {
    Component *const c = component;
    if (!c) return fmi2Error;
    reset(&c->in, c->in.state.is_exchange);
    c->in.state.mode = INSTANTIATED;
    return fmi2OK;
}

fmi2Status fmi2SetDebugLogging(fmi2Component component, fmi2Boolean on, size_t count, const fmi2String categories[]) {
    ENTER(ANY_MODE);
    return fmi2OK;
}

fmi2Status fmi2SetupExperiment(fmi2Component component, fmi2Boolean has_tolerance, fmi2Real tolerance,
                               fmi2Real start_time, fmi2Boolean has_stop_time, fmi2Real stop_time) {
    ENTER(INSTANTIATED);
    in->state.time = in->state.start_time = start_time;
    return fmi2OK;
}

fmi2Status fmi2EnterInitializationMode(fmi2Component component) {
    ENTER(INSTANTIATED);
    in->state.mode = INITIALIZING;
    return fmi2OK;
}

fmi2Status fmi2ExitInitializationMode(fmi2Component component) {
    ENTER(INITIALIZING);
    in->state.mode = in->state.is_exchange ? EVENT : STEPPING;
    if (!initialize(in)) return status(c, 0);
    note_first_states_as_read(in);
    return fmi2OK;
}

fmi2Status fmi2DoStep(fmi2Component component, fmi2Real time, fmi2Real length, fmi2Boolean no_rollback) {
    ENTER(STEPPING);
    return status(c, step(in, length));
}

fmi2Status fmi2Terminate(fmi2Component component) {
    /* Hosts also terminate after an error, and a second error would hide the first. */
    ENTER(STEPPING | EXCHANGING | FAILED);
    if (in->state.mode != FAILED) in->state.mode = TERMINATED;
    return fmi2OK;
}

/* Model Exchange */

#define ENTER_WITH_STATES(modes) \
    ENTER(modes);                \
    REQUIRE(count == STATE_COUNT && (values || !count), "the array is NULL, or not as long as the states are many"); \
    if (!count) return fmi2OK

fmi2Status fmi2SetTime(fmi2Component component, fmi2Real time) {
    ENTER(INSTANTIATED | EXCHANGING);
    if (in->state.mode == INSTANTIATED) in->state.start_time = in->state.time = time;
    return status(c, set_time(in, time));
}

fmi2Status fmi2SetContinuousStates(fmi2Component component, const fmi2Real values[], size_t count) {
    ENTER_WITH_STATES(EXCHANGING);
    set_states(in, values);
    return fmi2OK;
}

fmi2Status fmi2GetContinuousStates(fmi2Component component, fmi2Real values[], size_t count) {
    ENTER_WITH_STATES(ANY_MODE);
    get_states(in, values);
    return fmi2OK;
}

fmi2Status fmi2GetDerivatives(fmi2Component component, fmi2Real values[], size_t count) {
    ENTER_WITH_STATES(ANY_MODE);
    return status(c, get_derivatives(in, values));
}

fmi2Status fmi2GetNominalsOfContinuousStates(fmi2Component component, fmi2Real values[], size_t count) {
    ENTER_WITH_STATES(ANY_MODE);
    memcpy(values, NOMINALS, STATES_SIZE);
    return fmi2OK;
}

fmi2Status fmi2GetEventIndicators(fmi2Component component, fmi2Real values[], size_t count) {
    ENTER(ANY_MODE);
    REQUIRE(!count, "this model has no event indicators");
    return fmi2OK;
}

fmi2Status fmi2CompletedIntegratorStep(fmi2Component component, fmi2Boolean no_rollback, fmi2Boolean *needs_event,
                                       fmi2Boolean *terminate) {
    ENTER(EXCHANGING);
    REQUIRE(needs_event && terminate, "a pointer is NULL");
    *terminate = fmi2False;
    return status(c, complete_step(in, needs_event));
}

fmi2Status fmi2EnterEventMode(fmi2Component component) {
    ENTER(EXCHANGING);
    in->state.mode = EVENT;
    return fmi2OK;
}

fmi2Status fmi2NewDiscreteStates(fmi2Component component, fmi2EventInfo *event) {
    ENTER(EVENT);
    REQUIRE(event, "the pointer is NULL");
    *event = (fmi2EventInfo){.valuesOfContinuousStatesChanged = handle_event(in)};
    return fmi2OK;
}

fmi2Status fmi2EnterContinuousTimeMode(fmi2Component component) {
    ENTER(EVENT);
    in->state.mode = CONTINUOUS;
    return fmi2OK;
}

fmi2Status fmi2GetDirectionalDerivative(fmi2Component component, const fmi2ValueReference unknowns[], size_t unknown_count,
                                        const fmi2ValueReference knowns[], size_t known_count, const fmi2Real seeds[],
                                        fmi2Real results[]) {
    ENTER(ANY_MODE & ~INSTANTIATED);
    Dual dual = {{0}, {0}};
    for (size_t i = 0; i < known_count; i++)
        if (!known(in, knowns[i], 0) || !seed(in, &dual, knowns[i], seeds[i])) return status(c, 0);
    propagate(in, &dual, in->state.mode == INITIALIZING);
    for (size_t i = 0; i < unknown_count; i++) {
        if (!known(in, unknowns[i], 0)) return status(c, 0);
        results[i] = dual.tangents[unknowns[i]];
    }
    return fmi2OK;
}

/* Values */

#define GET(type, is_integer)                                          \
    ENTER_WITH_ARRAYS(ANY_MODE);                                       \
    int derivatives_fresh = 0;                                         \
    for (size_t i = 0; i < count; i++) {                               \
        if (!known(in, references[i], is_integer)) return status(c, 0); \
        refresh(in, references[i], &derivatives_fresh);                \
        values[i] = (type)in->state.values[references[i]];             \
    }                                                                  \
    return fmi2OK

#define SET(is_integer)                                                                                   \
    ENTER_WITH_ARRAYS(INSTANTIATED | INITIALIZING | STEPPING | EXCHANGING);                                       \
    for (size_t i = 0; i < count; i++)                                                                    \
        if (!known(in, references[i], is_integer) ||                                                      \
            !set_value(in, references[i], values[i])) return status(c, 0);    \
    return fmi2OK

#define NO_SUCH_VARIABLES                                                  \
    ENTER(ANY_MODE);                                                       \
    REQUIRE(!count, "this model has only Real and Integer variables");     \
    return fmi2OK

#define ACCESSOR(name, type) \
    fmi2Status name(fmi2Component component, const fmi2ValueReference references[], size_t count, type values[])

ACCESSOR(fmi2GetReal, fmi2Real) { GET(fmi2Real, 0); }
ACCESSOR(fmi2GetInteger, fmi2Integer) { GET(fmi2Integer, 1); }
ACCESSOR(fmi2GetBoolean, fmi2Boolean) { NO_SUCH_VARIABLES; }
ACCESSOR(fmi2GetString, fmi2String) { NO_SUCH_VARIABLES; }
ACCESSOR(fmi2SetReal, const fmi2Real) { SET(0); }
ACCESSOR(fmi2SetInteger, const fmi2Integer) { SET(1); }
ACCESSOR(fmi2SetBoolean, const fmi2Boolean) { NO_SUCH_VARIABLES; }
ACCESSOR(fmi2SetString, const fmi2String) { NO_SUCH_VARIABLES; }

/* Saved states */

fmi2Status fmi2GetFMUstate(fmi2Component component, fmi2FMUstate *saved) {
    ENTER(ANY_MODE);
    REQUIRE(saved, "the pointer is NULL");
    if (!*saved) *saved = malloc(sizeof(State));
    REQUIRE(*saved, "out of memory");
    memcpy(*saved, &in->state, sizeof(State));
    return fmi2OK;
}

fmi2Status fmi2SetFMUstate(fmi2Component component, fmi2FMUstate saved) {
    ENTER(ANY_MODE);
    REQUIRE(saved, "the state is NULL");
    restore(in, saved);
    return fmi2OK;
}

fmi2Status fmi2FreeFMUstate(fmi2Component component, fmi2FMUstate *saved) {
    ENTER(ANY_MODE);
    if (saved) {
        free(*saved);
        *saved = NULL;
    }
    return fmi2OK;
}

fmi2Status fmi2SerializedFMUstateSize(fmi2Component component, fmi2FMUstate saved, size_t *size) {
    ENTER(ANY_MODE);
    REQUIRE(size, "the pointer is NULL");
    *size = SERIALIZED_SIZE;
    return fmi2OK;
}

fmi2Status fmi2SerializeFMUstate(fmi2Component component, fmi2FMUstate saved, fmi2Byte bytes[], size_t size) {
    ENTER(ANY_MODE);
    REQUIRE(saved && bytes, "a pointer is NULL");
    return status(c, serialize(in, saved, bytes, size));
}

fmi2Status fmi2DeSerializeFMUstate(fmi2Component component, const fmi2Byte bytes[], size_t size, fmi2FMUstate *saved) {
    ENTER(ANY_MODE);
    REQUIRE(saved && bytes, "a pointer is NULL");
    if (!is_our_state(in, bytes, size)) return status(c, 0);
    /* The standard promises nothing of *saved here, so it is never reused. */
    *saved = malloc(sizeof(State));
    REQUIRE(*saved, "out of memory");
    memcpy(*saved, bytes, sizeof(State));
    return fmi2OK;
}

/* What the model description does not offer */

#define UNSUPPORTED  \
    ENTER(ANY_MODE); \
    return status(c, fail(in, "%s is not supported", __func__))

fmi2Status fmi2SetRealInputDerivatives(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                       const fmi2Integer orders[], const fmi2Real values[]) { UNSUPPORTED; }
fmi2Status fmi2GetRealOutputDerivatives(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                        const fmi2Integer orders[], fmi2Real values[]) { UNSUPPORTED; }
fmi2Status fmi2CancelStep(fmi2Component component) { UNSUPPORTED; }

/* No step is ever pending or cut short, and fmi2Discard is the standard's answer where there is no status to give. */
#define NO_STATUS(name, type)                                                          \
    fmi2Status name(fmi2Component component, const fmi2StatusKind kind, type *value) { \
        return component ? fmi2Discard : fmi2Error;                                    \
    }

NO_STATUS(fmi2GetStatus, fmi2Status)
NO_STATUS(fmi2GetRealStatus, fmi2Real)
NO_STATUS(fmi2GetIntegerStatus, fmi2Integer)
NO_STATUS(fmi2GetBooleanStatus, fmi2Boolean)
NO_STATUS(fmi2GetStringStatus, fmi2String)
