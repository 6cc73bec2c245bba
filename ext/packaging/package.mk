# What users get: the amalgamation, the libraries and the sqlite-fjoin packages.

.PHONY: amalgamation static install uninstall version bundled wheel npm-package npm-contents

VERSION := $(shell sed -n 's/^.define FJOIN_VERSION "\(.*\)"/\1/p' ext/fjoin.h)

## version: prints fjoin's version
version:
	@echo $(VERSION)

# The amalgamation has the fst reader whatever FST says, since a macro turns it on.

AMALGAMATED := $(filter-out $(WRAPPERS),$(sort $(wildcard src/*/*.[ch] ext/*.[ch] \
  ext/*/*.[ch] ext/*/*/*.[ch])))

## amalgamation: writes build/fjoin.c and build/fjoin.h
amalgamation: build/fjoin.c build/fjoin.h

build/fjoin.c: ext/packaging/amalgamate.awk $(AMALGAMATED)
	@mkdir -p $(@D)
	@echo "  AWK $@"
	@awk -v version=$(VERSION) -f $< $(filter %.c,$^) > $@

build/fjoin.h: ext/fjoin.h
	@mkdir -p $(@D)
	@cp $< $@

STATIC_LIBRARY ?= $(BUILD)/libfjoin.a

## static: builds libfjoin.a, to link into a program
static: $(STATIC_LIBRARY)

$(STATIC_LIBRARY): build/fjoin.c
	@mkdir -p $(@D)
	@echo "  AR $@"
	@$(CC) $(FLAGS) -DSQLITE_CORE -c -o $(@:.a=.o) $<
	@$(AR) rcs $@ $(@:.a=.o)

# Installing

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
LDCONFIG ?= /sbin/ldconfig
PKG_CONFIG_FILE = $(DESTDIR)$(LIBDIR)/pkgconfig/fjoin.pc

# `.load fjoin` asks the loader for fjoin.so, and the loader knows /usr/local/lib only through
# ldconfig's cache. ldconfig skips files whose names do not start with "lib", but it lists the rest
# under their sonames, so the library has such a name and the soname fjoin.so.
LOADABLE := libfjoin-loadable.so
ifeq ($(shell uname),Linux)
  SONAME := -Wl,-soname,fjoin.so
  HIDE_ARCHIVES := -Wl,--exclude-libs,ALL
  REFRESH_CACHE := $(if $(DESTDIR),,$(if $(filter 0,$(shell id -u)),$(LDCONFIG)))
endif

LINK_LOADABLE = $(CC) $(FLAGS) $(LDFLAGS) -shared $(STAY_LOADED) -o $@ $^

$(BUILD)/$(LOADABLE): $(OBJECTS)
	@echo "  LD $@"
	@$(LINK_LOADABLE) $(SONAME) $(LIBS)

## install: puts both libraries, the header and fjoin.pc under DESTDIR and PREFIX
install: $(BUILD)/$(LOADABLE) $(STATIC_LIBRARY)
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig' '$(DESTDIR)$(INCLUDEDIR)'
	install -m 644 $^ '$(DESTDIR)$(LIBDIR)'
	ln -sf $(LOADABLE) '$(DESTDIR)$(LIBDIR)/fjoin.so'
	install -m 644 ext/fjoin.h '$(DESTDIR)$(INCLUDEDIR)'
	@sed -e 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
	  -e 's|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBS)|' \
	  ext/packaging/fjoin.pc.in > '$(PKG_CONFIG_FILE)'
	@chmod 644 '$(PKG_CONFIG_FILE)'
	$(REFRESH_CACHE)
	@[ -n '$(DESTDIR)' ] || $(LDCONFIG) -p 2> /dev/null | grep -qF '=> $(LIBDIR)/fjoin.so' || \
	  echo 'The loader may not search $(LIBDIR). If `.load fjoin` fails, add it to LD_LIBRARY_PATH.'

## uninstall: removes them
uninstall:
	rm -f '$(DESTDIR)$(INCLUDEDIR)/fjoin.h' \
	  $(patsubst %,'$(DESTDIR)$(LIBDIR)/%',$(LOADABLE) fjoin.so libfjoin.a pkgconfig/fjoin.pc)
	$(REFRESH_CACHE)

# The Python and Node packages, whose library needs nothing but the C library

BUNDLED := $(BUILD)/bundled/fjoin.so
FST_ARCHIVES ?= $(foreach name,$(FST_LIBS:-l%=lib%.a),$(shell $(CC) -print-file-name=$(name)))
PACKAGES := build/packages
PYTHON ?= python3

$(BUNDLED): $(OBJECTS)
	@mkdir -p $(@D)
	@echo "  LD $@"
	@$(LINK_LOADABLE) -s $(HIDE_ARCHIVES) $(FST_ARCHIVES) -lm

# Builds that library and copies it into the folder INTO.
bundled:
	@$(SUBMAKE) $(BUNDLED)
	@cp $(BUNDLED) '$(INTO)'

## wheel: builds the Python package in build/packages
wheel:
	$(PYTHON) -m pip wheel --quiet --no-index --wheel-dir $(PACKAGES) ext/python

# package.json is in the root because npm looks nowhere else in a git repository. Its `prepare`
# script calls this, in npm's own clone, to add the library and the version.
NPM_ROOT := .
npm-contents:
	@$(MAKE) bundled INTO=$(NPM_ROOT)/ext/node
	@cd $(NPM_ROOT) && npm pkg set version=$(VERSION) \
	  "os[0]=$$(node -p process.platform)" "cpu[0]=$$(node -p process.arch)"

## npm-package: builds the Node package in build/packages
npm-package:
	@rm -rf $(PACKAGES)/npm && mkdir -p $(PACKAGES)/npm/ext
	@cp package.json $(wildcard README.md) $(PACKAGES)/npm && cp -R ext/node $(PACKAGES)/npm/ext
	@$(MAKE) npm-contents NPM_ROOT=$(PACKAGES)/npm
	cd $(PACKAGES)/npm && npm pkg delete scripts && npm pack --silent --pack-destination ..
