/* The process that makes a group holds a lock on its folder. So a folder that can be locked is abandoned. */
#include "runners/sandbox/cgroup.h"

#include "matrix/model/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#define LEAF "heddle-supervisor"
#define PREFIX "heddle-step-"
#define TRIES_TO_MAKE 3
#define TRIES_TO_EMPTY 200
#define TRY_EVERY_MS 10

typedef struct {
    const char *mount;
    const char *membership; /* matches our line of /proc/self/cgroup */
    const char *entry_file; /* the control file through which a process with one thread enters a group */
} CgroupHierarchy;

/* v1 uses `tasks`, because then the kernel avoids a global lock that can mean a wait of 10 ms. */
static const CgroupHierarchy HIERARCHIES[] = {
    {"/sys/fs/cgroup", "^0::(.*)$", "cgroup.procs"},
    {"/sys/fs/cgroup/memory", "^\\d+:(?:\\w+,)*memory(?:,\\w+)*:(.*)$", "tasks"},
    {"/sys/fs/cgroup/pids", "^\\d+:(?:\\w+,)*pids(?:,\\w+)*:(.*)$", "tasks"},
};
#define V2 (&HIERARCHIES[0])

typedef struct {
    char *path;
    int lock;
    int members; /* the group's `entry_file`, open for writing */
} CgroupDir;

struct Cgroup {
    CgroupDir groups[G_N_ELEMENTS(HIERARCHIES)];
    int count;
};

static char *read_control(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* The first capture group of the first match in the file, or NULL. */
static char *find_in_file(const char *folder, const char *name, const char *pattern)
{
    g_autofree char *text = read_control(folder, name);
    return text_find(pattern, text);
}

static int open_control(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return open(path, O_WRONLY | O_CLOEXEC);
}

static gboolean set_control(const char *folder, const char *name, const char *value)
{
    int file = open_control(folder, name);
    if (file < 0)
        return FALSE;
    gboolean written = write(file, value, strlen(value)) >= 0;
    close(file);
    return written;
}

static char *own_group(const CgroupHierarchy *hierarchy)
{
    g_autofree char *path = find_in_file("/proc/self", "cgroup", hierarchy->membership);
    return path ? g_build_filename(hierarchy->mount, path, NULL) : NULL;
}

/* The folder to make our groups in, or NULL if they could limit nothing there. */
static char *find_parent(const CgroupHierarchy *hierarchy)
{
    g_autofree char *own = own_group(hierarchy);
    if (!own || hierarchy != V2)
        return g_steal_pointer(&own);
    g_autofree char *parent = g_str_has_suffix(own, "/" LEAF) ? g_path_get_dirname(own) : g_strdup(own);
    g_autofree char *controller = find_in_file(parent, "cgroup.subtree_control", "\\b(memory)\\b");
    return controller ? g_steal_pointer(&parent) : NULL;
}

void cgroup_prepare(void)
{
    g_autofree char *group = own_group(V2);
    g_autofree char *memory = group ? find_in_file(group, "cgroup.controllers", "\\b(memory)\\b") : NULL;
    g_autofree char *only_member = memory ? find_in_file(group, "cgroup.procs", "\\A(\\d+)\\n\\z") : NULL;
    if (!only_member)
        return;
    g_autofree char *leaf = g_build_filename(group, LEAF, NULL);
    if (g_mkdir_with_parents(leaf, 0755) == 0 && set_control(leaf, "cgroup.procs", "0") &&
        set_control(group, "cgroup.subtree_control", "+memory"))
        set_control(group, "cgroup.subtree_control", "+pids");
}

static void kill_members(const char *folder)
{
    g_autofree char *text = read_control(folder, "cgroup.procs");
    g_auto(GStrv) members = g_strsplit(text ? text : "", "\n", -1);
    for (GStrv member = members; *member; member++) {
        gint64 pid = g_ascii_strtoll(*member, NULL, 10);
        if (pid > 0)
            kill((pid_t)pid, SIGKILL);
    }
}

static void remove_if_abandoned(const char *folder)
{
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return;
    gboolean abandoned = flock(lock, LOCK_EX | LOCK_NB) == 0;
    for (int i = 0; abandoned && i < TRIES_TO_EMPTY && rmdir(folder) != 0 && errno == EBUSY; i++) {
        kill_members(folder);
        g_usleep(TRY_EVERY_MS * G_TIME_SPAN_MILLISECOND);
    }
    close(lock);
}

void cgroup_sweep(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(HIERARCHIES); i++) {
        g_autofree char *parent = find_parent(&HIERARCHIES[i]);
        g_autoptr(GDir) groups = parent ? g_dir_open(parent, 0, NULL) : NULL;
        for (const char *name; groups && (name = g_dir_read_name(groups));) {
            g_autofree char *folder = g_build_filename(parent, name, NULL);
            if (g_str_has_prefix(name, PREFIX))
                remove_if_abandoned(folder);
        }
    }
}

static void group_remove(CgroupDir *group)
{
    if (group->members >= 0)
        close(group->members);
    rmdir(group->path);
    if (group->lock >= 0)
        close(group->lock);
    g_free(group->path);
}

static gboolean group_make(CgroupDir *group, const char *parent, const char *entry_file)
{
    /* cgroup_sweep may remove the folder before it is locked, so retry. */
    for (int i = 0; i < TRIES_TO_MAKE; i++) {
        g_autofree char *path = g_build_filename(parent, PREFIX "XXXXXX", NULL);
        if (!g_mkdtemp(path))
            return FALSE;
        *group = (CgroupDir){g_strdup(path), open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), -1};
        if (flock(group->lock, LOCK_EX) == 0 && (group->members = open_control(path, entry_file)) >= 0)
            return TRUE;
        group_remove(group);
    }
    return FALSE;
}

Cgroup *cgroup_new(void)
{
    Cgroup *cgroup = g_new0(Cgroup, 1);
    for (gsize i = 0; i < G_N_ELEMENTS(HIERARCHIES); i++) {
        g_autofree char *parent = find_parent(&HIERARCHIES[i]);
        if (parent && group_make(&cgroup->groups[cgroup->count], parent, HIERARCHIES[i].entry_file))
            cgroup->count++;
    }
    return cgroup;
}

void cgroup_free(Cgroup *cgroup)
{
    for (int i = 0; i < cgroup->count; i++)
        group_remove(&cgroup->groups[i]);
    g_free(cgroup);
}

gboolean cgroup_enter(const Cgroup *cgroup)
{
    for (int i = 0; i < cgroup->count; i++)
        if (write(cgroup->groups[i].members, "0", 1) != 1)
            return FALSE;
    return TRUE;
}

gboolean cgroup_set(const Cgroup *cgroup, const char *control, gint64 value)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);
    for (int i = 0; i < cgroup->count; i++)
        if (set_control(cgroup->groups[i].path, control, text))
            return TRUE;
    return FALSE;
}

gint64 cgroup_read(const Cgroup *cgroup, const char *control, const char *pattern)
{
    for (int i = 0; i < cgroup->count; i++) {
        g_autofree char *number = find_in_file(cgroup->groups[i].path, control, pattern);
        if (number)
            return g_ascii_strtoll(number, NULL, 10);
    }
    return 0;
}
