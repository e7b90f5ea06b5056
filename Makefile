PYTHON ?= python3
COLAB_PYTHON ?= python3.13
COLAB ?= _build/colab
BIN := .venv/bin
INSTALLED := .venv/.installed
SAMPLE := _build/sample
EXTRA := browser or install or kernel or cluster or slow
# Nothing is compiled when it is installed, so Python must be free to keep its bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: all book translations pdf sample test lint test-all test-extra test-colab test-wine chapters exercises

all: book sample
	@echo
	@echo "The book:        _build/html/index.html"
	@echo "Sample report:   $(SAMPLE)/course/report.html"
	@echo "Sample grades:   $(SAMPLE)/course/grades.csv"
	@echo "Sample feedback: $(SAMPLE)/course/feedback/transposed-confusion-matrix/02_mnist/02_mnist.html"
	@echo "To learn:        $(BIN)/seqbook start ~/my-seqbook"

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) install.py --extras book,test,browser,cluster
	touch $@

book: $(INSTALLED)
	$(BIN)/jupyter-book build . --all --quiet --warningiserror --keep-going

# It renders the English too, unless that is up to date.
translations: $(INSTALLED)
	$(BIN)/python -m tools.translations.building

pdf: book
	sh tools/install_programs.sh --only-chromium
	$(BIN)/python -m tools.pdf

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
	$(BIN)/mypy seqbook grader seqbook_cli tools install.py book/figures/*.py
	$(BIN)/mypy book/quizzes
	@# One folder at a time, because every assignment's modules have the same names.
	for folder in solutions/*/; do $(BIN)/mypy --exclude assignment.py $$folder || exit 1; done

test: lint
	$(BIN)/pytest -n 2 --dist loadgroup -m 'not ($(EXTRA) or colab)'

test-all: test test-extra

test-extra: translations
	sh tools/install_programs.sh
	$(BIN)/pytest -n 2 --dist loadgroup -m '$(EXTRA)'

# These two download several GB, so `test-all` leaves them out.
test-colab: $(INSTALLED)
	$(COLAB_PYTHON) -m venv $(COLAB)
	$(COLAB)/bin/python -m pip install --quiet -r tests/systems/colab.txt
	SEQBOOK_COLAB=$(COLAB) $(BIN)/pytest -m colab tests/systems

test-wine:
	sh tools/wine.sh

chapters: $(INSTALLED)
	$(BIN)/python -m tools.chapters $(NAMES)

exercises: $(INSTALLED)
	$(BIN)/python -m tools.exercises $(NAMES)
