PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
SAMPLE := _build/sample
EXTRA := browser or install or kernel or cluster

.PHONY: all book sample test lint test-all test-extra chapters exercises

all: book sample
	@echo
	@echo "The book:        _build/html/index.html"
	@echo "Sample report:   $(SAMPLE)/course/report.html"
	@echo "Sample grades:   $(SAMPLE)/course/grades.csv"
	@echo "Sample feedback: $(SAMPLE)/course/feedback/transposed-confusion-matrix/02_mnist/02_mnist.html"
	@echo "To learn:        $(BIN)/seqbook start ~/my-seqbook"

# Python compiles the few modules that are used when it first imports them; pip would compile all.
$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "seqbook needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing, which takes a few minutes the first time"
	$(BIN)/python -m pip install --quiet --no-compile -c constraints.txt -e '.[book,test,browser,cluster]'
	touch $@

book: $(INSTALLED)
	$(BIN)/jupyter-book build . --all --quiet --warningiserror --keep-going

sample: $(INSTALLED)
	rm -rf $(SAMPLE)
	$(BIN)/python -m tools.sample_class $(SAMPLE)/submissions
	$(BIN)/seqbook init $(SAMPLE)/course
	@# The sample class is our own code, and must be graded on any system.
	$(BIN)/seqbook grade $(SAMPLE)/submissions --course $(SAMPLE)/course --no-isolation

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy seqbook grader seqbook_cli tools book/figures/*.py
	@# One folder at a time, because every assignment's modules have the same names.
	for folder in solutions/*/; do $(BIN)/mypy --exclude assignment.py $$folder || exit 1; done

test: lint
	$(BIN)/pytest -n 2 --dist loadgroup -m 'not ($(EXTRA))'

test-all: test test-extra

test-extra: book
	sh tools/install_chromium.sh
	$(BIN)/pytest -n 2 -m '$(EXTRA)'

chapters: $(INSTALLED)
	$(BIN)/python -m tools.chapters $(NAMES)

exercises: $(INSTALLED)
	$(BIN)/python -m tools.exercises $(NAMES)
