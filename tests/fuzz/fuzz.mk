# libFuzzer targets, one for each fuzz_NAME.c, with the seeds in seeds/NAME/ and the words in NAME.dict.
# Only the parsers are compiled again, by clang; the rest comes from the ordinary objects.

FUZZ_CC ?= $(firstword $(wildcard /usr/bin/clang-14 /usr/bin/clang-17) clang)
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_SOURCES := $(wildcard matrix/yaml/*.c matrix/recipe/*.c matrix/triage/*.c) matrix/model/suggest_name.c \
	matrix/model/axis_range.c daemon/http/range.c \
	$(addprefix runners/report/,junit.c xml_report.c lenient_json.c) $(wildcard runners/report/benchmark_*.c) \
	$(wildcard runners/device_code/*.c) $(addprefix matrix/model/,device_code.c kernel.c kernel_name.c) \
	$(addprefix matrix/model/,kernel_figures.c linked_kernels.c) runners/shim/unmarked_spills.c \
	$(addprefix daemon/forge/,webhook.c webhook_payload.c) matrix/model/forge_event.c
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZERS := $(FUZZ_NAMES:%=build/fuzz/fuzz_%)
FUZZ_SECONDS ?= 600
FUZZ_RUNS := 4000
fuzz_seeds = $(if $(filter triage,$1),tests/logs,tests/fuzz/seeds/$1)
# $(call fuzz,NAME,CORPUS): an input that fails is left in build/fuzz/.
fuzz = mkdir -p $2 && G_SLICE=always-malloc G_DEBUG=fatal-criticals build/fuzz/fuzz_$1 $2 $(call fuzz_seeds,$1) \
	-dict=tests/fuzz/$1.dict -max_len=4096 -timeout=60 -artifact_prefix=build/fuzz/$1-

.PHONY: test-fuzz fuzz

test-fuzz: $(FUZZ_NAMES:%=test-fuzz-%)

test-fuzz-%: build/fuzz/fuzz_%
	@rm -rf build/fuzz/short/$*
	@$(call fuzz,$*,build/fuzz/short/$*) -seed=1 -runs=$(FUZZ_RUNS) 2>build/fuzz/$*.log || { tail -n 80 build/fuzz/$*.log; exit 1; }
	@echo "  fuzz $*: $$(tail -n 1 build/fuzz/$*.log)"

fuzz: $(FUZZ_NAMES:%=fuzz-%)

fuzz-%: build/fuzz/fuzz_%
	$(call fuzz,$*,build/fuzz/corpus/$*) -max_total_time=$(FUZZ_SECONDS)

build/fuzz/%.o: %.c
	@echo "  cc $< (for fuzzing)"
	@mkdir -p $(@D)
	@$(FUZZ_CC) $(LANGUAGE) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

build/fuzz/libheddle.a: $(FUZZ_SOURCES:%.c=build/fuzz/%.o) \
		$(patsubst %.c,build/obj/%.o,$(filter-out daemon/main.c $(FUZZ_SOURCES),$(SOURCES)))
	@rm -f $@
	@$(AR) qcsT $@ $^

$(FUZZERS): build/fuzz/%: build/fuzz/tests/fuzz/%.o build/fuzz/libheddle.a build/resources.o
	@$(FUZZ_CC) $(FUZZ_FLAGS) -o $@ $^ $(LDLIBS)
