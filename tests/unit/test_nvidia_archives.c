/* Our lists of archives, held against NVIDIA's own manifests. */
#include "tests/unit/unit.h"

#include "matrix/recipe/toolkit_components.h"
#include "runners/system/fs.h"
#include "runners/toolchain/nvidia_archives.h"

/* Tools, documents and parts of the driver: nothing that a build compiles or links with. OpenCL is not CUDA.
 */
static const char LEFT_OUT[] =
    "^(cuda_(ctadvisor|cuxxfilt|demo_suite|documentation|gdb|memcheck|nsight|nvprune|nvvp|opencl|sandbox_dev|"
    "sanitizer_api)|libnvidia_nscq|libnvsdm)$";

static json_t *choose(const json_t *manifest, const char *name, const Platform *platform, const char *part)
{
    g_autoptr(ToolchainRequest) request =
        toolchain_request_new(name, platform, (char *[]){(char *)part, NULL}, NULL);
    g_autoptr(json_t) licences = json_object();
    return nvidia_archives_choose(manifest, request, licences, NULL);
}

static gboolean has_archive(const json_t *files, const json_t *manifest, const char *key,
                            const Platform *platform)
{
    const char *file =
        peek_text(json_object_get(json_object_get(manifest, key), platform->nvidia), "relative_path");
    return file && json_object_get(files, file);
}

static void check_manifest(const char *path)
{
    g_autoptr(json_t) manifest = json_load_file(path, 0, NULL);
    const char *version = strrchr(path, '_') + 1;
    g_autofree char *name =
        g_strdup_printf("cuda-%.*s", (int)(strchr(strchr(version, '.') + 1, '.') - version), version);
    g_autoptr(json_t) all = choose(manifest, name, platform_other(), NULL);
    assert_non_null(all);
    if (json_object_get(manifest, "libnvptxcompiler"))
        assert_true(has_archive(all, manifest, "libnvptxcompiler", platform_other()));

    for (const Component *component = COMPONENTS; component->name; component++) {
        g_autoptr(json_t) files = choose(manifest, name, platform_native(), component->name);
        gboolean came_with_cuda_12 =
            g_str_equal(component->name, "nvjitlink") || g_str_equal(component->name, "nvfatbin");
        if (!files && !(came_with_cuda_12 && g_str_has_prefix(version, "11.")))
            fail_msg("%s cannot be had for %s", component->name, name);
        json_object_update(all, files);
    }
    const char *key;
    json_t *value;
    json_object_foreach (manifest, key, value)
        if (g_regex_match_simple("^(cuda_|lib)", key, 0, 0) && !g_regex_match_simple(LEFT_OUT, key, 0, 0) &&
            !has_archive(all, manifest, key, platform_native()))
            fail_msg("nothing brings %s of %s", key, name);
}

TEST(every_library_of_a_release_can_be_installed)
{
    const char *folder = g_getenv("HEDDLE_NVIDIA_MANIFESTS");
    if (!folder) {
        print_message("set HEDDLE_NVIDIA_MANIFESTS to a folder of NVIDIA's redistrib_X.Y.Z.json\n");
        skip();
    }
    g_auto(GStrv) paths = fs_glob(folder, "redistrib_*.json");
    assert_non_null(paths[0]);
    for (GStrv path = paths; *path; path++)
        check_manifest(*path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_library_of_a_release_can_be_installed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
