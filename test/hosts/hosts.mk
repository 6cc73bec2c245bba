# The hosts that the suite does not install, and the linters for their languages.

.PHONY: test-hosts lint-hosts

HOSTS := build/hosts
GO_PACKAGES := golang-go golang-github-mattn-go-sqlite3-dev
GO := env GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$(abspath build/go-cache) go
LINT_PACKAGES += $(GO_PACKAGES) libperl-critic-perl perltidy r-cran-lintr
LINT_TARGETS += lint-hosts

$(HOSTS)/bin/Rscript:
	micromamba create -q -y -p $(abspath $(HOSTS)) --override-channels -c conda-forge \
	  r-rsqlite nodejs=22

## test-hosts: runs the function form in Perl, R, Node 22 and Go as well
test-hosts: $(HOSTS)/bin/Rscript
	$(call ensure,libdbd-sqlite3-perl $(GO_PACKAGES))
	@FJOIN_PERL=/usr/bin/perl FJOIN_RSCRIPT=$(abspath $(HOSTS))/bin/Rscript \
	  FJOIN_NODE='$(abspath $(HOSTS))/bin/node --no-warnings' \
	  FJOIN_GO='$(GO) run -tags libsqlite3' $(MAKE) test TESTS=headings

lint-hosts:
	@test -z "$$(gofmt -d test/hosts | tee /dev/stderr)"
	@$(GO) vet -tags libsqlite3 test/hosts/headings.go
	@perltidy -l=100 --assert-tidy -st -se test/hosts/headings.pl > /dev/null
	@perlcritic --quiet test/hosts/headings.pl
	@Rscript -e 'found <- lintr::lint("test/hosts/headings.R"); print(found)' \
	  -e 'quit(status = length(found) > 0)'
