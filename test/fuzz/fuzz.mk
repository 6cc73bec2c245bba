# Each test/fuzz/NAME.c is a libFuzzer target, linked with fjoin and SQLite. It starts from the
# folders in FUZZ_SEEDS_NAME and test/fuzz/NAME/, with the words in test/fuzz/NAME.dict.

.PHONY: fuzz fuzz-short run-fuzzers

FUZZ_SECONDS ?= 60
FUZZ_SHORT_RUNS ?= 20000
FUZZERS ?= $(filter-out $(if $(FST_FLAGS),,fst),$(basename $(notdir $(wildcard test/fuzz/*.c))))

FUZZ_SEEDS_fst := test/data/fst/special test/data/fst/samples
FUZZ_OPTIONS_fst := -max_len=40000

$(BUILD)/fuzz-%: $(BUILD)/test/fuzz/%.o $(OBJECTS)
	@echo "  LD $@"
	@$(CC) $(FLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ -lsqlite3 $(LIBS)
.PRECIOUS: $(BUILD)/fuzz-% $(BUILD)/%.o

## fuzz: runs each fuzz target for FUZZ_SECONDS
## fuzz-short: runs each from a fixed seed, FUZZ_SHORT_RUNS times
fuzz: FUZZ_LIMIT = -max_total_time=$(FUZZ_SECONDS)
fuzz-short: FUZZ_LIMIT = -seed=1 -runs=$(FUZZ_SHORT_RUNS) -max_total_time=$(FUZZ_SECONDS)
fuzz fuzz-short:
	$(call ensure,$(BUILD_PACKAGES) clang libclang-rt-dev)
	@$(SUBMAKE) run-fuzzers VARIANT=fuzz CC=clang FUZZ_LIMIT='$(FUZZ_LIMIT)'

run-fuzzers: $(FUZZERS:%=run-fuzzer-%)

run-fuzzer-%: $(BUILD)/fuzz-%
	@mkdir -p $(BUILD)/corpus/$*
	@$< $(FUZZ_LIMIT) -timeout=25 -artifact_prefix=$(BUILD)/$*- $(FUZZ_OPTIONS_$*) \
	  $(addprefix -dict=,$(wildcard test/fuzz/$*.dict)) \
	  $(BUILD)/corpus/$* $(wildcard test/fuzz/$*/) $(FUZZ_SEEDS_$*) 2> $(BUILD)/$*.log \
	  || { tail -n 80 $(BUILD)/$*.log; exit 1; }
	@echo "fuzz $*: $$(tail -n 1 $(BUILD)/$*.log)"
