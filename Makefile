.PHONY: run test types build lint set-up-run set-up-test
.NOTPARALLEL:

TOOLS := $(CURDIR)/tests/.tools
test lint: export PATH := $(TOOLS)/node/bin:$(TOOLS)/venv/bin:$(PATH)

# Builds Lanyard and opens its window.
run: set-up-run build
	target/debug/lanyard-desktop

# Every check and every test.
test: lint
	cargo test --locked --workspace
	cargo build --locked
	cd ui && npm test
	cd tests && npm test

# The real Claude Code, Codex, Gemini CLI and opencode, on entries that Lanyard wrote.
.PHONY: interop
interop: set-up-run build
	scripts/set-up interop
	scripts/interop

# The .deb and the CLI's archive, in target/package.
.PHONY: package
package: set-up-run ui/dist
	scripts/package

# Type-checks for Windows and macOS.
.PHONY: check-platforms
check-platforms: set-up-run ui/dist
	scripts/check-platforms

# Lanyard beside a direct client, nginx and other bridges. PARTS="calls far" runs only those.
# Only the part `window` needs the desktop's build. CALLS=50000 makes the large home's activity smaller.
.PHONY: bench
bench: export PATH := $(TOOLS)/node/bin:$(TOOLS)/mcp-proxy/bin:$(PATH):$(TOOLS)/nginx/usr/sbin
bench:
	scripts/set-up bench
ifneq ($(filter window,$(or $(PARTS),window)),)
	$(MAKE) set-up-run ui/dist
	cargo build --release --locked --bin lanyard-desktop --example empty-window
endif
	cargo build --release --locked --no-default-features -p lanyard-desktop -p lanyard-bench --bins --examples
	target/release/examples/lanyard-bench $(PARTS)

# Each parser under cargo-fuzz, for ten minutes. TARGETS="rules configs" SECONDS_EACH=60 does less.
.PHONY: fuzz
fuzz:
	fuzz/run $(TARGETS)

# Rewrites what is generated from the Rust source: the TypeScript types and docs/cli.md.
types:
	LANYARD_REGENERATE=1 cargo test --locked -p lanyard-model -p lanyard-cli

build: ui/dist
	cargo build --locked

lint: set-up-test ui/dist
	cargo fmt --all --check
	rustfmt --edition 2024 --check fuzz/targets/*.rs
	shellcheck .ci/run fuzz/run scripts/*
	cd ui && npm run lint && npm run check
	cd tests && npm run lint
	cd tests && ruff check && ruff format --check && mypy
	cargo clippy --locked --workspace --all-targets -- -D warnings

# The window's binary embeds these files, so they come before any Rust.
.PHONY: ui/dist
ui/dist:
	cd ui && npm run build

set-up-run set-up-test: set-up-%:
	scripts/set-up $*
