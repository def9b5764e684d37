/* What FMI 2.0 and 3.0 have in common: which call is allowed when, how a failure reaches the host, and the functions
   that differ only in name. The file that includes this one defines FMI(name), the other names in capitals that are
   used here, `Logger` and `send`. */

#include "exchange.h"

#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-parameter" /* the standard fixes the signatures */
#endif

typedef FMI(Status) Status;

enum { INSTANTIATED = 1, INITIALIZING = 2, STEPPING = 4, EVENT = 8, CONTINUOUS = 16, TERMINATED = 32, FAILED = 64 };
enum { EXCHANGING = EVENT | CONTINUOUS, SETTING = INSTANTIATED | INITIALIZING | STEPPING | EXCHANGING, ANY_MODE = 127 };

typedef struct {
    Instance in;
    Logger logger;
    void *environment;
    int muted;
    char name[];
} Component;

static Status report(Component *c, Status severity) {
    if (severity == FMI(Error)) c->in.state.mode = FAILED;
    if (c->logger && !c->muted) send(c->logger, c->environment, c->name, severity, c->in.message);
    return severity;
}

static inline Status status(Component *c, int succeeded) { return succeeded ? FMI(OK) : report(c, FMI(Error)); }

static int out_of_order(Instance *in, const char *function) {
    const int mode = in->state.mode;
    return fail(in, "%s cannot be called %s", function,
                mode == INSTANTIATED   ? "before initialization"
                : mode == INITIALIZING ? "during initialization"
                : mode == STEPPING     ? "between the steps of Co-Simulation"
                : mode == EVENT        ? "in the event mode of Model Exchange"
                : mode == CONTINUOUS   ? "in the continuous-time mode of Model Exchange"
                : mode == TERMINATED   ? "after termination"
                                       : "after an error; reset the instance, or restore a saved state");
}

#define ENTER(modes)                \
    Component *const c = component; \
    if (!c) return FMI(Error);      \
    Instance *const in = &c->in;    \
    if (!(in->state.mode & (modes))) return status(c, out_of_order(in, __func__))

#define REQUIRE(condition, text) \
    if (!(condition)) return status(c, fail(in, "%s: %s", __func__, text))

#define TRY(action) \
    if (!(action)) return status(c, 0)

#define ENTER_EXCHANGE(modes) \
    ENTER(modes);             \
    REQUIRE(in->state.is_exchange, "this instance is for Co-Simulation")

#define UNSUPPORTED  \
    ENTER(ANY_MODE); \
    return status(c, fail(in, "%s is not supported", __func__))

#define NO_SUCH_VARIABLES                                        \
    ENTER(ANY_MODE);                                             \
    REQUIRE(!count, "this model has no variables of that type"); \
    return FMI(OK)

/* An instance's life */

const char *FMI(GetVersion)(void) { return FMI(Version); }

Status FMI(Reset)(void *component) {
    Component *const c = component;
    if (!c) return FMI(Error);
    reset(&c->in, c->in.state.is_exchange);
    c->in.state.mode = INSTANTIATED;
    return FMI(OK);
}

static void *instantiate(const char *name, const char *guid, int is_exchange, Logger logger, void *environment,
                         const char *refusal) {
    if (!name) name = "";
    if (!guid || strcmp(guid, GUID)) refusal = "the GUID, or instantiation token, is not this binary's, " GUID;
    Component *c = refusal ? NULL : malloc(sizeof(Component) + strlen(name) + 1);
    if (!c) {
        if (logger) send(logger, environment, name, FMI(Error), refusal ? refusal : "out of memory");
        return NULL;
    }
    c->logger = logger;
    c->environment = environment;
    c->muted = 0;
    memcpy(c->name, name, strlen(name) + 1);
    c->in.state.is_exchange = is_exchange;
    FMI(Reset)(c);
    return c;
}

void FMI(FreeInstance)(void *component) { free(component); }

/* Errors are the only explanation that the user gets, so they stop only if their category is switched off by name. */
Status FMI(SetDebugLogging)(void *component, FMI(Boolean) on, size_t count, const FMI(String) categories[]) {
    ENTER(ANY_MODE);
    REQUIRE(!count || categories, "the array is NULL");
    for (size_t i = 0; i < count; i++)
        if (!categories[i] || strcmp(categories[i], LOG_CATEGORY)) {
            fail(in, "the only log category is " LOG_CATEGORY);
            return report(c, FMI(Warning));
        }
    if (on || count) c->muted = !on;
    return FMI(OK);
}

Status FMI(ExitInitializationMode)(void *component) {
    ENTER(INITIALIZING);
    TRY(initialize(in));
    note_first_states_as_read(in);
    in->state.mode = in->state.is_exchange ? EVENT : STEPPING;
    in->state.settled = !(in->state.is_exchange && TAKES_LATE_VALUES);
    return FMI(OK);
}

/* Hosts also terminate after an error, and a second error would hide the first. */
Status FMI(Terminate)(void *component) {
    ENTER(STEPPING | EXCHANGING | FAILED);
    if (in->state.mode != FAILED) in->state.mode = TERMINATED;
    return FMI(OK);
}

/* Model Exchange */

#define ENTER_WITH_STATES(modes)                                                                                     \
    ENTER_EXCHANGE(modes);                                                                                           \
    if (count != STATE_COUNT)                                                                                        \
        return status(c, fail(in, "%s: there are %d states, not %lu", __func__, STATE_COUNT, (unsigned long)count)); \
    if (!count) return FMI(OK);                                                                                      \
    REQUIRE(values, "the array is NULL")

/* A broken rule leaves the instance usable, but with no derivatives until the rules hold again. OpenModelica steps back
   to try once more, and takes a refusal of that for success; PyFMI ignores the status of a completed step. */
static Status check_rules(Component *c) {
    if (check(&c->in)) return FMI(OK);
    const int mode = c->in.state.mode;
    report(c, FMI(Error));
    c->in.state.mode = mode;
    c->in.state.unchecked = 1;
    return FMI(Error);
}

Status FMI(SetTime)(void *component, double time) {
    ENTER(EXCHANGING);
    return status(c, set_time(in, time));
}

Status FMI(SetContinuousStates)(void *component, const double values[], size_t count) {
    ENTER_WITH_STATES(EXCHANGING);
    set_states(in, values);
    return FMI(OK);
}

Status FMI(GetContinuousStates)(void *component, double values[], size_t count) {
    ENTER_WITH_STATES(ANY_MODE & ~INSTANTIATED);
    get_states(in, values);
    return FMI(OK);
}

Status GET_DERIVATIVES(void *component, double values[], size_t count) {
    ENTER_WITH_STATES(ANY_MODE & ~INSTANTIATED);
    /* Late parameters are checked before they reach a solver, which would fail without saying why. */
    if (in->state.unchecked && in->state.mode & EXCHANGING && check_rules(c) != FMI(OK)) return FMI(Error);
    refresh_derivatives(in);
    memcpy(values, in->state.values + FIRST_DERIVATIVE, STATES_SIZE);
    return FMI(OK);
}

Status FMI(GetNominalsOfContinuousStates)(void *component, double values[], size_t count) {
    ENTER_WITH_STATES(ANY_MODE);
    memcpy(values, NOMINALS, STATES_SIZE);
    return FMI(OK);
}

Status FMI(GetEventIndicators)(void *component, double values[], size_t count) {
    ENTER_EXCHANGE(ANY_MODE & ~INSTANTIATED);
    REQUIRE(!count, "this model has no event indicators");
    return FMI(OK);
}

Status FMI(CompletedIntegratorStep)(void *component, FMI(Boolean) no_rollback, FMI(Boolean) *needs_event,
                                    FMI(Boolean) *terminate) {
    ENTER(CONTINUOUS);
    REQUIRE(needs_event && terminate, "a pointer is NULL");
    *needs_event = *terminate = 0;
    complete_step(in);
    /* The rules are checked here, and not at the solver's trial values. */
    if (check_rules(c) != FMI(OK)) return FMI(Error);
    TRY(all_finite(in, FIRST_STATE, STATE_COUNT));
    *needs_event = in->state.settled && first_states_have_changed(in);
    return FMI(OK);
}

Status FMI(EnterEventMode)(void *component) {
    ENTER(EXCHANGING);
    in->state.mode = EVENT;
    return FMI(OK);
}

Status FMI(EnterContinuousTimeMode)(void *component) {
    ENTER(EVENT);
    in->state.mode = CONTINUOUS;
    return FMI(OK);
}

/* Saved states */

Status GET_STATE(void *component, void **saved) {
    ENTER(ANY_MODE);
    REQUIRE(saved, "the pointer is NULL");
    if (*saved) TRY(is_ours(in, *saved));
    if (!*saved) *saved = malloc(sizeof(State));
    REQUIRE(*saved, "out of memory");
    memcpy(*saved, &in->state, sizeof(State));
    return FMI(OK);
}

Status SET_STATE(void *component, void *saved) {
    ENTER(ANY_MODE);
    return status(c, restore(in, saved));
}

Status FREE_STATE(void *component, void **saved) {
    ENTER(ANY_MODE);
    if (saved) {
        free(*saved);
        *saved = NULL;
    }
    return FMI(OK);
}

Status SERIALIZED_STATE_SIZE(void *component, void *saved, size_t *size) {
    ENTER(ANY_MODE);
    REQUIRE(size, "the pointer is NULL");
    *size = SERIALIZED_SIZE;
    return FMI(OK);
}

Status SERIALIZE_STATE(void *component, void *saved, FMI(Byte) bytes[], size_t size) {
    ENTER(ANY_MODE);
    REQUIRE(bytes, "the array is NULL");
    return status(c, serialize(in, saved, (char *)bytes, size));
}

Status DESERIALIZE_STATE(void *component, const FMI(Byte) bytes[], size_t size, void **saved) {
    ENTER(ANY_MODE);
    REQUIRE(saved && bytes, "a pointer is NULL");
    TRY(is_intact(in, (const char *)bytes, size));
    /* The standard promises nothing of *saved here, so it is never reused. */
    *saved = malloc(sizeof(State));
    REQUIRE(*saved, "out of memory");
    memcpy(*saved, bytes, sizeof(State));
    return FMI(OK);
}
