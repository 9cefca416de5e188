/* The paths that the shim and the job share. The wrapper folder is a folder that the
 * job makes for each cell, and the WRAPPER_DIR_ names below are its entries. */
#pragma once

#define WRAPPER_DIR_MOUNT "/opt/heddle"
#define SOURCE_MOUNT "/src"
#define HOME_MOUNT "/home/heddle"
/* Holds the path of the wrapper folder when there is no sandbox to give it a fixed path. */
#define WRAPPER_DIR_VARIABLE "HEDDLE_WRAPPER_DIR"

#define WRAPPER_DIR_TOOLKIT "toolkit"  /* the real toolkit */
#define WRAPPER_DIR_VIEW "cuda"        /* a link to the toolkit as steps see it, with the shim for its nvcc */
#define WRAPPER_DIR_RECORDS "compiles" /* the file of compile records */
#define WRAPPER_DIR_REAL_NVCC WRAPPER_DIR_TOOLKIT "/bin/nvcc"

/* Every compile has the same TMPDIR path, but its own files there. WRAPPER_DIR_TMPDIR is a link to
 * WRAPPER_DIR_TEMPORARY_FILES. In a namespace, that is a folder in a tmpfs on WRAPPER_DIR_TEMPORARY. Without
 * a namespace it is a link to a descriptor in /proc/self/fd, which the shim opens and nvcc's processes
 * inherit. */
#define WRAPPER_DIR_TMPDIR "tmp"
#define WRAPPER_DIR_TEMPORARY "temporary"
#define WRAPPER_DIR_TEMPORARY_FILES WRAPPER_DIR_TEMPORARY "/files"
#define SHIM_TMPDIR_DESCRIPTOR 250

/* The name, in the toolkit view, of the library that is built from preload/preload.c. */
#define VIEW_PRELOAD ".heddle-preload.so"
/* If this folder exists, the library makes a subfolder in it for each process. */
#define PRELOAD_PROCESSES WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_TMPDIR "/processes"
/* A file in TMPDIR. Its modification time is the one to report for the source with this device and inode. */
#define PRELOAD_SOURCE_COPY "source-%lx-%lx"

/* The library that is built from preload/realpath.c, in the toolkit view. */
/* A readlinkat with this in place of a folder's descriptor is not observed. */
#define VIEW_REALPATH ".heddle-realpath.so"
#define SHIM_UNOBSERVED_DESCRIPTOR (-250)

/* A folder in the toolkit view that clang searches last. clang includes this header of cuRAND in every CUDA
 * source, and uses nothing from it, so an empty one stands in where the toolkit has no cuRAND. */
#define VIEW_CLANG_HEADERS ".heddle-clang"
#define CLANG_CURAND_HEADER "curand_mtgp32_kernel.h"

/* These are there only when compiles are cached. */
/* ccache's folder in the first scope, the only one that may be writable. */
#define WRAPPER_DIR_CACHE "cache"
#define WRAPPER_DIR_EXTRA_CACHE "cache-%d" /* ccache's folders in the next scopes, numbered from 1 */
#define WRAPPER_DIR_CCACHE "ccache"
#define WRAPPER_DIR_CCACHE_SETTINGS "ccache.conf"
#define WRAPPER_DIR_FAKE_COMPILER "deposit" /* the script that ccache runs as the compiler */
/* A hash of the compile inputs that are the same throughout a job. */
#define WRAPPER_DIR_CACHE_KEY "identity"
#define WRAPPER_DIR_SHARED_CACHE "shared" /* exists if other machines use the cache too */
#define WRAPPER_DIR_REFRESH "refresh"     /* exists if results are to be stored, but not reused */

/* As the first argument, this makes the shim run the host compiler that the next argument names. */
#define SHIM_HOST_OPTION "--heddle-host"

/* Set for the programs that nvcc starts, because their host compiles are part of nvcc's own compile. */
#define INSIDE_NVCC "HEDDLE_INSIDE_NVCC"
