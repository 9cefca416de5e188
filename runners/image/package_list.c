#include "runners/image/package_list.h"

const char PACKAGE_LIST_SCRIPT[] =
    "set +e\n"
    "exec 2>/dev/null\n"
    "dpkg-query --show --showformat='deb:${binary:Package} ${Version} ${Status}\\n'\n"
    "[ -d /var/lib/rpm ] && rpm --query --all --queryformat 'rpm:%{NAME}.%{ARCH} %{VERSION}-%{RELEASE}\\n'\n"
    "apk info -v | sed -E 's/^(.*)-([^-]+-r[0-9]+)$/apk:\\1 \\2/'\n"
    "python3 -B -m pip list --format=freeze --disable-pip-version-check | sed 's/^/pip:/; s/==/ /'\n";

json_t *package_list_parse(const char *output)
{
    /* dpkg also lists a removed package whose configuration is left. */
    g_autoptr(GRegex) line =
        g_regex_new("^((?:deb|rpm|apk|pip):[!-~]{1,200}) ([!-~]{1,200})(?: \\w+ ok installed)?$",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    json_t *packages = json_object();
    for (g_regex_match(line, output, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *version = g_match_info_fetch(match, 2);
        json_object_set_new(packages, name, json_string(version));
    }
    return packages;
}

json_t *package_list_changes(json_t *before, json_t *after)
{
    json_t *changes = json_object(), *version;
    const char *name;
    json_object_foreach (after, name, version)
        if (!json_equal(version, json_object_get(before, name)))
            json_object_set(changes, name, version);
    json_object_foreach (before, name, version)
        if (!json_object_get(after, name))
            json_object_set_new(changes, name, json_string("removed"));
    return changes;
}
