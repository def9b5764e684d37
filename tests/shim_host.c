/* A host that strains the shim of either FMI version. test_shim_under_strain.py links it with an FMU's sources or
   library, and gives it one of the commands in main. It prints what happened, and exits with 1 if a check fails. */

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

#define CHECK(condition) \
    if (!(condition)) fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)

static long messages;

#if VERSION == 2
#include "fmi2Functions.h"
#define FMI(name) fmi2##name
#define EITHER(in_2, in_3) in_2
static void logger(void *context, const char *name, fmi2Status status, const char *category, const char *text, ...) {
    messages += strlen(text) > 0;
}
static const fmi2CallbackFunctions callbacks = {logger, calloc, free, NULL, NULL};
#else
#include "fmi3Functions.h"
#define FMI(name) fmi3##name
#define EITHER(in_2, in_3) in_3
static void logger(void *environment, fmi3Status status, const char *category, const char *text) {
    messages += strlen(text) > 0;
}
#endif

static void *instantiate(int exchange) {
    return EITHER(fmi2Instantiate("one", exchange ? fmi2ModelExchange : fmi2CoSimulation, GUID, "", &callbacks, 0, 0),
                  exchange ? fmi3InstantiateModelExchange("one", GUID, "", 0, 0, NULL, logger)
                           : fmi3InstantiateCoSimulation("one", GUID, "", 0, 0, 0, 0, NULL, 0, NULL, logger, NULL));
}

static int enter_initialization(void *c) {
    return EITHER(fmi2SetupExperiment(c, 0, 0, 0, 0, 0) || fmi2EnterInitializationMode(c),
                  fmi3EnterInitializationMode(c, 0, 0, 0, 0, 0));
}

static int do_step(void *c, double time, double length) {
    FMI(Boolean) flag;
    return EITHER(fmi2DoStep(c, time, length, 1), fmi3DoStep(c, time, length, 1, &flag, &flag, &flag, &time));
}

static size_t length_of(unsigned reference) {
    return EITHER(1, reference < PUBLIC_COUNT ? VARIABLES[reference].length : 1);
}

static int set(void *c, unsigned reference, const double *values, size_t length) {
    return EITHER(fmi2SetReal(c, &reference, 1, values), fmi3SetFloat64(c, &reference, 1, values, length));
}

static int get(void *c, unsigned reference, double *values, size_t length) {
    return EITHER(fmi2GetReal(c, &reference, 1, values), fmi3GetFloat64(c, &reference, 1, values, length));
}

#define GET_STATE EITHER(fmi2GetFMUstate, fmi3GetFMUState)
#define SET_STATE EITHER(fmi2SetFMUstate, fmi3SetFMUState)
#define FREE_STATE EITHER(fmi2FreeFMUstate, fmi3FreeFMUState)

/* Random calls. Every array is on the heap, and just as long as the call says, so that the sanitizer sees a slip. */

#define ONE_IN(n) (rand() % (n) == 0)
#define OR_NULL(pointer) (ONE_IN(50) ? NULL : (pointer))

static double any_number(void) {
    static const double odd[] = {0, -0.0, -1, 1e-320, 1e6, 1e308, INFINITY, -INFINITY, NAN};
    return ONE_IN(12) ? odd[rand() % 9] : (double)rand() / RAND_MAX * pow(10, rand() % 5 - 1);
}

static unsigned any_reference(void) {
    return ONE_IN(20) ? (unsigned)rand() * 2u : (unsigned)rand() % (ONE_IN(3) ? PUBLIC_COUNT + 3 : FIRST_PARAMETER);
}

static double *any_numbers(size_t count) {
    double *numbers = malloc(count * sizeof(double));
    for (size_t i = 0; i < count; i++) numbers[i] = any_number();
    return numbers;
}

static int pass_through_bytes(void *c, void **saved) {
    size_t size;
    CHECK(!EITHER(fmi2SerializedFMUstateSize, fmi3SerializedFMUStateSize)(c, *saved, &size));
    const int cut = ONE_IN(4), spoiled = ONE_IN(4);
    if (ONE_IN(8)) size = rand() % size;
    FMI(Byte) *bytes = malloc(size);
    int status = EITHER(fmi2SerializeFMUstate, fmi3SerializeFMUState)(c, *saved, OR_NULL(bytes), size);
    if (!status) {
        void *copy = NULL;
        if (spoiled) bytes[rand() % size] ^= 1 << rand() % 8;
        if (cut) size = rand() % size, bytes = realloc(bytes, size + !size);
        status = EITHER(fmi2DeSerializeFMUstate, fmi3DeserializeFMUState)(c, bytes, size, &copy);
        CHECK(!status == !(cut || spoiled));
        if (!status) FREE_STATE(c, saved), *saved = copy;
    }
    free(bytes);
    return status;
}

enum { CALLS = 23 };

static int call(int which, void *c, void **saved) {
    const unsigned reference = any_reference(), unknown = FIRST_OUTPUT - 1 + rand() % (PUBLIC_COUNT - FIRST_OUTPUT + 3);
    const size_t length = length_of(reference) + EITHER(0, ONE_IN(20)), count = STATE_COUNT + ONE_IN(20) - ONE_IN(20);
    double *values = any_numbers(length), *states = any_numbers(count), *results = any_numbers(length_of(unknown));
    const char *category = ONE_IN(2) ? "logStatusError" : OR_NULL("other");
    int small = rand() % 5, status = 0;
    FMI(Boolean) flag;
    EITHER(fmi2EventInfo event, double next_time);
    const unsigned parameter = FIRST_PARAMETER + rand() % (FIRST_OUTPUT - FIRST_PARAMETER);
    switch (which) {
    case 0: status = enter_initialization(c); break;
    case 1: status = FMI(ExitInitializationMode)(c); break;
    case 2: status = FMI(EnterContinuousTimeMode)(c); break;
    case 3: status = FMI(Reset)(c); break;
    case 4: status = FMI(Terminate)(c); break;
    case 5: status = FMI(EnterEventMode)(c); break;
    case 6:
        status = EITHER(fmi2NewDiscreteStates(c, OR_NULL(&event)),
                        fmi3UpdateDiscreteStates(c, &flag, &flag, &flag, OR_NULL(&flag), &flag, &next_time));
        break;
    case 7: status = do_step(c, 0, ONE_IN(20) ? -fabs(any_number()) : 1e-4 * (1 + rand() % 300)); break;
    case 8: status = set(c, reference, OR_NULL(values), length); break;
    case 9: status = get(c, reference, OR_NULL(values), length); break;
    case 10: status = get(c, unknown, results, length_of(unknown)); break;
    case 11:
        status = EITHER(fmi2SetInteger(c, &parameter, 1, &small), fmi3SetInt32(c, &parameter, 1, &small, 1));
        break;
    case 12:
        status = EITHER(fmi2GetInteger(c, &parameter, 1, &small), fmi3GetInt32(c, &parameter, 1, &small, 1));
        break;
    case 13: status = FMI(SetTime)(c, ONE_IN(2) ? 0 : any_number()); break;
    case 14: status = FMI(SetContinuousStates)(c, OR_NULL(states), count); break;
    case 15: status = FMI(GetContinuousStates)(c, OR_NULL(states), count); break;
    case 16: status = EITHER(fmi2GetDerivatives, fmi3GetContinuousStateDerivatives)(c, OR_NULL(states), count); break;
    case 17: status = FMI(GetNominalsOfContinuousStates)(c, OR_NULL(states), count); break;
    case 18: status = FMI(CompletedIntegratorStep)(c, 1, OR_NULL(&flag), &flag); break;
    case 19:
        status = EITHER(fmi2GetDirectionalDerivative(c, &unknown, 1, OR_NULL(&reference), 1, values, OR_NULL(results)),
                        fmi3GetDirectionalDerivative(c, &unknown, 1, OR_NULL(&reference), 1, values, length,
                                                     OR_NULL(results), length_of(unknown)));
        break;
    case 20: status = ONE_IN(2) ? GET_STATE(c, OR_NULL(saved)) : SET_STATE(c, OR_NULL(*saved)); break;
    case 21: status = ONE_IN(4) ? FREE_STATE(c, OR_NULL(saved)) : pass_through_bytes(c, saved); break;
    case 22: status = FMI(SetDebugLogging)(c, 1, rand() % 2, OR_NULL(&category)); break;
    }
    free(values), free(states), free(results);
    return status;
}

/* Prints how often each call succeeded, and how often it failed. */
static void call_at_random(int seeds) {
    long outcomes[CALLS][2] = {{0}};
    for (int seed = 1; seed <= seeds; seed++) {
        srand(seed);
        void *c = instantiate(seed % 2), *saved = NULL, *before = NULL;
        for (int n = 0; n < 500; n++) {
            /* Starting is likelier than ending, and most errors are undone, so that runs get far. */
            int which = ONE_IN(10) ? rand() % 3 : rand() % CALLS;
            if ((which == 3 || which == 4) && !ONE_IN(10)) which = 7;
            const long messages_before = messages;
            CHECK(!GET_STATE(c, &before));
            const int failed = call(which, c, &saved) != FMI(OK);
            CHECK(messages - messages_before == failed);
            outcomes[which][failed]++;
            if (failed && !ONE_IN(100)) CHECK(!SET_STATE(c, before));
        }
        FREE_STATE(c, &saved), FREE_STATE(c, &before), FMI(FreeInstance)(c);
    }
    for (int which = 0; which < CALLS; which++) printf("%ld %ld\n", outcomes[which][0], outcomes[which][1]);
}

/* Prints the bytes that stay allocated. */
static void come_and_go(int cycles) {
    size_t before = 0;
    for (int n = -10; n < cycles; n++) {
        if (!n) before = mallinfo2().uordblks; /* once malloc has filled its caches */
        void *c = instantiate(n % 2), *saved = NULL;
        CHECK(c && !enter_initialization(c) && !FMI(ExitInitializationMode)(c) && !GET_STATE(c, &saved));
        CHECK(n % 2 || !do_step(c, 0, 0.01));
        CHECK(!FREE_STATE(c, &saved) && !FMI(Terminate)(c));
        FMI(FreeInstance)(c);
    }
    printf("%ld\n", (long)(mallinfo2().uordblks - before));
}

/* Driving: laps of a minute under power and a minute on the brake. */

static unsigned reference_of(const char *name) {
    for (unsigned slot = 0; slot < PUBLIC_COUNT; slot++)
        if (!strcmp(VARIABLES[slot].name, name)) return slot;
    exit(1);
}

static void set_first(void *c, const char *name, double value) {
    double values[PUBLIC_COUNT] = {value};
    CHECK(!set(c, reference_of(name), values, length_of(reference_of(name))));
}

typedef struct { double torque; int laps; double *positions; pthread_barrier_t *gate; } Drive;

static void *drive(void *argument) {
    const Drive *d = argument;
    if (d->gate) pthread_barrier_wait(d->gate);
    void *c = instantiate(0);
    CHECK(!enter_initialization(c) && !FMI(ExitInitializationMode)(c));
    for (long minute = 0; minute < 2 * d->laps; minute++) {
        set_first(c, "axle_torque[1]", minute % 2 ? 0 : d->torque);
        set_first(c, "brake_torque[1]", minute % 2 ? 1000 : 0);
        for (long n = 6000 * minute; n < 6000 * (minute + 1); n++) CHECK(!do_step(c, n * 0.01, 0.01));
        CHECK(!get(c, reference_of("position"), &d->positions[minute / 2], 1));
    }
    FMI(FreeInstance)(c);
    return NULL;
}

/* Prints the position after each lap. */
static void drive_laps(int laps) {
    double positions[laps];
    drive(&(Drive){300, laps, positions, NULL});
    for (int lap = 0; lap < laps; lap++) printf("%.17g\n", positions[lap]);
}

/* Prints each car's position after a lap on its own, and after one with all on threads. */
static void drive_on_threads(int cars) {
    double alone[cars], together[cars];
    pthread_t threads[cars];
    Drive drives[cars];
    pthread_barrier_t gate;
    pthread_barrier_init(&gate, NULL, cars);
    for (int n = 0; n < cars; n++) {
        drive(&(Drive){200 + 5 * n, 1, &alone[n], NULL});
        drives[n] = (Drive){200 + 5 * n, 1, &together[n], &gate};
        CHECK(!pthread_create(&threads[n], NULL, drive, &drives[n]));
    }
    for (int n = 0; n < cars; n++) pthread_join(threads[n], NULL), printf("%.17g %.17g\n", alone[n], together[n]);
}

int main(int count, char **words) {
    CHECK(count == 3);
    const int size = atoi(words[2]);
    if (!strcmp(words[1], "random")) call_at_random(size);
    if (!strcmp(words[1], "cycles")) come_and_go(size);
    if (!strcmp(words[1], "laps")) drive_laps(size);
    if (!strcmp(words[1], "threads")) drive_on_threads(size);
    return 0;
}
