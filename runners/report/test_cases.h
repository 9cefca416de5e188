/* Joins what a step's reports, its output and the logs of CTest and Meson say of its tests into one list of
 * JunitCases. */
#pragma once

#include "matrix/model/observations.h"
#include "runners/report/junit.h"
#include "runners/report/test_program.h"

/* For a step with no reports: the cases that its output names. */
GPtrArray *test_cases_from_output(const RunnerResults *runners);
/* For a step with reports, which do not show every retry. */
void test_cases_add_retries(GPtrArray *cases, const RunnerResults *runners);

/* Corrects the cases by the output of the TestPrograms that passed: a program with a failed case has
 * failed, and one that ran no case was skipped. Adds the cases in the programs to `counts`, which has counted
 * each program as one. */
CtestFindings test_cases_add_programs(GPtrArray *cases, const GPtrArray *programs,
                                      const RunnerResults *runners, CaseCounts *counts);
