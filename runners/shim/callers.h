/* Finds out what a compile is for, from the programs that started it. */
#pragma once

/* "test" under a test runner, "configure" under a build system's configure step, and otherwise "build". */
const char *callers_find_purpose(void);
