#include "runners/sandbox/process_tree.h"

#include "matrix/model/each.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* The number of fields in /proc/PID/stat from the parent's id to the number of threads. */
#define FIELDS_TO_THREADS 16
#define SHORT_WAITS 5

typedef struct Process {
    int pid, parent_pid, threads;
    const struct Process *parent; /* NULL for a child of ours */
    char name[64];
    gpointer inode;
} Process;

static char *read_entry(int pid, const char *name, gsize *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, length, NULL) ? g_steal_pointer(&text) : NULL;
}

static Process *read_process(int pid)
{
    /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
    g_autofree char *stat = read_entry(pid, "stat", NULL);
    char *name_end = stat ? g_strrstr(stat, ")") : NULL;
    if (!name_end)
        return NULL;
    Process *process = g_new(Process, 1);
    char *at = name_end + strlen(") S ");
    *process = (Process){.pid = pid, .parent_pid = (int)g_ascii_strtoll(at, &at, 10)};
    for (int i = 0; i < FIELDS_TO_THREADS; i++)
        process->threads = (int)g_ascii_strtoll(at, &at, 10);
    *name_end = '\0';
    g_strlcpy(process->name, strchr(stat, '(') + 1, sizeof process->name);
    return process;
}

static void move_children(GPtrArray *others, const Process *parent, GPtrArray *descendants)
{
    int parent_pid = parent ? parent->pid : getpid();
    for (guint i = others->len; i-- > 0;) {
        Process *process = others->pdata[i];
        if (process->parent_pid != parent_pid)
            continue;
        process->parent = parent;
        g_ptr_array_add(descendants, g_ptr_array_steal_index_fast(others, i));
    }
}

/* A big machine has thousands of processes, and each job measures ten times a second. So a process that is
 * known not to be our descendant is not read again. The inode of its /proc folder distinguishes it from a
 * later process with the same id. */
static GHashTable *unrelated; /* id -> inode */

static GPtrArray *read_all_but_unrelated(void)
{
    g_autoptr(GHashTable) known = unrelated ? unrelated : g_hash_table_new(NULL, NULL);
    unrelated = g_hash_table_new(NULL, NULL);
    GPtrArray *processes = g_ptr_array_new_with_free_func(g_free);
    DIR *proc = opendir("/proc");
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        int pid = (int)g_ascii_strtoll(entry->d_name, NULL, 10);
        gpointer inode = GSIZE_TO_POINTER(entry->d_ino);
        if (g_hash_table_lookup(known, GINT_TO_POINTER(pid)) == inode) {
            g_hash_table_insert(unrelated, GINT_TO_POINTER(pid), inode);
            continue;
        }
        Process *process = pid > 0 ? read_process(pid) : NULL;
        if (process) {
            process->inode = inode;
            g_ptr_array_add(processes, process);
        }
    }
    if (proc)
        closedir(proc);
    return processes;
}

/* A process is marked only once its parent is marked. A process whose parent ended during the scan may be
 * ours. */
static void note_unrelated(const GPtrArray *others)
{
    int self = getpid();
    EACH (const Process, process, others)
        if (process->pid != self && (process->parent_pid == 0 ||
                                     g_hash_table_contains(unrelated, GINT_TO_POINTER(process->parent_pid))))
            g_hash_table_insert(unrelated, GINT_TO_POINTER(process->pid), process->inode);
}

static GPtrArray *list_descendants(void)
{
    g_autoptr(GPtrArray) others = read_all_but_unrelated();
    note_unrelated(others);
    GPtrArray *descendants = g_ptr_array_new_with_free_func(g_free);
    move_children(others, NULL, descendants);
    for (guint i = 0; i < descendants->len; i++)
        move_children(others, descendants->pdata[i], descendants);
    return descendants;
}

void process_tree_visit(void (*visit)(int pid, const char *name, gpointer context), gpointer context)
{
    g_autoptr(GPtrArray) descendants = list_descendants();
    EACH (const Process, process, descendants)
        visit(process->pid, process->name, context);
}

static gint64 private_bytes(const Process *process)
{
    /* In pages: mapped, resident, resident but backed by a file. */
    g_autofree char *statm = read_entry(process->pid, "statm", NULL);
    char *at = statm ? strchr(statm, ' ') : NULL;
    if (!at)
        return 0;
    gint64 resident = g_ascii_strtoll(at, &at, 10);
    return (resident - g_ascii_strtoll(at, NULL, 10)) * getpagesize();
}

static char *find_source(const Process *process)
{
    /* Skip nvcc's temporary files, which have the same endings as sources. */
    g_autoptr(GRegex) source =
        g_regex_new("^(?!.*tmpxft_)[^-\\s]\\S*\\.(cu|c|cc|cpp|cxx|rs)$", G_REGEX_RAW, 0, NULL);
    for (; process; process = process->parent) {
        gsize length = 0;
        g_autofree char *line = read_entry(process->pid, "cmdline", &length);
        for (const char *word = line; word && word < line + length; word += strlen(word) + 1)
            if (g_regex_match(source, word, 0, NULL))
                return g_strdup(word);
    }
    return NULL;
}

void largest_process_clear(LargestProcess *largest)
{
    g_free(largest->name);
    g_free(largest->source);
    *largest = (LargestProcess){0};
}

ProcessTotals process_tree_measure(LargestProcess *largest)
{
    g_autoptr(GPtrArray) descendants = list_descendants();
    ProcessTotals total = {0};
    EACH (const Process, process, descendants) {
        gint64 bytes = private_bytes(process);
        total.bytes += bytes;
        total.threads += process->threads;
        if (bytes <= largest->bytes)
            continue;
        if (process->pid != largest->pid || !g_str_equal(process->name, largest->name)) {
            largest_process_clear(largest);
            *largest = (LargestProcess){process->pid, g_strdup(process->name), find_source(process), 0};
        }
        largest->bytes = bytes;
    }
    return total;
}

void process_tree_kill_all(void)
{
    int waits_left = SHORT_WAITS;
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (reaped > 0)
            continue;
        /* A sandbox's first process outlives bwrap by a moment. Waiting for it costs less than searching for
         * it. SIGCHLD cuts the wait short. */
        if (waits_left-- > 0) {
            poll(NULL, 0, 1);
            continue;
        }
        g_autoptr(GPtrArray) descendants = list_descendants();
        EACH (const Process, process, descendants)
            kill(process->pid, SIGKILL);
        waitpid(-1, NULL, 0);
    }
}
