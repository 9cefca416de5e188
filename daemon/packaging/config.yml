## The settings of heddle.service; see configuration.md in the manual. Restart the service after a change.
## To set a key, take the # from its line and from that of its section. Values are the defaults unless a comment says
## "for example". Write folders in full.

## Where the daemon listens. It speaks plain HTTP: for TLS, see installing.md.
#listen: 127.0.0.1:8470

## Where others reach it, for the links in statuses and notifications. For example:
#public_url: https://ci.example.org

## Jobs at once; by default, the number of cores. For example:
#slots: 8

## What running jobs may be expected to take together; by default, nine tenths of the machine's. For example:
#memory: 48G

#cache:
  ## Compiles and whole cells are kept for later builds, up to this size for each project; see cache.md.
  #enabled: true
  #size: 10G
  ## Whether a cell with unchanged inputs is reused.
  #cells: true

## How often a cell is started before it is given up as interrupted.
#attempts: 10

## How long running cells get to end when the service stops. Past 60s, raise the unit's TimeoutStopSec too.
#drain: 30s

## How old and how large each kind may grow, or "off"; see operating.md for what is always kept.
#retention:
  #logs: {age: 180d, size: 20G}
  #tests: {age: off, size: 5G}
  #artifacts: {age: 30d, size: 50G}
  #mirrors: {age: 90d, size: 50G}
  #caches: {age: 30d, size: 50G}
  #images: {age: 90d, size: 100G}

#sandbox:
  ## With false, a step can do whatever the daemon's user can.
  #enabled: true
  ## Further folders that every project's steps can read, and further folders on their PATH. For example:
  #mounts: [/opt/tools]
  #path: [/opt/tools/bin]
  ## What a fork's fetch step, submodules and LFS files may reach beside public addresses. For example:
  #fork_network: [10.1.0.0/16, "10.2.0.5:3128"]

#limits:
  ## A job's memory if the recipe sets none, and the most that it may ask for; by default, nine tenths of the
  ## machine's. For example:
  #memory: 32G
  ## Likewise for a job's time.
  #time: 2h
  ## How much of a cell's log is kept.
  #log: 1G
  ## How long a git remote may say nothing.
  #git_silence: 60s
  ## A step's processes and threads together.
  #processes: 8192
  ## How long an HTTP client has to send its request.
  #request_time: 30s
  ## The free space below which the queue pauses; by default, 5% of the disk and at most 1G. For example:
  #free_disk: 10G

#toolchains:
  ## Where added and installed toolchains are kept.
  #folder: /var/lib/heddle/toolchains
  ## conda-forge, or the address of a mirror of it.
  #conda_channel: conda-forge
  ## A mirror of NVIDIA's archives, in place of NVIDIA's own server. For example:
  #nvidia_mirror: file:///srv/cuda-redist
  ## Whether a build installs what its recipe names. Installing runs outside the sandbox.
  #install: false

#images:
  ## The registries, or parts of them, whose images builds may use; by default, none. See images.md.
  ## For example:
  #allow: [docker.io/nvidia]
  ## Logins to registries, each with a registry, a user, a password_file and the projects that may use it.
  #logins: []
  ## Where images are kept, and the size of the largest one, unpacked.
  #folder: /var/lib/heddle/images
  #max_size: 50G

#gpus:
  ## The cards that Heddle may use, by index or UUID; by default, all. For example:
  #allow: [0, 1]

## Nodes of a Slurm cluster; see slurm.md. For example:
#pools:
  #x86: {partition: cpu, jobs: 32, cores: 8}
  #hopper: {partition: gpu, gpu: {gres: h100, model: NVIDIA H100, sm: 90, memory: 80G}}
