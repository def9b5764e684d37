/* The least that a co-simulation host can be, for Linux and Windows alike: it is linked with the FMU's library.

       bare_host GUID < commands

   A command is a letter and two numbers:  r or i REFERENCE VALUE sets a Real or an Integer,  s COUNT LENGTH takes
   steps (after initialization, the first time),  g REFERENCE 0 prints a Real. */

#include <stdio.h>
#include <stdlib.h>

#include "fmi2Functions.h"

#define CHECK(call) if ((call) != fmi2OK) return fprintf(stderr, "%s failed\n", #call), EXIT_FAILURE

int main(int count, char **arguments) {
    const fmi2CallbackFunctions callbacks = {NULL, calloc, free, NULL, NULL};
    const fmi2Component fmu = fmi2Instantiate("car", fmi2CoSimulation, arguments[1], "", &callbacks, 0, 0);
    CHECK(fmi2SetupExperiment(fmu, fmi2False, 0, 0, fmi2False, 0));
    CHECK(fmi2EnterInitializationMode(fmu));
    char command;
    unsigned number;
    for (double time = 0, value; scanf(" %c %u %lf", &command, &number, &value) == 3;) {
        if (command == 'r') CHECK(fmi2SetReal(fmu, &number, 1, &value));
        if (command == 'i') CHECK(fmi2SetInteger(fmu, &number, 1, &(fmi2Integer){value}));
        if (command == 's' && time == 0) CHECK(fmi2ExitInitializationMode(fmu));
        for (; command == 's' && number > 0; number--, time += value) CHECK(fmi2DoStep(fmu, time, value, fmi2True));
        if (command == 'g') {
            CHECK(fmi2GetReal(fmu, &number, 1, &value));
            printf("outputs %.17g\n", value);
        }
    }
    CHECK(fmi2Terminate(fmu));
    fmi2FreeInstance(fmu);
    return EXIT_SUCCESS;
}
