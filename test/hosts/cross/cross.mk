# Builds for other platforms, which are left in build/cross. The fst reader is only compiled, since
# its libraries are not installed for these platforms.

.PHONY: test-cross

PLATFORMS ?= windows aarch64
CROSS := build/cross
# SQLite's source, which better-sqlite3 ships.
CROSS_SQLITE = $(BETTER_SQLITE)/deps/sqlite3

CROSS_PACKAGES_windows := gcc-mingw-w64-x86-64-posix wine wine64
CROSS_CC_windows := x86_64-w64-mingw32-gcc-posix -static
CROSS_LIBRARY_windows := fjoin.dll
CROSS_RUN_windows := env WINEPREFIX=$(abspath $(CROSS))/wine WINEDEBUG=-all \
  WINEDLLOVERRIDES=mscoree,mshtml= wine

CROSS_PACKAGES_aarch64 := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
CROSS_CC_aarch64 := aarch64-linux-gnu-gcc
CROSS_LIBRARY_aarch64 := fjoin.so
CROSS_RUN_aarch64 := qemu-aarch64 -L /usr/aarch64-linux-gnu

CROSS_COMPILE = $(CROSS_CC_$*) -Wall -Wextra -Werror -pthread -isystem $(CROSS_SQLITE)

$(CROSS)/%/sqlite3.o: test/packages/package.json test/hosts/cross/cross.mk
	@mkdir -p $(@D)
	$(CROSS_COMPILE) -w -DSQLITE_ENABLE_FTS5 -DSQLITE_ENABLE_RTREE -DSQLITE_ENABLE_MATH_FUNCTIONS \
	  -c -o $@ $(CROSS_SQLITE)/sqlite3.c
.PRECIOUS: $(CROSS)/%/sqlite3.o

$(CROSS)/%/runner.exe: test/hosts/cross/runner.c $(CROSS)/%/sqlite3.o
	$(CROSS_COMPILE) -o $@ $^ -lm

$(CROSS)/%/fjoin.dll $(CROSS)/%/fjoin.so: build/fjoin.c
	@mkdir -p $(@D)
	$(CROSS_COMPILE) -fsyntax-only -DFJOIN_FST -idirafter /usr/include $<
	$(CROSS_COMPILE) -O2 -shared -fPIC -o $(@D)/$(CROSS_LIBRARY_$*) $< -lm

CROSS_BUILT = $(foreach name,$(PLATFORMS),$(addprefix $(CROSS)/$(name)/,runner.exe \
  $(CROSS_LIBRARY_$(name))))

## test-cross: runs the cases on Windows and aarch64 by emulation; PLATFORMS picks one
test-cross:
	$(call ensure,$(TEST_PACKAGES) $(foreach name,$(PLATFORMS),$(CROSS_PACKAGES_$(name))))
	@$(MAKE) -s $(NODE_TOOLS)/package.json
	@$(SUBMAKE) $(CROSS_BUILT)
	@EMULATORS='$(foreach name,$(PLATFORMS),$(name) {$(CROSS_RUN_$(name))})' \
	  $(SUBMAKE) check TESTS=test/hosts/cross/cases.tcl
