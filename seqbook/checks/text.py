"""Makes a learner's text safe to print in a terminal."""

import re

MOST_CHARACTERS = 600
LINE_WIDTH = 96
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def without_control_codes(text: str) -> str:
    return _TERMINAL_CODES.sub("", text)


def plain_text(text: str) -> str:
    """Also cuts it short."""
    clean = without_control_codes(text[: 2 * MOST_CHARACTERS]).strip()
    return clean if len(clean) <= MOST_CHARACTERS else clean[:MOST_CHARACTERS] + " …"
