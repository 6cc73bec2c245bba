# Tests and linters for the Python and Node packages. The tools come from conda-forge and npm, and
# are kept under build/.

.PHONY: test-packages lint-python lint-node format-wrappers

TEST_PACKAGES += pkgconf
LINT_FLAGS += -Iext
LINT_TARGETS += lint-python lint-node

FROM_CONDA_FORGE := -q -y --override-channels -c conda-forge
PYTHON_LINTERS ?= build/python-linters
PYTHON_HOSTS ?= build/python-hosts
NODE_TOOLS := build/node-tools
NODE_BIN := $(NODE_TOOLS)/node_modules/.bin
BETTER_SQLITE := $(NODE_TOOLS)/node_modules/better-sqlite3

$(PYTHON_LINTERS)/bin/mypy:
	micromamba create $(FROM_CONDA_FORGE) -p $(abspath $(PYTHON_LINTERS)) ruff mypy pluggy

$(PYTHON_HOSTS)/bin/datasette:
	micromamba create $(FROM_CONDA_FORGE) -p $(abspath $(PYTHON_HOSTS)) \
	  python pip pandas sqlite-utils datasette

# The copy of the manifest records that the installation is complete.
$(NODE_TOOLS)/package.json: test/packages/package.json
	@mkdir -p $(@D) && cp $< $@
	cd $(@D) && npm install --loglevel=error --ignore-scripts --no-package-lock

# From source and with this Node's own headers, so that nothing is fetched but npm's packages.
$(BETTER_SQLITE)/build/Release/better_sqlite3.node: | $(NODE_TOOLS)/package.json
	$(call ensure,g++ python3)
	cd $(BETTER_SQLITE) && MAKEFLAGS= JOBS=$(JOBS) CFLAGS=-O0 CXXFLAGS=-O0 \
	  npm_config_nodedir="$$(node -p 'path.resolve(process.execPath, "../..")')" \
	  npm run build-release > build.log 2>&1 || { tail -n 40 build.log; exit 1; }

## test-packages: builds the Python and Node packages, installs them elsewhere and runs them
test-packages: $(PYTHON_HOSTS)/bin/datasette $(BETTER_SQLITE)/build/Release/better_sqlite3.node
	$(call ensure,git)
	@HOSTS_PYTHON=$(abspath $(PYTHON_HOSTS))/bin/python \
	  NODE_MODULES=$(abspath $(NODE_TOOLS))/node_modules \
	  $(MAKE) test TESTS='test/packages/python.tcl test/packages/node.tcl'

PYTHON_FILES := $(filter-out build/%,$(wildcard */*/*.py */*/*/*.py))
RUFF = $(PYTHON_LINTERS)/bin/ruff $(1) --quiet --no-cache --config test/packages/ruff.toml \
  $(PYTHON_FILES)
PRETTIER = $(NODE_BIN)/prettier --log-level=warn --print-width=100 ext/node/*.js ext/node/*.ts \
  package.json test/*/*.mjs test/packages/*.json

lint-python: $(PYTHON_LINTERS)/bin/mypy
	@$(call RUFF,format --check)
	@$(call RUFF,check)
	@$(PYTHON_LINTERS)/bin/mypy --config-file test/packages/mypy.ini --no-error-summary \
	  $(PYTHON_FILES)

# ESLint looks for what its settings import beside them, so they go where the tools are.
lint-node: $(NODE_TOOLS)/package.json
	@$(PRETTIER) --check
	@cp test/packages/eslint.config.mjs $(NODE_TOOLS)
	@$(NODE_BIN)/eslint --config $(NODE_TOOLS)/eslint.config.mjs ext/node/*.js test/hosts/*.mjs
	@$(NODE_BIN)/tsc --noEmit --strict --allowJs --checkJs --module nodenext --types node \
	  --typeRoots $(NODE_TOOLS)/node_modules/@types ext/node/index.js

## format-wrappers: mends the layout of the Python and JavaScript
format-wrappers: $(PYTHON_LINTERS)/bin/mypy $(NODE_TOOLS)/package.json
	@$(call RUFF,check --fix-only)
	@$(call RUFF,format)
	@$(PRETTIER) --write
