/* Times set + step + get on an FMI 2.0 FMU. Linux only. c_host.py drives it.

       host LIBRARY GUID RESOURCE_URI STEP SUBSTEPS STATES

   STATES is 0 for Co-Simulation. Any other number is that of the states in Model Exchange, where a step is Euler's.

   Standard input gives five lists, each as its length and then its items: the Real and the Integer start values
   (reference, value), the references of the inputs and of the outputs, and the inputs' values for one lap, a row a step.
   The host runs the lap once and prints its outputs, a line a step, then the instance's bytes and its allocations a step.
   For each further number of seconds that it reads, it repeats the lap for that long and prints the seconds a step.
   For a negative number, it runs that many laps and prints the seconds of each step. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "fmi2FunctionTypes.h"
#include "heap.h"

typedef struct {
    void *library;
    fmi2Component instance;
    fmi2SetRealTYPE *set;
    fmi2DoStepTYPE *step;
    fmi2GetRealTYPE *get;
    fmi2SetTimeTYPE *set_time;
    fmi2SetContinuousStatesTYPE *set_states;
    fmi2GetDerivativesTYPE *get_rates;
    size_t state_count;
    double *states, *rates;
    long steps_taken;
} Fmu;

typedef struct {
    size_t count;
    fmi2ValueReference *references;
} Ports;

typedef struct {
    double step;
    int substeps; /* calls of fmi2DoStep for each row, with the inputs held */
    size_t rows;
    Ports inputs, outputs;
    double *input_rows, *output_rows;
} Lap;

static void require(int condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "%s failed\n", what);
    _exit(EXIT_FAILURE);
}

#define CHECK(call) require((call) <= fmi2Warning, #call)
#define FUNCTION(fmu, name) ((name##TYPE *)symbol((fmu)->library, #name))

static void *symbol(void *library, const char *name) {
    void *address = dlsym(library, name);
    require(address != NULL, name);
    return address;
}

static void log_message(fmi2ComponentEnvironment environment, fmi2String name, fmi2Status status, fmi2String category,
                        fmi2String format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static double read_number(void) {
    double number;
    require(scanf("%lf", &number) == 1, "reading a number");
    return number;
}

static Ports read_ports(void) {
    Ports ports = {.count = read_number()};
    ports.references = calloc(ports.count, sizeof *ports.references);
    for (size_t i = 0; i < ports.count; i++) ports.references[i] = read_number();
    return ports;
}

static Lap read_lap(double step, int substeps) {
    Lap lap = {.step = step, .substeps = substeps};
    lap.inputs = read_ports();
    lap.outputs = read_ports();
    lap.rows = read_number();
    lap.input_rows = calloc(lap.rows * lap.inputs.count, sizeof(double));
    lap.output_rows = calloc(lap.rows * lap.outputs.count, sizeof(double));
    for (size_t i = 0; i < lap.rows * lap.inputs.count; i++) lap.input_rows[i] = read_number();
    return lap;
}

static Fmu load(const char *path, size_t state_count) {
    Fmu fmu = {.library = dlopen(path, RTLD_NOW), .state_count = state_count};
    if (!fmu.library) require(0, dlerror());
    fmu.set = FUNCTION(&fmu, fmi2SetReal);
    fmu.step = FUNCTION(&fmu, fmi2DoStep);
    fmu.get = FUNCTION(&fmu, fmi2GetReal);
    return fmu;
}

static void read_start_values(Fmu *fmu) {
    for (int left = read_number(); left > 0; left--) {
        const fmi2ValueReference reference = read_number();
        const fmi2Real value = read_number();
        CHECK(fmu->set(fmu->instance, &reference, 1, &value));
    }
    for (int left = read_number(); left > 0; left--) {
        const fmi2ValueReference reference = read_number();
        const fmi2Integer value = read_number();
        CHECK(FUNCTION(fmu, fmi2SetInteger)(fmu->instance, &reference, 1, &value));
    }
}

static void start(Fmu *fmu, const char *guid, const char *resources) {
    static const fmi2CallbackFunctions callbacks = {log_message, calloc, free, NULL, NULL};
    const fmi2Type type = fmu->state_count ? fmi2ModelExchange : fmi2CoSimulation;
    fmu->instance = FUNCTION(fmu, fmi2Instantiate)("timed", type, guid, resources, &callbacks, fmi2False, fmi2False);
    require(fmu->instance != NULL, "fmi2Instantiate");
    CHECK(FUNCTION(fmu, fmi2SetupExperiment)(fmu->instance, fmi2False, 0, 0, fmi2False, 0));
    read_start_values(fmu);
    CHECK(FUNCTION(fmu, fmi2EnterInitializationMode)(fmu->instance));
    CHECK(FUNCTION(fmu, fmi2ExitInitializationMode)(fmu->instance));
}

static void start_exchange(Fmu *fmu) {
    fmi2EventInfo events;
    fmu->set_time = FUNCTION(fmu, fmi2SetTime);
    fmu->set_states = FUNCTION(fmu, fmi2SetContinuousStates);
    fmu->get_rates = FUNCTION(fmu, fmi2GetDerivatives);
    fmu->states = calloc(2 * fmu->state_count, sizeof(double));
    fmu->rates = fmu->states + fmu->state_count;
    CHECK(FUNCTION(fmu, fmi2NewDiscreteStates)(fmu->instance, &events));
    CHECK(FUNCTION(fmu, fmi2EnterContinuousTimeMode)(fmu->instance));
    CHECK(FUNCTION(fmu, fmi2GetContinuousStates)(fmu->instance, fmu->states, fmu->state_count));
}

/* The states move by the rates of the step before, so that rates and outputs are both read at one point. */
static void euler_step(Fmu *fmu, double h) {
    for (size_t i = 0; i < fmu->state_count; i++) fmu->states[i] += h * fmu->rates[i];
    CHECK(fmu->set_time(fmu->instance, h * ++fmu->steps_taken));
    CHECK(fmu->set_states(fmu->instance, fmu->states, fmu->state_count));
    CHECK(fmu->get_rates(fmu->instance, fmu->rates, fmu->state_count));
}

static void run_rows(Fmu *fmu, const Lap *lap, size_t first, size_t end) {
    const Ports in = lap->inputs, out = lap->outputs;
    const double h = lap->step / lap->substeps;
    for (size_t row = first; row < end; row++) {
        CHECK(fmu->set(fmu->instance, in.references, in.count, lap->input_rows + row * in.count));
        for (int i = 0; i < lap->substeps; i++) {
            if (fmu->state_count) euler_step(fmu, h);
            else CHECK(fmu->step(fmu->instance, h * fmu->steps_taken++, h, fmi2True));
        }
        CHECK(fmu->get(fmu->instance, out.references, out.count, lap->output_rows + row * out.count));
    }
}

static void run(Fmu *fmu, const Lap *lap) { run_rows(fmu, lap, 0, lap->rows); }

/* The seconds of each step, a line a lap. */
static void print_step_times(FILE *replies, Fmu *fmu, const Lap *lap, int laps) {
    const size_t steps = laps * lap->rows;
    double *seconds = malloc(steps * sizeof(double));
    run(fmu, lap); /* this process has slept, and nothing of it is in the cache */
    for (size_t i = 0; i < steps; i++) {
        const double began = thread_seconds();
        run_rows(fmu, lap, i % lap->rows, i % lap->rows + 1);
        seconds[i] = thread_seconds() - began;
    }
    for (size_t i = 0; i < steps; i++) fprintf(replies, "%.3g%c", seconds[i], (i + 1) % lap->rows ? ' ' : '\n');
    free(seconds);
}

static double seconds_a_step(Fmu *fmu, const Lap *lap, double duration) {
    const double began = thread_seconds();
    double elapsed = 0;
    size_t steps = 0;
    do {
        run(fmu, lap);
        steps += lap->rows;
        elapsed = thread_seconds() - began;
    } while (elapsed < duration);
    return elapsed / steps;
}

static void print_outputs(FILE *replies, const Lap *lap) {
    for (size_t i = 0; i < lap->rows * lap->outputs.count; i++)
        fprintf(replies, "%.17g%c", lap->output_rows[i], (i + 1) % lap->outputs.count ? ' ' : '\n');
}

int main(int count, char **arguments) {
    require(count == 7, "usage: host LIBRARY GUID RESOURCE_URI STEP SUBSTEPS STATES; reading the arguments");
    /* Some FMUs print. That goes to standard error, so that it cannot mix with the replies. */
    FILE *replies = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setlinebuf(replies);
    ungetc(getchar(), stdin); /* the stream's buffer is allocated now, and not counted as the FMU's */

    Fmu fmu = load(arguments[1], atoi(arguments[6]));
    const size_t empty = heap_bytes();
    start(&fmu, arguments[2], arguments[3]);
    const size_t instance_bytes = heap_bytes() - empty;
    if (fmu.state_count) start_exchange(&fmu);

    const Lap lap = read_lap(atof(arguments[4]), atoi(arguments[5]));
    const size_t allocated = heap_allocations();
    run(&fmu, &lap);
    const double allocations = (double)(heap_allocations() - allocated) / lap.rows;
    print_outputs(replies, &lap);
    fprintf(replies, "%zu %g\n", instance_bytes, allocations);

    for (double number; scanf("%lf", &number) == 1;) {
        if (number < 0) print_step_times(replies, &fmu, &lap, -number);
        else fprintf(replies, "%g\n", seconds_a_step(&fmu, &lap, number));
    }
    _exit(EXIT_SUCCESS);
}
