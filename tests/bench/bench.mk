# The measurements of docs/performance.md, docs/kernels.md and docs/slurm.md.

.PHONY: bench bench-cluster bench-kernels

bench: deps all
	PYTHONPATH=tests $(PYTHON) -m bench.main $(PARTS)

bench-cluster: build/bench/cluster
	@$<

bench-kernels: build/bench/kernel_storage
	@$<

build/bench/%: build/obj/tests/bench/%.o $(filter-out %/main.o,$(SOURCES:%.c=build/obj/%.o)) build/resources.o
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)
