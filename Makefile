PYTHON ?= python3
PORT ?= 7570

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --disable-pip-version-check -c requirements.lock
RECIPE := pyproject.toml requirements.txt requirements.lock
JS_TOOLS := .ci/js/node_modules/.package-lock.json
HAS_NODE := $(shell node -e 'process.exit(+(parseInt(process.versions.node) < 20))' 2>/dev/null && command -v npm)
# Begins a command that needs these programs. Those that this machine lacks are fetched into the cache.
with = path="$$($(BIN)/python -m tests.support.programs $(1))" && PATH="$$path"
WITH_NODE := $(if $(HAS_NODE),,$(call with,node))

.PHONY: run test acceptance bench check format lock migration prerequisites browser proxy servers faults \
	debian-packages prepare

run: .venv/.run
	@$(BIN)/slopweb serve --port $(PORT) $(ARGS)

test: .venv/.dev browser proxy servers
	$(call with,node initdb redis-server) \
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

# Three real turns with your own model, which cost money. ARGS="--only answer" runs one.
acceptance: .venv/.dev browser
	@$(BIN)/python -m tests.acceptance $(ARGS)

# The long fault runs: 300 kills in about 25 minutes. ARGS="--kills 20 --seed 7" varies them.
faults: .venv/.dev
	@$(BIN)/python -m tests.faults $(ARGS)
	@$(BIN)/python -m tests.check_faults $(ARGS)
	@$(BIN)/python -m tests.data_faults $(ARGS)

# About a quarter of an hour, on a machine that does nothing else. ARGS="saved_edit memory" runs some.
bench: .venv/.dev browser
	$(if $(ARGS),,$(BIN)/python benchmarks/inline.py && $(BIN)/python benchmarks/importing.py && \
		$(BIN)/python benchmarks/tables.py)
	@$(WITH_NODE) $(BIN)/python -m benchmarks $(ARGS)

check: .venv/.dev $(JS_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(WITH_NODE) $(BIN)/python .ci/js/check.py

format: .venv/.dev $(JS_TOOLS)
	$(BIN)/ruff check --fix --exit-zero .
	$(BIN)/ruff format .
	$(WITH_NODE) $(BIN)/python .ci/js/check.py --write

# After changing a version in requirements.txt, pyproject.toml or a package.json.
lock:
	$(PIP) uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--refresh-package slopweb --extra dev pyproject.toml -o requirements.lock
	$(PIP) -e ".[dev]"
	$(BIN)/python -m slopweb.preview.lock slopweb/inspection/js slopweb/backend/js tests/support/js
	$(BIN)/python -m slopweb.backend.programs
	$(BIN)/python -m slopweb.backend.functions.deno
	$(WITH_NODE) npm --prefix .ci/js install --silent --ignore-scripts
	$(BIN)/reflex export --frontend-only --no-zip --no-ssr

# After changing slopweb/store/tables.py: make migration ID=0007 NAME="Add folders"
migration: .venv/.dev
	@scratch="-x url=sqlite:///$$(mktemp)"; \
	$(BIN)/alembic $$scratch upgrade head && \
	$(BIN)/alembic $$scratch revision --autogenerate --rev-id "$(ID)" -m "$(NAME)"

prerequisites:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || \
		{ echo "Python 3.11 or newer is needed. Install it, or name it: make run PYTHON=python3.12"; exit 1; }

$(BIN)/pip: | prerequisites
	@echo "Creating the Python environment…"
	@$(PYTHON) -m venv .venv >/dev/null 2>&1 || \
		{ echo "Python cannot create an environment. On Debian or Ubuntu: apt install python3-venv"; exit 1; }

.venv/.run: $(RECIPE) | $(BIN)/pip
	@echo "Installing Python packages (about a minute)…"
	@$(PIP) -e .
	@touch $@

.venv/.dev: $(RECIPE) | $(BIN)/pip
	@echo "Installing Python packages and test tools (about a minute)…"
	@$(PIP) -e ".[dev]"
	@touch $@ .venv/.run

$(JS_TOOLS): .ci/js/package-lock.json | $(if $(HAS_NODE),,.venv/.dev)
	@$(WITH_NODE) npm --prefix .ci/js ci --silent --ignore-scripts
	@touch $@

# Installs a program's Debian package if it is missing and we may. Failing is left to the caller.
provide = command -v $(1) >/dev/null || { [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && \
	echo "Installing $(1)…" && apt-get -qq update && apt-get -qq install -y $(1) >/dev/null; }

# One run of apt is sooner than one each. What is still missing after this is left to the targets below.
debian-packages:
	@[ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get -qq update && \
	apt-get -qq install -y chromium-headless-shell caddy postgresql redis-server >/dev/null || true

# The toolchain and the interface, which the first test would otherwise wait for.
prepare: .venv/.dev
	@$(BIN)/slopweb prepare

# Debian's headless Chromium, else any on PATH, else Playwright's own.
browser: .venv/.dev
	@$(call provide,chromium-headless-shell) || command -v chromium >/dev/null || \
	command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null || \
	$(BIN)/playwright install chromium || \
	{ echo "Could not install Chromium. Install it with your package manager."; exit 1; }

proxy:
	@$(call provide,caddy) || echo "Caddy is not installed, so the test behind TLS will be skipped."

# The tests start their own, on loopback. What Debian does not give comes from conda-forge.
servers:
	@ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || command -v initdb >/dev/null || \
	$(call provide,postgresql) || true
	@$(call provide,redis-server) || true
