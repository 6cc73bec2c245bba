# Layout, layers, static analysis and compiler warnings.

.PHONY: lint format lint-all lint-layers lint-layout lint-scripts

C_FILES := $(filter-out build/% $(LEFT_OUT),$(wildcard */*.[ch] */*/*.[ch] */*/*/*.[ch]))
SHELL_SCRIPTS := $(filter-out build/%,$(wildcard .ci/run */*.sh */*/*.sh))
ANALYSED := $(patsubst %.c,build/lint/%.tidy,$(filter %.c,$(C_FILES)))
COMPILED := $(SOURCES:%.c=build/lint/%.o)

## lint: checks the style, the warnings and the layers
lint:
	$(call ensure,$(LINT_PACKAGES))
	@$(SUBMAKE) --keep-going --output-sync lint-all

lint-all: lint-layers lint-layout lint-scripts $(COMPILED) $(ANALYSED) $(LINT_TARGETS)

## lint-layers: checks only that src/ and ext/ keep to their layers, without circles
lint-layers: $(COMPILED)
	@sh test/lib/layers.sh build/lint $(SOURCES)

lint-layout:
	@clang-format --dry-run --Werror $(C_FILES)

lint-scripts:
	shellcheck $(SHELL_SCRIPTS)

## format: mends the layout of the C
format:
	@clang-format -i $(C_FILES)

# gcc finds some mistakes only while it optimises. It compiles with assertions and clang without,
# since a variable that only an assertion reads is unused in a release.
build/lint/%.o: %.c $(HEADERS) Makefile test/lint.mk
	@mkdir -p $(@D)
	@clang $(LANGUAGE) $(WARNINGS) -Werror -DNDEBUG -fsyntax-only $<
	@gcc $(LANGUAGE) $(WARNINGS) -Werror -O2 -c -o $@ $<

build/lint/%.tidy: %.c $(filter %.h,$(C_FILES)) .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) $(TCL_FLAGS) $(LINT_FLAGS) -fno-caret-diagnostics
	@touch $@
