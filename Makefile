# Every target first has scripts/toolchain install what it needs: see docs/install.md.

BUILD_TOOLS := rust wasm llvm c++
WITH_TOOLS := scripts/toolchain $(BUILD_TOOLS) --
CARGO := $(WITH_TOOLS) cargo
# One profile and one selection of crates throughout, so that nothing is compiled twice.
EVERYTHING := --release --workspace --locked
IRGYM := target/release/irgym
DEMO := $(MAKE) --silent -C target/demo -f ../../examples/firmware/Makefile
VENV := .venv/.installed
PYTHON_BENCHES := $(filter $(if $(ONLY),$(ONLY:%=python/benches/%.py),%),$(wildcard python/benches/[!_]*.py))

.PHONY: demo build test test-cluster bench soak wheel reference executables test-tools lint-rust lint-c lint-python
.NOTPARALLEL:

demo: executables
	$(IRGYM) observe builtin/crc32 -s IrInstructionCount -s IrInstructionCountOz -s TextSizeBytes -s TextSizeOz -s FunctionSizes
	$(IRGYM) observe builtin/crc32 --passes sroa,instcombine,simplifycfg -s IrInstructionCount -s TextSizeBytes
	rm -rf target/demo && mkdir target/demo
	$(DEMO) OUT=recorded.build CC='../release/irgym cc --record recorded'
	$(IRGYM) tune target/demo/recorded -o target/demo/tuned --budget 15s
	$(DEMO) OUT=tuned.build CC='../release/irgym cc --strict --recipe tuned/recipe.json'
	"$$(scripts/toolchain llvm)/bin/llvm-size" target/demo/recorded.build/logger.elf target/demo/tuned.build/logger.elf

build: executables $(VENV)

test: test-tools lint-rust lint-c build lint-python
	$(CARGO) test $(EVERYTHING)
	$(WITH_TOOLS) .venv/bin/pytest

test-cluster: test-tools build
	$(WITH_TOOLS) .venv/bin/pytest -m cluster

# ONLY names the topics to run. PEER is a folder with CompilerGym in it, to compare with.
bench: test-tools build
	$(CARGO) bench --workspace --locked --bench all -- $(ONLY)
	$(foreach bench,$(PYTHON_BENCHES),$(WITH_TOOLS) .venv/bin/python $(bench) &&) true

# Not part of `test`. STEPS is 1000000 unless given.
soak: test-tools executables
	$(CARGO) bench --workspace --locked --bench all -- soak

wheel: build
	rm -f dist/irgym-*.whl
	.venv/bin/pip wheel --no-deps --wheel-dir dist .

# Writes docs/spaces.md from what the built-in plugins declare, and docs/choices.md from the table of choices.
reference:
	UPDATE_REFERENCE=1 $(CARGO) test $(EVERYTHING) --test all -- the_reference_page_is_current

executables:
	$(CARGO) build $(EVERYTHING)

# An editable installation: it follows the sources and cargo's output, so it is made only once.
$(VENV): pyproject.toml $(wildcard python/backend/*.py) | executables
	python=$$(scripts/toolchain python) && "$$python" -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@

# All in one call, so that a user who must install them gets one command.
test-tools:
	scripts/toolchain $(BUILD_TOOLS) python test-tools >/dev/null

lint-rust:
	$(CARGO) fmt --all --check
	$(CARGO) fmt --all --check --manifest-path plugins/Cargo.toml
	$(CARGO) clippy $(EVERYTHING) --all-targets -- -D warnings
	scripts/toolchain wasm c++ -- cargo-clippy clippy $(EVERYTHING) --manifest-path plugins/Cargo.toml \
		--target wasm32-unknown-unknown --target-dir target/plugin-lints -- -D warnings

# .clang-format-ignore lists the files that both tools leave alone. Each folder's flags are in compile_flags.txt.
# clang-tidy leaves out the bench's images too, since they need headers that only the bench fetches.
C_FILES = $(shell find benches examples host plugins tests -name target -prune -o -regex '.*\.\(c\|cpp\|h\)' -print | \
	grep -vxFf .clang-format-ignore)
lint-c: test-tools
	clang-format-22 --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter-out %.h benches/images/%,$(C_FILES)) | xargs -P2 -n1 clang-tidy-22 --quiet \
		--extra-arg=-isystem$$(scripts/toolchain llvm)/include

lint-python: $(VENV)
	.venv/bin/ruff format --check
	.venv/bin/ruff check
	.venv/bin/mypy
