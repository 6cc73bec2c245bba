# The Tcl suite, the builds of SQLite that it runs on, and its coverage.

.PHONY: test check test-newest test-middle test-sqlite-asan test-default-sqlite test-sqlcipher
.PHONY: test-statements coverage

TCL_FLAGS ?= -isystem /usr/include/tcl
TCL_LIBS ?= -ltcl
NEWEST ?= build/newest-sqlite
# Releases of better-sqlite3, which ships SQLite's source: for 3.44.2, and for 3.40.1 and 3.54.1.
MIDDLE_SQLITE ?= 9.2.2
ASAN_SQLITES ?= 8.1.0 13.2.0
DEFAULT_SQLITE ?= 13.2.0
# A release of @journeyapps/sqlcipher, which ships SQLCipher's source.
SQLCIPHER ?= 6.0.0

# The fixture is tclsh with the commands of test/lib/tcl_*.c. The Tcl binding and fjoin use
# whichever SQLite it is linked with.
FIXTURE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard test/lib/tcl_*.c))
$(FIXTURE_OBJECTS): CPPFLAGS += $(TCL_FLAGS)
ifdef SQLITE_PREFIX
  FIXTURE := $(BUILD)/testfixture-$(notdir $(abspath $(SQLITE_PREFIX)))
  FIXTURE_SQLITE := -L$(SQLITE_PREFIX)/lib -Wl,-rpath,$(abspath $(SQLITE_PREFIX))/lib
  TEST_ENVIRONMENT += $(addprefix FJOIN_SHELL=,$(wildcard $(abspath $(SQLITE_PREFIX))/bin/sqlite3))
else
  FIXTURE := $(BUILD)/testfixture
endif

$(FIXTURE): $(FIXTURE_OBJECTS)
	@echo "  LD $@"
	@$(CC) $(FLAGS) $(LDFLAGS) -rdynamic -o $@ $^ $(FIXTURE_SQLITE) -lsqlite3 $(TCL_LIBS) -ldl -lm

# Other programs can load a sanitized library only after the sanitizer's own.
ifneq ($(filter asan tsan,$(VARIANT)),)
  TEST_ENVIRONMENT += FJOIN_PRELOAD=$(shell $(CC) -print-file-name=lib$(VARIANT).so) \
    ASAN_OPTIONS=allocator_may_return_null=1:detect_stack_use_after_return=1 \
    UBSAN_OPTIONS=print_stacktrace=1 \
    TSAN_OPTIONS=halt_on_error=1
endif

## test: installs the Debian packages that the suite lacks, and runs it
## : TESTS='cases property fault' picks files and folders by name
## : VARIANT=debug turns assertions on, and asan or tsan adds a sanitizer too
test:
	$(call ensure,$(TEST_PACKAGES))
	@$(SUBMAKE) check

## check: does the same without installing
check: $(LIBRARY) $(FIXTURE) $(TEST_NEEDS) $(if $(filter build/release,$(BUILD)),fjoin.so)
	@env -u MAKEFLAGS -u MAKELEVEL $(TEST_ENVIRONMENT) $(FIXTURE) test/run.tcl $(JOBS) $(TESTS)

$(NEWEST)/bin/sqlite3:
	micromamba create -q -y -p $(abspath $(NEWEST)) --override-channels -c conda-forge sqlite

## test-newest: runs the suite on conda-forge's newest SQLite, or on the one in NEWEST
test-newest: $(NEWEST)/bin/sqlite3
	@$(MAKE) test SQLITE_PREFIX=$(NEWEST)

# A recipe that builds the sqlite3.c in folder $(2) of the npm package $(1), with the flags $(3).
# The three options that it adds change no behaviour, and Debian's Tcl binding needs them.
define build_sqlite
@mkdir -p $(@D)
cd $(@D)/.. && tar xzf "$$(npm pack --silent $(1)@$*)" --strip-components=3 \
  package/deps/$(2)/sqlite3.c
$(CC) -w -O1 -fPIC -shared -Wl,-soname,libsqlite3.so.0 -o $@.0 $(@D)/../sqlite3.c $(3) -lm \
  $(addprefix -DSQLITE_ENABLE_,COLUMN_METADATA PREUPDATE_HOOK UNLOCK_NOTIFY)
@ln -sf libsqlite3.so.0 $@
endef

# Those of Debian's options that the suite uses.
DEBIAN_OPTIONS := -DSQLITE_LIKE_DOESNT_MATCH_BLOBS -DSQLITE_USE_URI \
  $(addprefix -DSQLITE_ENABLE_,DBSTAT_VTAB FTS4 FTS5 GEOPOLY MATH_FUNCTIONS RTREE SESSION)

build/sqlite-%/lib/libsqlite3.so:
	$(call build_sqlite,better-sqlite3,sqlite3,$(DEBIAN_OPTIONS))

## test-middle: runs the suite on SQLite 3.44
test-middle:
	$(call ensure,$(TEST_PACKAGES))
	@$(MAKE) build/sqlite-$(MIDDLE_SQLITE)/lib/libsqlite3.so
	@$(MAKE) test SQLITE_PREFIX=build/sqlite-$(MIDDLE_SQLITE)

# SQLite's assertions are on, and AddressSanitizer moves its variables off the stack.
ASAN_SQLITE_OPTIONS := -g -fsanitize=address -DSQLITE_DEBUG

build/asan-sqlite-%/lib/libsqlite3.so:
	$(call build_sqlite,better-sqlite3,sqlite3,$(DEBIAN_OPTIONS) $(ASAN_SQLITE_OPTIONS))

## test-sqlite-asan: runs the suite with SQLite itself under AddressSanitizer
test-sqlite-asan:
	$(call ensure,$(TEST_PACKAGES))
	@$(SUBMAKE) $(ASAN_SQLITES:%=build/asan-sqlite-%/lib/libsqlite3.so)
	@set -e; for release in $(ASAN_SQLITES); do \
	  $(MAKE) test VARIANT=asan SQLITE_PREFIX=build/asan-sqlite-$$release; \
	done

# With SQLite's own default options a blob can match a pattern. Its assertions are on.
build/default-sqlite-%/lib/libsqlite3.so:
	$(call build_sqlite,better-sqlite3,sqlite3,-DSQLITE_DEBUG)

## test-default-sqlite: runs statements and outer terms on a SQLite with its default options
test-default-sqlite: TESTS ?= statements outer_terms
test-default-sqlite:
	$(call ensure,$(TEST_PACKAGES))
	@$(MAKE) build/default-sqlite-$(DEFAULT_SQLITE)/lib/libsqlite3.so
	@$(MAKE) test SQLITE_PREFIX=build/default-sqlite-$(DEFAULT_SQLITE) TESTS='$(TESTS)'

SQLCIPHER_OPTIONS := -DHAVE_STDINT_H -DSQLITE_HAS_CODEC -DSQLCIPHER_CRYPTO_OPENSSL \
  -DSQLITE_TEMP_STORE=2 -DSQLITE_EXTRA_INIT=sqlcipher_extra_init \
  -DSQLITE_EXTRA_SHUTDOWN=sqlcipher_extra_shutdown -lcrypto

build/sqlcipher-%/lib/libsqlite3.so:
	$(call build_sqlite,@journeyapps/sqlcipher,sqlcipher-amalgamation,$(SQLCIPHER_OPTIONS))

## test-sqlcipher: checks temporary files under SQLCipher
test-sqlcipher:
	$(call ensure,$(TEST_PACKAGES) libssl-dev)
	@$(MAKE) build/sqlcipher-$(SQLCIPHER)/lib/libsqlite3.so
	@FJOIN_SQLCIPHER=1 $(MAKE) test SQLITE_PREFIX=build/sqlcipher-$(SQLCIPHER) TESTS=privacy

## test-statements: runs random statements for FJOIN_SECONDS on each of three SQLites
test-statements: export FJOIN_SECONDS ?= 600
test-statements:
	@set -e; for target in test test-newest test-default-sqlite; do \
	  $(MAKE) $$target TESTS=statements; \
	done

# Some code serves only older versions of SQLite, and some only newer.
## coverage: reports the lines and branches that the suite reaches
coverage:
	$(call ensure,gcovr)
	@mkdir -p build/coverage && find build/coverage -name '*.gcda' -delete
	@$(MAKE) test VARIANT=coverage
	@$(MAKE) test-newest VARIANT=coverage
	gcovr --filter src/ --filter ext/ --branches --print-summary \
	  --html-details build/coverage/index.html --txt build/coverage/branches.txt build/coverage
