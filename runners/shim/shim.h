/* What the shim and the job agree on. The kit is a folder that the job makes for each cell. */
#pragma once

#define KIT_MOUNT "/opt/heddle"
#define SOURCE_MOUNT "/src"
#define KIT_USER_HOME "/home/heddle"
/* Names the kit when there is no sandbox to give it a fixed place. */
#define SHIM_KIT_VARIABLE "HEDDLE_KIT"

#define KIT_TOOLKIT "toolkit"   /* the real toolkit */
#define KIT_VIEW "cuda"         /* a link to the toolkit as steps see it, with the shim for its nvcc */
#define KIT_COMPILES "compiles" /* the file of records */
#define KIT_REAL_NVCC KIT_TOOLKIT "/bin/nvcc"

/* Every compile has the same TMPDIR, and files of its own there. KIT_TMPDIR is a link to KIT_TEMPORARY_FILES.
 * In a namespace, that is a folder in a tmpfs on KIT_TEMPORARY. Without one it is a link to a descriptor in
 * /proc/self/fd, which the shim opens and nvcc's processes inherit. */
#define KIT_TMPDIR "tmp"
#define KIT_TEMPORARY "temporary"
#define KIT_TEMPORARY_FILES KIT_TEMPORARY "/files"
#define SHIM_TMPDIR_DESCRIPTOR 250

/* The library that is built from preload/preload.c, in the view. */
#define VIEW_PRELOAD ".heddle-preload.so"
/* If this folder is there, the library makes one in it for each process. */
#define PRELOAD_PROCESSES KIT_MOUNT "/" KIT_TMPDIR "/processes"
/* In TMPDIR, a file with the modification time that the source of this device and inode is to have. */
#define PRELOAD_SOURCE_COPY "source-%lx-%lx"

/* These are there only when compiles are cached. */
#define KIT_CACHE "cache" /* ccache's folder in the first scope, the only one that may be writable */
#define KIT_FURTHER_CACHE "cache-%d" /* those of the next scopes, from 1 */
#define KIT_CCACHE "ccache"
#define KIT_CCACHE_SETTINGS "ccache.conf"
#define KIT_DEPOSIT "deposit"   /* what ccache takes for the compiler */
#define KIT_IDENTITY "identity" /* all that decides a compile's result and is the same throughout a job */
#define KIT_REFRESH "refresh"   /* is there if results are to be kept, but none reused */

/* As the first argument, makes the shim run the host compiler that the next one names. */
#define SHIM_HOST_OPTION "--heddle-host"

/* A record is the output of `nvcc --dryrun`, then a line of this word, nvcc's exit status, its peak memory in
 * KiB, 1 if it ran isolated, and the working directory. */
#define SHIM_RECORD_END "done"
/* Between records, a line of this word, "hit", "miss" or "uncacheable", and the working directory. */
#define SHIM_RECORD_CACHE "cache"
