"""Machines whose kernel refuses namespaces, imitated without changing this one."""

import shutil

# bubblewrap's options for a sandbox in which the shim can have no namespace.
REFUSALS = {
    "unshare": "--unshare-user --disable-userns",
    # As under Ubuntu's bwrap-userns-restrict, the unshare succeeds and what follows it fails.
    "id maps": "--remount-ro /proc",
}


def wrap_bubblewrap(heddle, script):
    """Put a bash script in the place of bwrap. The real one is $real."""
    wrapper = heddle.home / "wrappers/bwrap"
    wrapper.parent.mkdir()
    wrapper.write_text(f"#!/bin/bash\nreal={shutil.which('bwrap')}\n{script}\n")
    wrapper.chmod(0o755)
    heddle.environment["PATH"] = f"{wrapper.parent}:{heddle.environment['PATH']}"


def add_bubblewrap_options(heddle, more):
    script = f'while [[ $1 != -- ]]; do options+=("$1"); shift; done\nexec $real "${{options[@]}}" {more} "$@"'
    wrap_bubblewrap(heddle, script)


def refuse_inner_namespace(heddle, how="unshare"):
    add_bubblewrap_options(heddle, REFUSALS[how])
    return heddle


def drop_capabilities_in_bubblewrap(heddle):
    """As Ubuntu's bwrap-userns-restrict does to the programs that bwrap starts."""
    add_bubblewrap_options(heddle, "--cap-drop ALL")
