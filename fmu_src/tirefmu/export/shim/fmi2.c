/* FMI 2.0: what is particular to this version. The rest is in functions.h. */

#include "fmi2Functions.h"

#include "instance.h"

#define FMI(name) fmi2##name
#define GET_DERIVATIVES fmi2GetDerivatives
#define GET_STATE fmi2GetFMUstate
#define SET_STATE fmi2SetFMUstate
#define FREE_STATE fmi2FreeFMUstate
#define SERIALIZED_STATE_SIZE fmi2SerializedFMUstateSize
#define SERIALIZE_STATE fmi2SerializeFMUstate
#define DESERIALIZE_STATE fmi2DeSerializeFMUstate
#define TAKES_LATE_VALUES 1 /* for OpenModelica's import: see exchange.h */

typedef fmi2CallbackLogger Logger;

/* The text goes as the format, because loggers written in Python cannot read variable arguments. */
static void send(Logger logger, void *environment, const char *name, fmi2Status severity, const char *text) {
    char format[2 * MESSAGE_SIZE];
    logger(environment, name, severity, LOG_CATEGORY, escaped(format, text, "%#"));
}

#include "functions.h"

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean logging) {
    return instantiate(name, guid, type == fmi2ModelExchange, callbacks ? callbacks->logger : NULL,
                       callbacks ? callbacks->componentEnvironment : NULL,
                       type == fmi2ModelExchange || type == fmi2CoSimulation ? NULL : "there is no such type of FMU");
}

fmi2Status fmi2SetupExperiment(fmi2Component component, fmi2Boolean has_tolerance, fmi2Real tolerance,
                               fmi2Real start_time, fmi2Boolean has_stop_time, fmi2Real stop_time) {
    ENTER(INSTANTIATED);
    return status(c, set_up(in, start_time, has_stop_time ? stop_time : INFINITY));
}

fmi2Status fmi2EnterInitializationMode(fmi2Component component) {
    ENTER(INSTANTIATED);
    in->state.mode = INITIALIZING;
    return fmi2OK;
}

/* Values */

#define ENTER_WITH_ARRAYS(modes) \
    ENTER(modes);                \
    REQUIRE(!count || (references && values), "an array is NULL")

#define GET(type, is_integer)                              \
    ENTER_WITH_ARRAYS(ANY_MODE);                           \
    int derivatives_fresh = 0;                             \
    for (size_t i = 0; i < count; i++) {                   \
        TRY(known(in, references[i], is_integer));         \
        refresh(in, references[i], &derivatives_fresh);    \
        values[i] = (type)in->state.values[references[i]]; \
    }                                                      \
    return fmi2OK

#define SET(is_integer)                                                                       \
    ENTER_WITH_ARRAYS(SETTING);                                                               \
    for (size_t i = 0; i < count; i++)                                                        \
        TRY(known(in, references[i], is_integer) && set_value(in, references[i], values[i])); \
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

/* Model Exchange */

fmi2Status fmi2NewDiscreteStates(fmi2Component component, fmi2EventInfo *event) {
    ENTER(EVENT);
    REQUIRE(event, "the pointer is NULL");
    *event = (fmi2EventInfo){.valuesOfContinuousStatesChanged = adopt_first_states(in)};
    return fmi2OK;
}

fmi2Status fmi2GetDirectionalDerivative(fmi2Component component, const fmi2ValueReference unknowns[],
                                        size_t unknown_count, const fmi2ValueReference knowns[], size_t known_count,
                                        const fmi2Real seeds[], fmi2Real results[]) {
    ENTER_EXCHANGE(ANY_MODE & ~INSTANTIATED);
    REQUIRE((!unknown_count || (unknowns && results)) && (!known_count || (knowns && seeds)), "an array is NULL");
    Dual dual = {0};
    for (size_t i = 0; i < known_count; i++) TRY(known(in, knowns[i], 0) && seed(in, dual, knowns[i], seeds[i]));
    propagate(in, dual, in->state.mode == INITIALIZING);
    for (size_t i = 0; i < unknown_count; i++)
        TRY(known(in, unknowns[i], 0) && read_tangent(in, dual, unknowns[i], &results[i]));
    return fmi2OK;
}

/* Co-Simulation */

fmi2Status fmi2DoStep(fmi2Component component, fmi2Real time, fmi2Real length, fmi2Boolean no_rollback) {
    ENTER(STEPPING);
    return status(c, step(in, time, length));
}

/* No step is ever pending or cut short, and fmi2Discard is the standard's answer where there is no status to give. */
#define STATUS(name, type, available, answer)                                          \
    fmi2Status name(fmi2Component component, const fmi2StatusKind kind, type *value) { \
        ENTER(STEPPING | TERMINATED | FAILED);                                         \
        REQUIRE(value, "the pointer is NULL");                                         \
        if (available) {                                                               \
            *value = answer;                                                           \
            return fmi2OK;                                                             \
        }                                                                              \
        fail(in, "%s has no status of the kind %d", __func__, (int)kind);              \
        return report(c, fmi2Discard);                                                 \
    }

STATUS(fmi2GetRealStatus, fmi2Real, kind == fmi2LastSuccessfulTime, in->state.time)
STATUS(fmi2GetBooleanStatus, fmi2Boolean, kind == fmi2Terminated, fmi2False)
STATUS(fmi2GetStatus, fmi2Status, 0, fmi2OK)
STATUS(fmi2GetIntegerStatus, fmi2Integer, 0, 0)
STATUS(fmi2GetStringStatus, fmi2String, 0, "")

/* What the model description does not offer */

fmi2Status fmi2SetRealInputDerivatives(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                       const fmi2Integer orders[], const fmi2Real values[]) { UNSUPPORTED; }
fmi2Status fmi2GetRealOutputDerivatives(fmi2Component component, const fmi2ValueReference references[], size_t count,
                                        const fmi2Integer orders[], fmi2Real values[]) { UNSUPPORTED; }
fmi2Status fmi2CancelStep(fmi2Component component) { UNSUPPORTED; }
