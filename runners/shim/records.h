/* Writes the records of compiler calls. record_format.h describes them. */
#pragma once

#include "runners/shim/run_compiler.h"

/* The lines that describe a call before it runs: its files, and its libraries. They are empty if there is
 * nothing to record, as for --version. `dry_run` is NULL for a host compiler. */
char *records_describe_call(char **arguments, const char *dry_run);

/* Adds the line for one source, and returns its path in that line. NULL if the source is no regular file. */
const char *records_describe_source(FILE *lines, const char *source);

/* Writes a call's record, which starts with `lines`. `purpose` is NULL unless the call itself shows it. */
void records_write_call(const char *lines, const char *purpose, const CompilerRun *run, bool isolated);
void records_write_cache_use(const char *use);
void records_write_device_link(const char *sm, const char *module);
