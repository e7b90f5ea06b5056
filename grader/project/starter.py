"""The project's starter notebook, with a course's own figures in it."""

from pathlib import Path
from string import Template

STARTER = Path(__file__).with_name("templates") / "assignment.py"
TATOEBA_CREDIT = "The sentences are by the contributors to tatoeba.org, under CC BY 2.0 FR."
OWN_CREDIT = "Your instructor has chosen the sentences."


def starter_with(values: dict[str, str]) -> str:
    return Template(STARTER.read_text("utf-8")).substitute(values)


def starter_with_placeholders() -> str:
    """As its catalogue has it, with `{minutes}` where a course has a number."""
    names = Template(STARTER.read_text("utf-8")).get_identifiers()
    return starter_with({name: f"{{{name}}}" for name in names})
