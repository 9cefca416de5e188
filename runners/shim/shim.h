/* What the shim and the job agree on. The kit is a folder that the job makes for each cell. */
#pragma once

#define WRAPPER_DIR_MOUNT "/opt/heddle"
#define SOURCE_MOUNT "/src"
#define HOME_MOUNT "/home/heddle"
/* Names the kit when there is no sandbox to give it a fixed place. */
#define WRAPPER_DIR_VARIABLE "HEDDLE_KIT"

#define WRAPPER_DIR_TOOLKIT "toolkit"  /* the real toolkit */
#define WRAPPER_DIR_VIEW "cuda"        /* a link to the toolkit as steps see it, with the shim for its nvcc */
#define WRAPPER_DIR_RECORDS "compiles" /* the file of records */
#define WRAPPER_DIR_REAL_NVCC WRAPPER_DIR_TOOLKIT "/bin/nvcc"

/* Every compile has the same TMPDIR, and files of its own there. WRAPPER_DIR_TMPDIR is a link to
 * WRAPPER_DIR_TEMPORARY_FILES. In a namespace, that is a folder in a tmpfs on WRAPPER_DIR_TEMPORARY. Without
 * one it is a link to a descriptor in /proc/self/fd, which the shim opens and nvcc's processes inherit. */
#define WRAPPER_DIR_TMPDIR "tmp"
#define WRAPPER_DIR_TEMPORARY "temporary"
#define WRAPPER_DIR_TEMPORARY_FILES WRAPPER_DIR_TEMPORARY "/files"
#define SHIM_TMPDIR_DESCRIPTOR 250

/* The library that is built from preload/preload.c, in the view. */
#define VIEW_PRELOAD ".heddle-preload.so"
/* If this folder is there, the library makes one in it for each process. */
#define PRELOAD_PROCESSES WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_TMPDIR "/processes"
/* In TMPDIR, a file with the modification time that the source of this device and inode is to have. */
#define PRELOAD_SOURCE_COPY "source-%lx-%lx"

/* These are there only when compiles are cached. */
#define WRAPPER_DIR_CACHE "cache" /* ccache's folder in the first scope, the only one that may be writable \
                                   */
#define WRAPPER_DIR_EXTRA_CACHE "cache-%d" /* those of the next scopes, from 1 */
#define WRAPPER_DIR_CCACHE "ccache"
#define WRAPPER_DIR_CCACHE_SETTINGS "ccache.conf"
#define WRAPPER_DIR_FAKE_COMPILER "deposit" /* what ccache takes for the compiler */
#define WRAPPER_DIR_CACHE_KEY \
    "identity" /* all that decides a compile's result and is the same throughout a job */
#define WRAPPER_DIR_REFRESH "refresh" /* is there if results are to be kept, but none reused */

/* As the first argument, makes the shim run the host compiler that the next one names. */
#define SHIM_HOST_OPTION "--heddle-host"

/* A record is the output of `nvcc --dryrun`, then a line of this word, nvcc's exit status, its peak memory in
 * KiB, 1 if it ran isolated, and the working directory. */
#define SHIM_RECORD_END "done"
/* Between records, a line of this word, "hit", "miss" or "uncacheable", and the working directory. */
#define SHIM_RECORD_CACHE "cache"
