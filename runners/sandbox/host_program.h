/* Lets a program of the machine run in an image, whose C library may be older than the one that it needs. */
#pragma once

#include "runners/sandbox/sandbox.h"

/* Mounts the program, the machine's dynamic loader and the program's libraries in the folder `inside`.
 * Returns the words that start the program there; the caller frees them. The programs that it starts get the
 * image's libraries. */
GStrv host_program_mount(Sandbox *sandbox, const char *program, const char *inside);
