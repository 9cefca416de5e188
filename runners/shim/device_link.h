/* Keeps a copy of each cubin that nvlink makes, since a device link decides the final figures of relocatable
 * code, and makes the machine code of link-time optimisation. The shim stands in for nvlink itself, which
 * builds with clang call without nvcc. runners/job/steps/compiled_code.c reads the copies. */
#pragma once

#define NVLINK "nvlink"
/* Each link has a folder in WRAPPER_DIR_DEVICE_CODE, with its cubin and perhaps a PTXAS_REPORT. */
#define DEVICE_LINK_PREFIX "link-"
#define DEVICE_LINK_CUBIN "cubin"

/* Runs the toolkit's nvlink, and exits as that did. nvcc's front ends have ended by then, so further
 * processes do not change its output. */
_Noreturn void device_link_run(char **arguments);
