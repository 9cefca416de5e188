/* The exit statuses and output of the trial program, which Heddle reads. The program's one argument is the
 * number of cards to try. */
#pragma once

/* The exit status is 0 if every card ran the kernel, and else one of these. */
enum {
    TRIAL_EXIT_NO_LIBRARY = 10,
    TRIAL_EXIT_DRIVER_ERROR,
    TRIAL_EXIT_WRONG_RESULT,
};

/* On failure the program prints a line with this prefix, the driver's error code or 0, and a description. */
#define TRIAL_REPORT_PREFIX "cuda-trial: "
