/* What keeps a user from making namespaces on this machine, and the commands that lift it. */
#pragma once

#include <glib.h>

typedef struct {
    GStrv sysctls;           /* "name=value" for each setting that forbids them, with a value that does not */
    gboolean apparmor;       /* only a program whose AppArmor profile allows them may */
    gboolean container;      /* Heddle runs in one */
    char *program;           /* Heddle's own path */
    gboolean profile_exists; /* whether that path has its file in /etc/apparmor.d */
} NamespaceRestrictions;

NamespaceRestrictions namespace_restrictions_read(void);
void namespace_restrictions_clear(NamespaceRestrictions *restrictions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NamespaceRestrictions, namespace_restrictions_clear)

/* Just the `apparmor` of those. */
gboolean namespace_restrictions_has_apparmor(void);

/* Sentences on one line, with each command in backticks. Pure. The caller frees it. */
char *namespace_restrictions_advise(const NamespaceRestrictions *restrictions);
