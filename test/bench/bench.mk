# The benchmark. Its report, every command that it ran and its databases are left in build/bench.

.PHONY: bench bench-all bench-peers bench-chart

# Regular expressions: for rows, named as section/row, and for the columns to measure.
ROWS ?= ^(queries|aggregates|sorts|flights|tpch|workloads|times|memory|small|awkward)/
ONLY ?= .
# LIST=1 names the rows and runs nothing.
LIST ?= 0
SCALE ?= 1
RUNS ?= 3
# The seconds after which a statement is cut off.
LIMIT ?= 60
# How many of the targets to list, furthest first.
WORST ?= 40
# EXHAUSTIVE=1 runs every call through every host at ten million rows too, which takes two hours.
EXHAUSTIVE ?= 0
# A command to put before each timed program, such as 'perf record -g'.
WRAP ?=
PEERS ?= build/peers
# The tables of the R package nycflights13 as a SQLite database, which may be gzipped. Without it
# the section `flights` is skipped.
FLIGHTS ?=
# A Python whose sqlite3 module can load extensions.
HOST_PYTHON ?= /usr/bin/python3

BENCH := build/bench
BENCH_SETTINGS := ROWS ONLY LIST SCALE RUNS LIMIT WORST EXHAUSTIVE WRAP PEERS HOST_PYTHON FST \
  FLIGHTS
BENCH_PROGRAMS := $(BUILD)/bench-timer $(BUILD)/bench-engine
# The programs and the shell use the SQLite in SQLITE_PREFIX, if that is set.
BENCH_SQLITE := $(if $(SQLITE_PREFIX),LD_LIBRARY_PATH=$(abspath $(SQLITE_PREFIX))/lib \
  PATH=$(abspath $(SQLITE_PREFIX))/bin:"$$PATH")

$(BUILD)/bench-timer: $(patsubst %,$(BUILD)/test/bench/%.o,timer floor random)
# The loop that adds up the pairs takes a fifth longer if it happens to cross a cache line.
$(BUILD)/test/bench/engine.o: CFLAGS += -falign-loops=64
$(BUILD)/bench-engine: $(BUILD)/test/bench/engine.o $(OBJECTS)
$(BENCH_PROGRAMS):
	@echo "  LD $@"
	@$(CC) $(FLAGS) $(LDFLAGS) -o $@ $^ -lsqlite3 $(LIBS)

## bench: times whole queries, the main workloads, small calls and memory, in about 13 minutes
## bench-all: runs every section of the benchmark
bench-all: ROWS = .
bench bench-all:
	$(call ensure,$(TEST_PACKAGES) python3)
	@$(SUBMAKE) -s $(LIBRARY) $(BENCH_PROGRAMS) $(if $(FST_LIBS),$(BUILD)/bench-fst-write)
	@$(BENCH_SQLITE) tclsh test/bench/main.tcl OUT=$(BENCH) BUILD=$(BUILD) \
	  $(foreach name,$(BENCH_SETTINGS),'$(name)=$(value $(name))')

## bench-peers: installs DuckDB, Polars, SciPy and data.table in PEERS, for the benchmark
bench-peers:
	micromamba $(if $(wildcard $(PEERS)/conda-meta),install,create) $(FROM_CONDA_FORGE) \
	  -p $(abspath $(PEERS)) python-duckdb polars pyarrow adbc-driver-sqlite importlib_resources \
	  scipy r-data.table r-fst r-rsqlite

## bench-chart: redraws docs/speed.svg from the last run's workloads
bench-chart:
	tclsh test/bench/chart.tcl $(BENCH)/results.tcl docs/speed.svg
