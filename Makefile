# `make help` lists the targets. It prints the lines that start with "## ", here and in the files
# included at the end. Those files may add to the lists that are marked "open".

FST ?= 1
VARIANT ?= release
CFLAGS ?= -O3 -g
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory
SUBMAKE = $(MAKE) $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))

# Sources and flags

WRAPPERS := ext/python/% ext/node/%
FST_FILES := src/fst/% ext/fst/%
ifeq ($(FST),0)
  LEFT_OUT := $(WRAPPERS) $(FST_FILES)
  BUILD := build/$(VARIANT)-nofst
else
  LEFT_OUT := $(WRAPPERS)
  BUILD := build/$(VARIANT)
  FST_FLAGS := -DFJOIN_FST
  FST_LIBS := -llz4 -lzstd -lxxhash
  FST_PACKAGES := liblz4-dev libzstd-dev libxxhash-dev
endif

SOURCES := $(filter-out $(LEFT_OUT),$(sort $(wildcard src/*/*.c ext/*.c ext/*/*.c ext/*/*/*.c)))
HEADERS := $(filter-out $(LEFT_OUT),$(sort $(wildcard src/*/*.h ext/*.h ext/*/*.h ext/*/*/*.h)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY := $(BUILD)/fjoin.so

LANGUAGE := -std=c11 -D_GNU_SOURCE -I. $(FST_FLAGS)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
  -Wundef -Wwrite-strings -Wpointer-arith
# A fused multiply-add would round differently from SQLite's own arithmetic.
CODE := -ffp-contract=off -fPIC -fvisibility=hidden -pthread

SANITIZE := -O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
  -fno-omit-frame-pointer
FLAGS_asan := $(SANITIZE)
FLAGS_tsan := -O1 -fsanitize=thread
FLAGS_coverage := -O0 --coverage -fprofile-update=atomic
FLAGS_fuzz := $(SANITIZE) -fsanitize=fuzzer-no-link

# Users get no assertions, and coverage would count each as a branch that is never taken. Every
# other variant has them, also where it compiles the amalgamation, which asks for FJOIN_DEBUG.
ASSERTIONS := $(if $(filter release coverage,$(VARIANT)),-DNDEBUG,-DFJOIN_DEBUG)

FLAGS = $(LANGUAGE) $(WARNINGS) $(CODE) $(ASSERTIONS) $(CPPFLAGS) $(CFLAGS) \
  $(FLAGS_$(VARIANT))
LIBS := $(FST_LIBS) -lm
# SQLite unloads a library whose entry point fails, yet still calls what it had registered.
ifeq ($(shell uname),Linux)
  STAY_LOADED := -Wl,-z,nodelete
endif

# The library

.PHONY: all fjoin.so demo clean help
.DELETE_ON_ERROR:

## all: builds fjoin.so; FST=0 leaves out the fst reader and its three libraries
all: fjoin.so

# Always compared, because the last build may have been of another variant.
fjoin.so: $(LIBRARY)
	@cmp -s $< $@ || { rm -f $@ && cp $< $@; }

$(LIBRARY): $(OBJECTS)
	@echo "  LD $@"
	@$(CC) $(FLAGS) $(LDFLAGS) -shared $(STAY_LOADED) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)

## clean: removes all that was built or fetched
clean:
	rm -rf build fjoin.so

# Set-up

BUILD_PACKAGES := gcc libc6-dev libsqlite3-dev $(FST_PACKAGES)
# Open.
DEMO_PACKAGES := $(BUILD_PACKAGES) sqlite3 libsqlite3-mod-spatialite
TEST_PACKAGES := $(DEMO_PACKAGES) python3 tcl-dev libsqlite3-tcl tcllib
LINT_PACKAGES := $(BUILD_PACKAGES) tcl-dev clang clang-format clang-tidy shellcheck
# Open: what the suite needs built, and further linters.
TEST_NEEDS :=
LINT_TARGETS :=

# A line of a recipe: $(call ensure,PACKAGES) installs those that are missing.
ensure = @sh test/lib/ensure-packages.sh $(1)

## demo: runs the examples in sql/
demo:
	$(call ensure,$(DEMO_PACKAGES))
	@$(SUBMAKE) -s fjoin.so
	@set -e; for example in sql/*.sql; do \
	  printf '\n==== %s\n\n' "$$example"; \
	  sqlite3 -bail -box -nullvalue NULL -cmd '.load ./fjoin' -cmd '.echo on' < "$$example"; \
	done

## help: prints this list
help:
	@awk -F ': ' 'FNR == 1 && NR > 1 && listed { print ""; listed = 0 } sub(/^## /, "") { \
	  printf "  %-20s %s\n", $$1, substr($$0, length($$1) + 3); listed = 1 }' \
	  $(filter-out %.d,$(MAKEFILE_LIST))

include ext/packaging/package.mk
include test/unit/unit.mk
include test/unit/machine/machine.mk
# The suite follows the files that add to TEST_NEEDS.
include test/suite.mk
include test/fuzz/fuzz.mk
include test/hosts/hosts.mk
include test/hosts/cross/cross.mk
include test/packages/packages.mk
include test/bench/bench.mk
include test/bench/fst.mk
# The linters follow the files that add to LINT_TARGETS.
include test/lint.mk
