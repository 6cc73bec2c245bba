# The benchmark of fst files. It takes SCALE, RUNS, ONLY and WRAP as `make bench` does.

.PHONY: bench-fst

# The peer is optional. It needs the packages fst and data.table.
RSCRIPT ?= $(or $(wildcard $(PEERS)/bin/Rscript),Rscript)

$(BUILD)/bench-fst-write: $(BUILD)/test/bench/fst_write.o
	@echo "  LD $@"
	@$(CC) $(FLAGS) $(LDFLAGS) -o $@ $^ -lsqlite3 $(LIBS)

## bench-fst: times fst tables against SQLite's own, and a join of two files against R
bench-fst: ROWS = .
bench-fst:
	$(call ensure,$(TEST_PACKAGES))
	@$(SUBMAKE) -s $(LIBRARY) $(BUILD)/bench-timer $(BUILD)/bench-fst-write
	@$(BENCH_SQLITE) tclsh test/bench/fst.tcl OUT=$(BENCH) BUILD=$(BUILD) 'RSCRIPT=$(RSCRIPT)' \
	  $(foreach name,$(BENCH_SETTINGS),'$(name)=$(value $(name))')
