TARGET := $(or $(CARGO_TARGET_DIR),target)
HEDDLE := $(TARGET)/release/heddle
WITH_PEERS = peers=$$(benchmarks/peers.sh) && PATH="$$peers:$$PATH"
SCRIPTS := '**/*.{js,mjs,cjs,ts,mts,cts}'

.PHONY: build v8 run test soak lint format bench bench-programs bench-http conformance conformance-peers load-test check-manifests dist

build: v8
	cargo build --release --workspace --locked

v8:
	@tools/provide-v8

node_modules tests/packages/node_modules benchmarks/programs/node_modules: %node_modules: %package-lock.json
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

run: build
	$(HEDDLE) run examples/primes.mjs

# ARGS goes to the runner, here and below: make test ARGS=tests/loop
test: build node_modules
	cargo test --release --workspace --locked
	node tools/run-tests.mjs --heddle $(HEDDLE) $(ARGS)
	$(if $(ARGS),,HEDDLE_V8_SERIALIZER=1 node tools/run-tests.mjs --heddle $(HEDDLE) tests/clone/)

SOAK_SECONDS ?= 1200
soak: build
	SOAK_SECONDS=$(SOAK_SECONDS) $(HEDDLE) tests/termination/chaos.test.mjs

# In the release profile, clippy reuses the build scripts and macros that `make build` compiled.
lint: v8 node_modules
	cargo fmt --all --check
	node_modules/.bin/oxfmt --check $(SCRIPTS)
	node_modules/.bin/oxlint --deny-warnings
	node tools/check-layers.mjs
	node_modules/.bin/tsc -p js
	cargo clippy --release --workspace --all-targets --locked -- -D warnings

format: node_modules
	cargo fmt --all
	node_modules/.bin/oxfmt $(SCRIPTS)

bench: build node_modules tests/packages/node_modules $(if $(ARGS),,bench-programs)
	$(WITH_PEERS) benchmarks/compare.py --heddle $(HEDDLE) --chart $(TARGET)/leads.svg $(ARGS)

bench-programs: build benchmarks/programs/node_modules
	$(WITH_PEERS) benchmarks/programs.py --heddle $(HEDDLE) $(ARGS)

bench-http: build
	$(WITH_PEERS) benchmarks/http_compare.py $(or $(ARGS),serve) --heddle $(HEDDLE)

conformance: build
	tools/conformance/fetch-suites
	node tools/conformance/run.mjs --heddle $(HEDDLE) $(ARGS)

conformance-peers: conformance
	for peer in node deno bun; do $(WITH_PEERS) node tools/conformance/run.mjs --runtime $$peer $(ARGS) || exit; done
	node tools/conformance/run.mjs --compare $(ARGS)

load-test:
	docker/load-test $(ARGS)

check-manifests:
	cargo test --locked --manifest-path docker/check-manifests/Cargo.toml --target-dir $(TARGET)/check-manifests

dist: build
	name=$$($(HEDDLE) --version | tr ' ' -)-linux-$$(uname -m) && mkdir -p $(TARGET)/dist && \
	ln -sf heddle $(dir $(HEDDLE))k6 && \
	tar -czvf $(TARGET)/dist/$$name.tar.gz --owner=0 --group=0 --transform "s|^|$$name/|S" \
		LICENSE README.md docs examples -C $(dir $(HEDDLE)) heddle k6
