# `make` builds build/heddle. The other targets are described in docs/developing.md.

VERSION := 0.1.0
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-builtin-rules --no-print-directory
PYTHON ?= /usr/bin/python3
# Where `make deps` and the tests keep what they download, so that every clone shares it.
export HEDDLE_DEV_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/heddle-dev
export PATH := $(HEDDLE_DEV_CACHE)/node/bin:$(PATH):$(HEDDLE_DEV_CACHE)/bin

LIBRARIES := gio-unix-2.0 jansson yaml-0.1 libpcre2-8 sqlite3 libzstd libmicrohttpd libgit2 libcurl libarchive expat libseccomp \
	libelf liblz4 zlib
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# Evaluated once, on first use: `make deps` must run where the libraries are still missing.
LIBRARY_FLAGS = $(eval LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES))))$(LIBRARY_FLAGS)
LANGUAGE = -std=gnu17 -D_GNU_SOURCE -DHEDDLE_VERSION='"$(VERSION)"' -iquote . $(LIBRARY_FLAGS)
# Symbols are bound at the start, or else every forked worker would bind them again.
LDLIBS = -Wl,--as-needed,-z,now $(shell pkg-config --libs $(LIBRARIES)) -liberty -lm
# With a new GLib's headers, and the machine's for all else.
NEW_GCC = $(HEDDLE_DEV_CACHE)/gcc/bin/gcc --sysroot=/ -idirafter /usr/include/$(shell uname -m)-linux-gnu \
	$(addprefix -isystem $(HEDDLE_DEV_CACHE)/gcc/,include/glib-2.0 include/gio-unix-2.0 lib/glib-2.0/include) \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74

files = $(sort $(shell find $1 -name node_modules -prune -o -type f \( $2 \) -print))
SHIM_SOURCES := $(wildcard runners/shim/*.c)
TRIAL_SOURCES := $(wildcard runners/gpu/trial_program/*.c)
AUDIT_SOURCES := $(wildcard runners/gpu/audit_library/*.c)
SOURCES := $(filter-out runners/shim/% $(TRIAL_SOURCES) $(AUDIT_SOURCES),$(call files,matrix runners daemon,-name '*.c'))
UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_TESTS := $(UNIT_SOURCES:%.c=build/asan/%)
C_FILES := $(call files,matrix runners daemon tests,-name '*.[ch]')
SCRIPTS := $(shell grep -rlE '^\#!.*\b(ba)?sh$$' .ci examples tests daemon) daemon/packaging/completion.bash
PRELOADS := $(patsubst runners/shim/preload/%.c,build/%.so,$(wildcard runners/shim/preload/*.c))
# Embedded in the program, each under its path in the repository.
RESOURCES := $(filter-out web/eslint.config.js,$(call files,web,-name '*.html' -o -name '*.js' -o -name '*.css' -o -name '*.svg')) \
	$(filter-out daemon/packaging/%,$(call files,matrix runners daemon,-name '*.yml' -o -name '*.json')) \
	$(wildcard migrations/*.sql) build/shim $(PRELOADS) build/downloads.so build/cuda-trial build/audit.so

.PHONY: all deps demo test test-unit test-e2e test-gpu lint lint-c lint-other format clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: build/heddle

deps:
	@.ci/deps

demo:
	@.ci/deps demo
	@$(MAKE) -j$(JOBS) all
	@examples/demo

test:
	@.ci/deps test
	@$(MAKE) -j$(JOBS) all $(UNIT_TESTS) test-fuzz
	@$(MAKE) test-unit test-e2e

test-unit: $(UNIT_TESTS)
	@failed=0; for test in $^; do G_SLICE=always-malloc G_DEBUG=fatal-criticals $$test || failed=1; done; exit $$failed

test-e2e: build/heddle
	$(PYTHON) -m pytest -n $(JOBS) --dist loadgroup tests $(PYTEST_FLAGS)

# Needs a card, with a toolkit that has compute-sanitizer.
test-gpu: build/heddle
	HEDDLE_TEST_GPU=1 $(PYTHON) -m pytest --verbose --capture=no tests/gpu $(PYTEST_FLAGS)

lint:
	@.ci/deps lint
	@$(MAKE) -j$(JOBS) lint-other lint-c

lint-c: $(patsubst %.c,build/lint/%.ok,$(filter %.c,$(C_FILES)))

lint-other:
	@clang-format-14 --dry-run --Werror $(C_FILES)
	.ci/check-includes
	shellcheck $(SCRIPTS)
	$(HEDDLE_DEV_CACHE)/ruff/bin/ruff check .
	$(HEDDLE_DEV_CACHE)/ruff/bin/ruff format --check .
	cd web && npm run --silent lint

format:
	@clang-format-14 -i $(C_FILES)
	@$(HEDDLE_DEV_CACHE)/ruff/bin/ruff format --quiet .

clean:
	rm -rf build

build/heddle: $(SOURCES:%.c=build/obj/%.o) build/resources.o
	@echo "  link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

build/obj/%.o: %.c
	@echo "  cc $<"
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Static, because it runs in sandboxes and on machines that have none of our libraries.
build/shim: $(SHIM_SOURCES) $(wildcard runners/shim/*.h)
	@echo "  link $@"
	@mkdir -p $(@D)
	@$(CC) -std=gnu17 -D_GNU_SOURCE -iquote . $(WARNINGS) -Os -static -s -o $@ $(SHIM_SOURCES)

$(PRELOADS): build/%.so: runners/shim/preload/%.c $(wildcard runners/shim/*.h)
	@echo "  link $@"
	@mkdir -p $(@D)
	@$(CC) -std=gnu17 -D_GNU_SOURCE -iquote . $(WARNINGS) -Os -fPIC -shared -nostdlib -s -o $@ $<

build/downloads.so: $(wildcard runners/shim/downloads/*.[ch])
	@echo "  link $@"
	@mkdir -p $(@D)
	@$(CC) -std=gnu17 -D_GNU_SOURCE -iquote . $(WARNINGS) -Os -fPIC -shared -s -o $@ $(filter %.c,$^) \
		-Wl,--no-as-needed -l:libdl.so.2

# It loads libcuda in sandboxes whose glibc may be older than this one, and have dlopen in libdl.
build/cuda-trial: $(TRIAL_SOURCES) $(wildcard runners/gpu/trial_program/*.h)
	@echo "  link $@"
	@mkdir -p $(@D)
	@$(CC) -std=gnu17 -iquote . $(WARNINGS) -Os -s -o $@ $(TRIAL_SOURCES) \
		-Wl,--wrap=__libc_start_main,--no-as-needed -l:libdl.so.2

# It links with no library at all. On Arm, gcc would call libgcc for its atomic operations.
build/audit.so: $(AUDIT_SOURCES) $(wildcard runners/gpu/audit_library/*.h)
	@echo "  link $@"
	@mkdir -p $(@D)
	@$(CC) -std=gnu17 -D_GNU_SOURCE -iquote . $(WARNINGS) -Os -fPIC -ffreestanding -fno-stack-protector -fvisibility=hidden \
		$(if $(filter aarch64,$(shell uname -m)),-mno-outline-atomics) -shared -nostdlib -Wl,-z,defs -s -o $@ $(AUDIT_SOURCES)

# Rewritten only when the list changes, so that removing a file rebuilds the resources and nothing else does.
build/resources.xml: FORCE
	@mkdir -p $(@D)
	@{ echo '<gresources><gresource prefix="/heddle">'; for file in $(RESOURCES); do echo "<file>$$file</file>"; done; \
	   echo '</gresource></gresources>'; } > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

build/resources.o: build/resources.xml $(RESOURCES)
	@glib-compile-resources --generate-source --target=build/resources.c $<
	@$(CC) $(LANGUAGE) -c -o $@ build/resources.c

build/asan/%.o: %.c
	@echo "  cc $< (sanitized)"
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZE) -MMD -MP -c -o $@ $<

build/asan/libheddle.a: $(patsubst %.c,build/asan/%.o,$(filter-out daemon/main.c,$(SOURCES)) $(UNIT_SUPPORT))
	@rm -f $@
	@$(AR) qcs $@ $^

$(UNIT_TESTS): %: %.o build/asan/libheddle.a build/resources.o
	@$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS) -lcmocka

# The shim is a program of its own, so the library lacks it.
build/asan/tests/unit/test_compiler_call: $(addprefix build/asan/runners/shim/,compiler_call.o text.o)

build/lint/%.ok: %.c .clang-tidy
	@echo "  lint $<"
	@mkdir -p $(@D)
	@gcc $(LANGUAGE) $(WARNINGS) -Werror -O1 -MMD -MP -MT $@ -MF $(@:.ok=.d) -S -o /dev/null $<
	@$(NEW_GCC) $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only $<
	@clang-tidy-14 --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics -Xclang -analyzer-config -Xclang mode=shallow
	@touch $@

include daemon/packaging/packaging.mk tests/fuzz/fuzz.mk tests/sanitize/sanitize.mk tests/bench/bench.mk
-include $(shell find $(addprefix build/,obj asan tsan fuzz lint) -name '*.d' 2>/dev/null)
