FUZZ_SEEDS_fst := test/data/fst/special test/data/fst/samples
FUZZ_OPTIONS_fst := -max_len=40000

ifeq ($(FST),0)
  FUZZERS ?= $(filter-out fst,$(basename $(notdir $(wildcard test/fuzz/*.c))))
endif
