/* What the triage rules find in a step's output and in its reports. The output is read as a stream: from the
 * running step, or later from the stored log. */
#pragma once

#include "matrix/model/observations.h"
#include "matrix/recipe/recipe.h"
#include "matrix/triage/test_output_scan.h"

/* Line numbers are those of the cell's log. */
typedef struct {
    GPtrArray *failures;      /* Failure, in the triage's order */
    Failure *sanitizer;       /* a memory error in compute-sanitizer's own lines, or NULL */
    GPtrArray *case_failures; /* for each FailedCase, the Failure in its own detail, or NULL */
    TestOutputFacts tests;    /* all unset unless it is a test step; the reader owns its `runners` */
    /* The line in which a test runner says that its run failed. Unset if the step only printed a log. */
    QuotedLine runner_failure;
    QuotedLine crash; /* a shell says that a program crashed, and its script did not expect that */
} StepFindings;

void step_findings_free(StepFindings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepFindings, step_findings_free)

typedef struct OutputReader OutputReader;

/* `recipe` may be NULL. It and the axes must outlive the reader. */
OutputReader *output_reader_new(const Recipe *recipe, const Axes *axes, const char *step, gint64 first_line);
void output_reader_free(OutputReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputReader, output_reader_free)

/* Any bytes, split anywhere. */
void output_reader_feed(OutputReader *reader, const char *data, gsize length);

/* Ends the output of a test step, and returns what its test runners say. The reader owns the result. */
const RunnerResults *output_reader_runner_results(OutputReader *reader);
/* Ends the output. Call it only once. */
StepFindings *output_reader_finish(OutputReader *reader, const StepObservations *observed, LogCut cut);
