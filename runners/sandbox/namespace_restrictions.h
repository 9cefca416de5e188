/* Finds what keeps a user from making namespaces on this machine, and gives the commands that allow them. */
#pragma once

#include <glib.h>

typedef struct {
    GStrv sysctls; /* "name=value" for each setting that forbids namespaces, with a value that allows them */
    gboolean apparmor;       /* a program needs an AppArmor profile to make namespaces */
    gboolean container;      /* Heddle runs in a container */
    char *program;           /* Heddle's own path */
    gboolean profile_exists; /* whether that path has its file in /etc/apparmor.d */
} NamespaceRestrictions;

NamespaceRestrictions namespace_restrictions_read(void);
void namespace_restrictions_clear(NamespaceRestrictions *restrictions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NamespaceRestrictions, namespace_restrictions_clear)

/* Reads only the `apparmor` member. */
gboolean namespace_restrictions_has_apparmor(void);

/* Returns advice as sentences on one line, with each command in backticks. This is pure. The caller frees the
 * text. */
char *namespace_restrictions_advise(const NamespaceRestrictions *restrictions);
