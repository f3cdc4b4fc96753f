# Each target works in a fresh clone: it sets up what it needs, and leaves the tools in .venv.
.DEFAULT_GOAL := help
.PHONY: help run test lint unit e2e chaos bench format cluster kind images push dist generate vendor lock

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "make %-9s %s\n", $$1, $$2 }' Makefile

run: .venv/.base ## Run the first example on this machine, with no cluster
	@.venv/bin/kubedag run examples/hello.yaml

test: .venv/.dev ## Run every check: lint, unit and e2e
	@scripts/test all

lint: .venv/.dev ## Check style, types, import rules and shell scripts
	@scripts/test lint

unit: .venv/.dev ## Run the tests that need no cluster; ARGS go to pytest
	@scripts/test unit $(ARGS)

e2e: .venv/.dev ## Run the chart and end-to-end tests on a real cluster; ARGS go to pytest
	@scripts/test e2e $(ARGS)

chaos: .venv/.dev ## Kill things at random during 50 runs on the test cluster; SEED and RUNS vary it
	@CHAOS_RUNS=$(or $(RUNS),50) CHAOS_SEED=$(or $(SEED),$$$$) scripts/test e2e -s tests/e2e/test_chaos.py $(ARGS)

bench: .venv/.dev ## Measure speed on the test cluster; ARGS=--help lists the choices, and HELM_ARGS go to helm
	@scripts/deploy scripts/cluster $(HELM_ARGS) >&2
	@.venv/bin/python -m benchmarks $(ARGS)

format: .venv/.dev ## Fix what ruff can fix
	@.venv/bin/ruff check --fix-only --quiet . && .venv/bin/ruff format .

cluster: .venv/.dev ## Install this checkout on the test cluster (Debian, root, no Docker); ARGS go to helm
	@scripts/deploy scripts/cluster $(ARGS)

kind: .venv/.dev ## Install this checkout on a kind cluster; ARGS go to helm
	@scripts/deploy scripts/kind $(ARGS)

images: ## Build both images with Docker; PACKAGES="..." adds Python packages to the runner
	@scripts/images build

push: ## Build both images and push them to REGISTRY=registry.example.com/team
	@scripts/images push

dist: ## Build the wheel, the sdist and the chart package in dist/
	@scripts/venv uv && scripts/dist build

generate: .venv/.base ## Rewrite what follows from the code: crds/, docs/reference/ and the chart's version
	@.venv/bin/python -m generate

vendor: ## Bundle the UI's libraries after a change to vendor/package.json; only this needs Node
	@scripts/vendor

lock: ## Pin requirements/*.txt after a change of dependencies; ARGS=--upgrade moves every pin
	@scripts/venv uv && scripts/lock $(ARGS)

.venv/.base .venv/.dev: .venv/.%: pyproject.toml $(wildcard requirements/*.txt)
	@scripts/venv $*
	@touch $@
