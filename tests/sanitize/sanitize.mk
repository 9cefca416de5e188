# `make test-full`: the end-to-end tests again, against the program as built with each sanitizer.

THREAD_SANITIZE := -O1 -g -fsanitize=thread
# Those in which the daemon's threads meet: HTTP, the store, the recorder, the janitor, the outbox sender and the triage's rules.
THREADED_TESTS ?= $(patsubst %,tests/e2e/test_%.py,api backup bisects comparisons daemon large_reports limits \
	notifications outbox polling regressions retention signatures slow_routes statuses streams webhooks)
SANITIZED_TESTS ?= tests/e2e tests/browser
comma := ,
GLIB_LOCKS := $(patsubst __wrap_%,-Wl$(comma)--wrap=%,$(shell grep -oE '__wrap_\w+' tests/sanitize/glib_locks.c))

.PHONY: test-full test-asan test-tsan

test-full: deps
	@$(MAKE) -j$(JOBS) all build/asan/heddle build/tsan/heddle
	@$(MAKE) --keep-going test-asan test-tsan

# The tests of packaging install the plain program.
test-asan: build/asan/heddle build/heddle
	tests/sanitize/run $< $(PYTHON) -m pytest -n $(JOBS) --dist loadgroup $(SANITIZED_TESTS) $(PYTEST_FLAGS)

test-tsan: build/tsan/heddle
	tests/sanitize/run $< $(PYTHON) -m pytest -n $(JOBS) $(THREADED_TESTS) $(PYTEST_FLAGS)

# With gcc's shared runtimes, UBSan would ignore log_path.
build/asan/heddle: $(SOURCES:%.c=build/asan/%.o) build/resources.o
	@echo "  link $@"
	@$(CC) $(SANITIZE) -static-libasan -static-libubsan -o $@ $^ $(LDLIBS)

build/tsan/heddle: $(patsubst %.c,build/tsan/%.o,$(SOURCES) tests/sanitize/glib_locks.c) build/resources.o
	@echo "  link $@"
	@$(CC) $(THREAD_SANITIZE) $(GLIB_LOCKS) -o $@ $^ $(LDLIBS)

build/tsan/%.o: %.c
	@echo "  cc $< (for threads)"
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $(THREAD_SANITIZE) -MMD -MP -c -o $@ $<
