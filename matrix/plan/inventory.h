/* Describes the toolchains that a build can use, as plain data. runners/toolchain fills it in by querying
 * each toolchain. */
#pragma once

#include "matrix/plan/clang_support.h"
#include "matrix/plan/image.h"
#include "matrix/plan/package_set.h"

/* Where a sandbox mounts a compiler or packages that live outside /usr. Installers write these paths into
 * every file that would otherwise record its install prefix, so that the built bytes do not depend on
 * Heddle's home. */
#define COMPILER_MOUNT "/opt/heddle/compiler"
#define PACKAGES_MOUNT "/opt/heddle/packages"

/* Where NVIDIA's runfile puts CUPTI's include/ and lib64/, relative to a toolkit's root. */
#define RUNFILE_CUPTI "extras/CUPTI"

typedef struct {
    char *name;        /* "cuda-12.9" */
    char *release;     /* "12.9", the value of the cuda axis */
    char *version;     /* "12.9.86" */
    char *root;        /* absolute, with no symlink; holds bin/nvcc and nvvm/ */
    char *include_dir; /* the native headers, relative to root */
    char *lib_dir;     /* the native libraries, relative to root */
    GStrv archs;       /* every sm that it can target, oldest first: "50", ..., "90", "90a" */
    GStrv components;  /* the names of the optional components that it has, as in `needs` */
    int oldest_gcc, newest_gcc, oldest_clang, newest_clang; /* major versions; 0 for no bound */
    /* For cross builds: an absolute folder with lib/ for the other CPU, and with include/ unless the
     * native headers can be used. NULL if no cross build was asked for. Without `cross_runs`, lib/ holds
     * import libraries only. */
    char *cross_dir;
    gboolean cross_runs;
    json_t *pin;       /* its entry in a lock file */
    gboolean of_image; /* it is a part of the inventory's image, whose pin covers it */
} Toolkit;

typedef enum {
    COMPILER_GCC,
    COMPILER_CLANG,
} CompilerFamily;

/* A host compiler for one CPU. "gcc-12" for x86_64 and for aarch64 are two of these. */
typedef struct {
    char *name; /* "gcc-12", the value of the compiler axis */
    char *cpu;
    CompilerFamily family;
    int major;
    char *version; /* "12.2.0" */
    char *root;    /* absolute; NULL for a compiler of the system, under /usr */
    /* The paths in the next three lines are relative to `root`, or absolute if `root` is NULL. A compiler
     * that has a root but no binutils or sysroot of its own uses the system's, by an absolute path. */
    char *cc, *cxx;
    char *binutils; /* what precedes "ar" or "strip" in their paths: "/usr/bin/aarch64-linux-gnu-" */
    char *sysroot;  /* where qemu finds the libraries of cross-compiled programs, else NULL */
    GStrv flags;    /* what cc and cxx need before any other argument, such as clang's --target */
    json_t *pin;
    gboolean of_image;  /* as in a Toolkit */
    char *fallback_for; /* for a fallback, the release of the toolkit that it is used with; else NULL */
} Compiler;

typedef struct {
    char *cpu;    /* the machine's */
    Image *image; /* the root of the cells that this inventory is for; NULL for the machine's own system */
    GStrv image_cuda; /* the resolved paths, in the image, of its toolkits' folders and then of every nvcc */
    GPtrArray *in_images;     /* an Inventory for each image of the recipe's cells */
    GPtrArray *toolkits;      /* Toolkit, oldest first */
    GPtrArray *compilers;     /* Compiler */
    GPtrArray *fallbacks;     /* Compiler: each replaces one of `compilers`, for one toolkit */
    GPtrArray *clang_support; /* ClangSupport, for the pairs that `device: clang` cells use */
    char *default_cuda;       /* for a recipe with no cuda axis; NULL if there is no toolkit */
    char *default_compiler;   /* the machine's cc, or NULL */
    char *default_sm;         /* that of the machine's first card, or NULL */
    json_t *last_axes;        /* an earlier axis_defaults_of_images, or NULL; it is not in the JSON */
    GPtrArray *package_sets;  /* PackageSet */
    /* In the inventory of one cell, the cell's set if it can be used; else NULL. */
    const PackageSet *packages;
    const char *packages_root; /* the prefix of that set, or NULL */
    GHashTable *of_cells;      /* what inventory_for_cell has returned, by the key of the set; or NULL */
    /* Maps a name to the reason why it cannot be used, as a sentence that names the command to run. The
     * name is that of a toolkit ("cuda-12.9"), a compiler with its CPU ("gcc-12/aarch64"), or a pair (see
     * inventory_pair_key). Every toolkit and compiler that the recipe names is either in the lists above or
     * here. */
    GHashTable *problems;
    /* The versions of host tools that no lock covers: "cmake=3.25.1", "glibc=2.36" and so on. */
    GStrv host_tools;
} Inventory;

void toolkit_free(Toolkit *toolkit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolkit, toolkit_free)
void compiler_free(Compiler *compiler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiler, compiler_free)

Inventory *inventory_new(const char *cpu);
void inventory_free(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)

/* NULL if there is none. */
const Toolkit *inventory_find_toolkit(const Inventory *inventory, const char *release);
const Compiler *inventory_find_compiler(const Inventory *inventory, const char *name, const char *cpu);
/* The compiler that builds a cell with these axes: the fallback for the cell's toolkit if there is one,
 * else the compiler that the axes name. */
const Compiler *inventory_cell_compiler(const Inventory *inventory, const Axes *axes);
/* "cuda-12.9/gcc-14/x86_64". The caller frees it. */
char *inventory_pair_key(const char *release, const char *compiler, const char *cpu);

/* The inventory of the cell's root file system: `inventory` itself or one of its `in_images`. NULL if there
 * is none. `own` is the cell's recipe. */
Inventory *inventory_of_root(const Inventory *inventory, const Recipe *own, const Axes *axes);
/* The inventory for a cell's jobs. It has only the cell's own image and packages, and lacks the host tools
 * that they replace. It is `inventory` itself, or owned by it. */
Inventory *inventory_for_cell(Inventory *inventory, const Recipe *recipe, const Axes *axes);
/* Makes an inventory with at most one set of packages that of one cell. */
void inventory_use_only_packages(Inventory *inventory);

json_t *inventory_to_json(const Inventory *inventory);
Inventory *inventory_from_json(const json_t *json);
