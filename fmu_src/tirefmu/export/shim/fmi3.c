/* FMI 3.0: what is particular to this version. The rest is in functions.h. */

#include "fmi3Functions.h"

#include "instance.h"

#define FMI(name) fmi3##name
#define GET_DERIVATIVES fmi3GetContinuousStateDerivatives
#define GET_STATE fmi3GetFMUState
#define SET_STATE fmi3SetFMUState
#define FREE_STATE fmi3FreeFMUState
#define SERIALIZED_STATE_SIZE fmi3SerializedFMUStateSize
#define SERIALIZE_STATE fmi3SerializeFMUState
#define DESERIALIZE_STATE fmi3DeserializeFMUState
#define TAKES_LATE_VALUES 0

typedef fmi3LogMessageCallback Logger;

static void send(Logger logger, void *environment, const char *name, fmi3Status severity, const char *text) {
    char message[2 * MESSAGE_SIZE];
    logger(environment, severity, LOG_CATEGORY, escaped(message, text, "#"));
}

#include "functions.h"

fmi3Instance fmi3InstantiateModelExchange(fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible,
                                          fmi3Boolean logging, fmi3InstanceEnvironment environment, Logger logger) {
    return instantiate(name, token, 1, logger, environment, NULL);
}

fmi3Instance fmi3InstantiateCoSimulation(fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible,
                                         fmi3Boolean logging, fmi3Boolean uses_events, fmi3Boolean may_return_early,
                                         const fmi3ValueReference intermediates[], size_t intermediate_count,
                                         fmi3InstanceEnvironment environment, Logger logger,
                                         fmi3IntermediateUpdateCallback update) {
    return instantiate(name, token, 0, logger, environment, uses_events ? "Co-Simulation has no event mode" : NULL);
}

fmi3Instance fmi3InstantiateScheduledExecution(fmi3String name, fmi3String token, fmi3String resources,
                                               fmi3Boolean visible, fmi3Boolean logging,
                                               fmi3InstanceEnvironment environment, Logger logger,
                                               fmi3ClockUpdateCallback update, fmi3LockPreemptionCallback lock,
                                               fmi3UnlockPreemptionCallback unlock) {
    return instantiate(name, token, 0, logger, environment, "Scheduled Execution is not supported");
}

fmi3Status fmi3EnterInitializationMode(fmi3Instance component, fmi3Boolean has_tolerance, fmi3Float64 tolerance,
                                       fmi3Float64 start_time, fmi3Boolean has_stop_time, fmi3Float64 stop_time) {
    ENTER(INSTANTIATED);
    in->state.mode = INITIALIZING;
    return status(c, set_up(in, start_time, has_stop_time ? stop_time : INFINITY));
}

/* Values. An array's value reference is the slot of its first element, and that of time follows the last slot. */

enum { TIME_REFERENCE = PUBLIC_COUNT };

static inline uint32_t length_of(uint32_t reference) {
    return reference == TIME_REFERENCE ? 1 : VARIABLES[reference].length;
}

static inline int all_known(Instance *in, const fmi3ValueReference references[], size_t count, const void *values,
                            size_t value_count, int is_integer) {
    if (count && !(references && values)) return fail(in, "an array is NULL");
    size_t elements = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = references[i];
        const int exists = slot == TIME_REFERENCE ? !is_integer
                           : slot < PUBLIC_COUNT  ? VARIABLES[slot].is_integer == is_integer && VARIABLES[slot].length
                                                  : 0;
        if (!exists)
            return fail(in, "no %s variable has the value reference %lu", is_integer ? "Int32" : "Float64",
                        (unsigned long)slot);
        elements += length_of(slot);
    }
    return elements == value_count ||
           fail(in, "the variables have %lu values, not %lu", (unsigned long)elements, (unsigned long)value_count);
}

#define FOR_EACH_SLOT(references, count) \
    for (size_t i = 0; i < count; i++)   \
        for (uint32_t slot = references[i], end = slot + length_of(slot); slot < end; slot++)

#define GET(type, is_integer)                                                                 \
    ENTER(ANY_MODE);                                                                          \
    TRY(all_known(in, references, count, values, value_count, is_integer));                   \
    int derivatives_fresh = 0;                                                                \
    FOR_EACH_SLOT(references, count) {                                                        \
        refresh(in, slot, &derivatives_fresh);                                                \
        *values++ = (type)(slot == TIME_REFERENCE ? in->state.time : in->state.values[slot]); \
    }                                                                                         \
    return fmi3OK

#define SET(is_integer)                                                     \
    ENTER(SETTING);                                                         \
    TRY(all_known(in, references, count, values, value_count, is_integer)); \
    FOR_EACH_SLOT(references, count) {                                      \
        REQUIRE(slot != TIME_REFERENCE, "time cannot be set this way");     \
        TRY(set_value(in, slot, *values++));                                \
    }                                                                       \
    return fmi3OK

#define ON_VARIABLES(name, ...) \
    fmi3Status name(fmi3Instance component, const fmi3ValueReference references[], size_t count, __VA_ARGS__)

ON_VARIABLES(fmi3GetFloat64, fmi3Float64 values[], size_t value_count) { GET(fmi3Float64, 0); }
ON_VARIABLES(fmi3GetInt32, fmi3Int32 values[], size_t value_count) { GET(fmi3Int32, 1); }
ON_VARIABLES(fmi3SetFloat64, const fmi3Float64 values[], size_t value_count) { SET(0); }
ON_VARIABLES(fmi3SetInt32, const fmi3Int32 values[], size_t value_count) { SET(1); }

#define UNUSED_TYPE(type)                                                                       \
    ON_VARIABLES(fmi3Get##type, fmi3##type values[], size_t value_count) { NO_SUCH_VARIABLES; } \
    ON_VARIABLES(fmi3Set##type, const fmi3##type values[], size_t value_count) { NO_SUCH_VARIABLES; }

UNUSED_TYPE(Float32)
UNUSED_TYPE(Int8)
UNUSED_TYPE(UInt8)
UNUSED_TYPE(Int16)
UNUSED_TYPE(UInt16)
UNUSED_TYPE(UInt32)
UNUSED_TYPE(Int64)
UNUSED_TYPE(UInt64)
UNUSED_TYPE(Boolean)
UNUSED_TYPE(String)
ON_VARIABLES(fmi3GetBinary, size_t sizes[], fmi3Binary values[], size_t value_count) { NO_SUCH_VARIABLES; }
ON_VARIABLES(fmi3SetBinary, const size_t sizes[], const fmi3Binary values[], size_t value_count) { NO_SUCH_VARIABLES; }
ON_VARIABLES(fmi3GetClock, fmi3Clock values[]) { NO_SUCH_VARIABLES; }
ON_VARIABLES(fmi3SetClock, const fmi3Clock values[]) { NO_SUCH_VARIABLES; }

/* Model Exchange */

#define COUNT(name, answer)                                  \
    fmi3Status name(fmi3Instance component, size_t *count) { \
        ENTER_EXCHANGE(ANY_MODE);                            \
        REQUIRE(count, "the pointer is NULL");               \
        *count = answer;                                     \
        return fmi3OK;                                       \
    }

COUNT(fmi3GetNumberOfContinuousStates, STATE_COUNT)
COUNT(fmi3GetNumberOfEventIndicators, 0)

fmi3Status fmi3UpdateDiscreteStates(fmi3Instance component, fmi3Boolean *again, fmi3Boolean *terminate,
                                    fmi3Boolean *nominals_changed, fmi3Boolean *states_changed,
                                    fmi3Boolean *has_next_event, fmi3Float64 *next_event_time) {
    ENTER(EVENT);
    REQUIRE(again && terminate && nominals_changed && states_changed && has_next_event, "a pointer is NULL");
    *again = *terminate = *nominals_changed = *states_changed = *has_next_event = fmi3False;
    return fmi3OK;
}

#define DERIVATIVE(name)                                                                               \
    fmi3Status name(fmi3Instance component, const fmi3ValueReference unknowns[], size_t unknown_count, \
                    const fmi3ValueReference knowns[], size_t known_count, const fmi3Float64 seeds[],  \
                    size_t seed_count, fmi3Float64 results[], size_t result_count)

DERIVATIVE(fmi3GetDirectionalDerivative) {
    ENTER_EXCHANGE(ANY_MODE & ~INSTANTIATED);
    TRY(all_known(in, knowns, known_count, seeds, seed_count, 0));
    TRY(all_known(in, unknowns, unknown_count, results, result_count, 0));
    Dual dual = {0};
    FOR_EACH_SLOT(knowns, known_count) { /* no equation reads the time */
        if (slot != TIME_REFERENCE) TRY(seed(in, dual, slot, *seeds));
        seeds++;
    }
    propagate(in, dual, in->state.mode == INITIALIZING);
    FOR_EACH_SLOT(unknowns, unknown_count) {
        REQUIRE(slot != TIME_REFERENCE, "time is not computed");
        TRY(read_tangent(in, dual, slot, results++));
    }
    return fmi3OK;
}

/* Co-Simulation */

fmi3Status fmi3DoStep(fmi3Instance component, fmi3Float64 time, fmi3Float64 length, fmi3Boolean no_rollback,
                      fmi3Boolean *needs_event, fmi3Boolean *terminate, fmi3Boolean *returns_early,
                      fmi3Float64 *time_reached) {
    ENTER(STEPPING);
    REQUIRE(needs_event && terminate && returns_early && time_reached, "a pointer is NULL");
    *needs_event = *terminate = *returns_early = fmi3False;
    const int succeeded = step(in, time, length);
    *time_reached = in->state.time;
    return status(c, succeeded);
}

/* What the model description does not offer */

DERIVATIVE(fmi3GetAdjointDerivative) { UNSUPPORTED; }
ON_VARIABLES(fmi3GetOutputDerivatives, const fmi3Int32 orders[], fmi3Float64 values[], size_t length) { UNSUPPORTED; }
ON_VARIABLES(fmi3GetIntervalDecimal, fmi3Float64 intervals[], fmi3IntervalQualifier qualifiers[]) { UNSUPPORTED; }
ON_VARIABLES(fmi3GetIntervalFraction, fmi3UInt64 above[], fmi3UInt64 below[], fmi3IntervalQualifier qualifiers[]) {
    UNSUPPORTED;
}
ON_VARIABLES(fmi3SetIntervalDecimal, const fmi3Float64 intervals[]) { UNSUPPORTED; }
ON_VARIABLES(fmi3SetIntervalFraction, const fmi3UInt64 above[], const fmi3UInt64 below[]) { UNSUPPORTED; }
ON_VARIABLES(fmi3GetShiftDecimal, fmi3Float64 shifts[]) { UNSUPPORTED; }
ON_VARIABLES(fmi3GetShiftFraction, fmi3UInt64 above[], fmi3UInt64 below[]) { UNSUPPORTED; }
ON_VARIABLES(fmi3SetShiftDecimal, const fmi3Float64 shifts[]) { UNSUPPORTED; }
ON_VARIABLES(fmi3SetShiftFraction, const fmi3UInt64 above[], const fmi3UInt64 below[]) { UNSUPPORTED; }
fmi3Status fmi3EnterConfigurationMode(fmi3Instance component) { UNSUPPORTED; }
fmi3Status fmi3ExitConfigurationMode(fmi3Instance component) { UNSUPPORTED; }
fmi3Status fmi3EnterStepMode(fmi3Instance component) { UNSUPPORTED; }
fmi3Status fmi3EvaluateDiscreteStates(fmi3Instance component) { UNSUPPORTED; }
fmi3Status fmi3ActivateModelPartition(fmi3Instance component, fmi3ValueReference clock, fmi3Float64 time) {
    UNSUPPORTED;
}
fmi3Status fmi3GetNumberOfVariableDependencies(fmi3Instance component, fmi3ValueReference reference, size_t *count) {
    UNSUPPORTED;
}
fmi3Status fmi3GetVariableDependencies(fmi3Instance component, fmi3ValueReference dependent, size_t elements[],
                                       fmi3ValueReference independents[], size_t their_elements[],
                                       fmi3DependencyKind kinds[], size_t count) { UNSUPPORTED; }
