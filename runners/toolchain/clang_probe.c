#include "runners/toolchain/clang_probe.h"

#include "matrix/model/each.h"
#include "matrix/model/text.h"
#include "matrix/plan/axis_defaults.h"
#include "matrix/recipe/device.h"
#include "runners/shim/shim.h"
#include "runners/toolchain/pair_probe.h"
#include "runners/toolchain/probe_cache.h"

#define NO_HOST_COMPILE "host failed"
#define NO_CUDA_COMPILE "cuda failed"
#define ARCHITECTURES "architectures "

/* It gives clang the toolkit as a cell does: see toolkit_view.c and runners/shim/clang_call.c. Without CUDA's
 * headers an architecture takes a tenth of the time, and still goes through ptxas. */
static const char SCRIPT[] =
    "mkdir cuda last && ln -s \"$root/bin\" \"$root/nvvm\" cuda && ln -s \"$root/$headers\" cuda/include &&\n"
    "    mkdir cuda/lib cuda/lib64 && : > last/" CLANG_CURAND_HEADER " || exit\n"
    "fail() { echo \"$1\"; head -c 20000 said; exit 0; }\n"
    "try() { \"${clang[@]}\" \"$@\" >> said 2>&1 || { (($? > 128)) && echo 'due to signal' >> said; false; "
    "}; }\n"
    "clang=(\"$@\" -w -c)\n"
    "printf '#include <cmath>\\n#include <new>\\n' > host.cpp || exit\n"
    "echo '__attribute__((global)) void kernel() {}' > bare.cu || exit\n"
    "echo '__global__ void kernel() {} void launch() { kernel<<<1, 1>>>(); }' > kernel.cu || exit\n"
    "try host.cpp || fail '" NO_HOST_COMPILE "'\n"
    "clang+=(--cuda-path=cuda -idirafter last)\n"
    "for sm in $all; do\n"
    "    try --cuda-gpu-arch=sm_$sm --cuda-device-only -nocudainc bare.cu && known+=($sm)\n"
    "done\n"
    "grep -Eq \"$machine\" said || ((${#known[@]} == 0)) || : > said\n"
    "((${#known[@]})) && try --cuda-gpu-arch=sm_${known[0]} kernel.cu || fail '" NO_CUDA_COMPILE "'\n"
    "grep -Eq \"$machine\" said && fail '" NO_CUDA_COMPILE "'\n"
    "echo \"" ARCHITECTURES "${known[*]}\"\n";

/* What clang and the toolkit's programs print when the fault is the machine's. */
#define MACHINE_FAULT                                                                                   \
    "due to signal|unable to execute command|No space left|Disk quota|allocat(e|ion) (memory|failure)|" \
    "[Oo]ut of memory|Permission denied|Too many open files|Input/output error|Resource temporarily"

static char *make_script(const Toolkit *toolkit)
{
    g_autofree char *archs = g_strjoinv(" ", toolkit->archs);
    g_autofree char *quoted = g_shell_quote(archs);
    return g_strdup_printf("all=%s machine='" MACHINE_FAULT "'\n%s", quoted, SCRIPT);
}

static char *explain(const Toolkit *toolkit, const Compiler *compiler, const char *output,
                     gboolean unsupported)
{
    g_autofree char *fault = text_find("^(.{0,200}(?:" MACHINE_FAULT ").{0,100})", output);
    g_autofree char *error = text_find("\\b(?:error|fatal) *: (.{1,300})", output);
    const char *said = fault ? fault : error;
    return g_strdup_printf(
        "%s cannot compile %s with CUDA %s (%s); %s", compiler->name,
        g_str_has_prefix(output, NO_HOST_COMPILE) ? "C++, and so no kernel" : "an empty kernel",
        toolkit->release, said ? said : "it gave no reason",
        unsupported ? "use a newer clang or an older toolkit"
                    : "check the machine's memory and disk space, and that clang has its C++ headers");
}

static ClangSupport *probe(const ToolchainSettings *settings, const Toolkit *toolkit,
                           const Compiler *compiler)
{
    g_autofree char *script = make_script(toolkit);
    g_autofree char *cache_key = pair_probe_key(settings, script, toolkit, compiler);
    g_autoptr(json_t) kept = probe_cache_lookup(settings->folder, cache_key);
    g_autofree char *raw =
        kept ? g_strdup(json_string_value(kept)) : pair_probe_run(settings, script, toolkit, compiler);
    g_autofree char *output = g_utf8_make_valid(raw ? raw : "", -1);
    g_autofree char *archs = text_find("\\A" ARCHITECTURES "(.+)", output);

    ClangSupport *support = g_new0(ClangSupport, 1);
    support->pair = inventory_pair_key(toolkit->release, compiler->name, compiler->cpu);
    support->archs = g_strsplit(archs ? archs : "", " ", -1);
    support->unsupported =
        g_str_has_prefix(output, NO_CUDA_COMPILE) && !g_regex_match_simple(MACHINE_FAULT, output, 0, 0);
    support->problem = archs ? NULL : explain(toolkit, compiler, output, support->unsupported);
    if (!kept && (archs || support->unsupported)) {
        kept = json_string(output);
        probe_cache_store(settings->folder, cache_key, kept);
    }
    return support;
}

static void probe_cell(const ToolchainSettings *settings, const Recipe *recipe, const Axes *given,
                       Inventory *inventory)
{
    if (recipe_device_compiler(recipe, given) != DEVICE_COMPILER_CLANG)
        return;
    g_autoptr(Axes) axes = axis_defaults_complete(given, inventory, "");
    const Toolkit *toolkit = inventory_find_toolkit(inventory, axes_get(axes, AXIS_CUDA));
    const Compiler *compiler = inventory_cell_compiler(inventory, axes);
    if (!toolkit || !compiler || compiler->family != COMPILER_CLANG)
        return;
    g_autofree char *pair = inventory_pair_key(toolkit->release, compiler->name, compiler->cpu);
    if (!clang_support_find(inventory->clang_support, pair))
        g_ptr_array_add(inventory->clang_support, probe(settings, toolkit, compiler));
}

void clang_probe_cells(const ToolchainSettings *settings, const Recipe *recipe, const GPtrArray *cells,
                       Inventory *inventory)
{
    if (!recipe || !recipe->has_device_axis)
        return;
    g_autoptr(GPtrArray) probed = cells ? g_ptr_array_ref((GPtrArray *)cells) : recipe_cells(recipe);
    EACH (const Axes, cell, probed)
        probe_cell(settings, recipe, cell, inventory);
}
