#include "matrix/history/flakiness.h"
#include "matrix/model/manifest_diff.h"
#include "tests/unit/unit.h"

/* The members in the order that Heddle 0.1.0 writes them, with single quotes for double ones. */
static const char MEMBERS[] =
    "'format':1,"
    "'heddle':'0.1.0',"
    "'source':{'url':'/srv/demo','ref':'refs/heads/"
    "main','commit':'80082d4b','subject':'Change','author':'Tests','time':1798282445,'edits':null,'"
    "subdirectory':null,'submodules':[{'path':'cub','url':'../cub','commit':'c0ffee'}]},"
    "'axes':{'cuda':'13.0','compiler':'gcc-12','cpu':'x86_64','sm':'90','std':'17'},"
    "'recipe':'build: make',"
    "'lock':{'format':1,'hosts':{'x86_64':{'cuda-13.0':{'source':'machine','version':'13.0.88'}}}},"
    "'environment':{'TZ':'UTC','CI':'true','FLAGS':'-DA=1','EMPTY':''},"
    "'host_tools':{'make':'4.3','cmake':'3.25.1'},"
    "'sandbox':true,"
    "'compiles':[{'source':'a.cu','toolkit':'13.0.88','host_compiler':'gcc "
    "12.2','cpu':'x86_64','code':['90'],'ptx':['90'],'peak_memory':1024,'succeeded':true,'isolated':true}],"
    "'state':'failed',"
    "'signature':'0123abcd',"
    "'artifacts':[{'path':'a','sha256':'aa','size':1},{'path':'b','sha256':'bb','size':2}]";
static const char CARDS[] = ","
                            "'cards':[{'uuid':'GPU-1','model':'H100','sm':'90','driver':'580.1'}]";

static char *document_with(const char *more)
{
    return g_strdelimit(g_strconcat("{", MEMBERS, more, "}", NULL), "'", '"');
}

static Manifest *manifest_with(const char *more)
{
    g_autofree char *text = document_with(more);
    g_autoptr(json_t) json = json_loads(text, 0, NULL);
    Manifest *manifest = manifest_parse(json, NULL);
    assert_non_null(manifest);
    return manifest;
}

TEST(a_released_manifest_is_written_back_and_gains_only_from_fork)
{
    for (const char *const *more = (const char *[]){"", ",'cards':[]", CARDS, NULL}; *more; more++) {
        g_autoptr(Manifest) manifest = manifest_with(*more);
        g_autoptr(json_t) json = manifest_to_json(manifest);
        g_autofree char *added = g_strconcat(",'from_fork':false", *more, NULL);
        g_autofree char *expected = document_with(added), *written = encode_document(json);
        assert_string_equal(written, expected);
    }
}

TEST(the_hash_of_a_tests_inputs_is_the_one_that_the_release_stored)
{
    g_autoptr(Manifest) manifest = manifest_with(CARDS);
    g_autofree char *off_card = flakiness_hash_inputs(&manifest->inputs, NULL);
    g_autofree char *on_card = flakiness_hash_inputs(&manifest->inputs, manifest->cards);
    assert_string_equal(off_card, "e91013a2da4a3845ed6df8e6");
    assert_string_equal(on_card, "28a1d3c2b9e10675865e76e5");
}

TEST(inputs_that_differ_are_named_but_not_the_ref)
{
    g_autoptr(Manifest) from = manifest_with(""), to = manifest_with("");
    g_clear_pointer(&to->inputs.source->ref, g_free);
    ((Submodule *)to->inputs.source->submodules->pdata[0])->commit[0] = 'd';
    to->inputs.environment = g_environ_unsetenv(to->inputs.environment, "CI");
    to->inputs.host_tools = g_environ_setenv(to->inputs.host_tools, "cmake", "3.28.3", TRUE);
    g_autoptr(GPtrArray) differences = manifest_compare_inputs(from, to);
    g_autoptr(json_t) json = input_differences_to_json(differences);
    g_autofree char *text = g_strdelimit(encode_document(json), "\"", '\'');
    assert_string_equal(text, "[{'input':'submodules.cub','from':'c0ffee','to':'d0ffee'},"
                              "{'input':'environment.CI','from':'true','to':null},"
                              "{'input':'host_tools.cmake','from':'3.25.1','to':'3.28.3'}]");
}

static void assert_artifacts_differ(const Manifest *from, const Manifest *to, const char *expected)
{
    g_auto(GStrv) paths = manifest_compare_artifacts(from, to);
    g_autofree char *joined = g_strjoinv(" ", paths);
    assert_string_equal(joined, expected);
}

TEST(an_artifact_differs_if_its_hash_does_or_only_one_cell_has_it)
{
    g_autoptr(Manifest) from = manifest_with(""), to = manifest_with("");
    assert_artifacts_differ(from, to, "");
    ((Artifact *)to->artifacts->pdata[1])->sha256[0] = 'c';
    g_ptr_array_add(to->artifacts, artifact_new("c", "cc", 3));
    assert_artifacts_differ(from, to, "b c");
    assert_artifacts_differ(NULL, from, "a b");
    assert_artifacts_differ(NULL, NULL, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_released_manifest_is_written_back_and_gains_only_from_fork),
        cmocka_unit_test(the_hash_of_a_tests_inputs_is_the_one_that_the_release_stored),
        cmocka_unit_test(inputs_that_differ_are_named_but_not_the_ref),
        cmocka_unit_test(an_artifact_differs_if_its_hash_does_or_only_one_cell_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
