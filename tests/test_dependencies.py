"""A plain `pip install` brings all that the product imports, whatever else is installed here."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tools import ROOT
from tools.staleness import imported_names

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
PRODUCT = ("seqbook", "grader", "seqbook_cli", "book", "solutions")


def names(requirements):
    return {re.match(r"[\w-]+", line)[0].lower().replace("_", "-") for line in requirements}


def test_every_library_that_the_product_imports_is_declared():
    # `seqbook grade --scheduler` says how to get its extra. Diagrams are drawn with `tools`.
    declared = names([*PROJECT["dependencies"], *EXTRAS["cluster"]])
    providers = packages_distributions()
    importers = {
        name.partition(".")[0]: path.relative_to(ROOT).as_posix()
        for folder in PRODUCT
        for path in (ROOT / folder).rglob("*.py")
        if path.parent != ROOT / "book/figures"
        for name in imported_names(path.read_text("utf-8"))
    }
    assert {"torch", "nbgrader", "typer", "transformers"} <= importers.keys()
    undeclared = {
        module: path
        for module, path in importers.items()
        if module not in (*sys.stdlib_module_names, *PRODUCT)
        and not names(providers.get(module, [module])) & declared
    }
    assert undeclared == {}


def test_every_declared_library_has_a_tested_version():
    pinned = names(re.findall(r"^\S+==", (ROOT / "constraints.txt").read_text("utf-8"), re.M))
    declared = names(PROJECT["dependencies"]).union(*map(names, EXTRAS.values()))
    assert declared - pinned == {"pip"}  # which `pip freeze` leaves out
