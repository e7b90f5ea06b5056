"""Brightspace's download: `USER-FOLDER - Name - Nov 14, 2026 905 AM` for each attempt."""

import re
from datetime import UTC

from grader.lms.base import LMS, Claim, Listing
from grader.records import Receipt
from grader.students.times import read_times
from seqbook.errors import SeqbookError

# The time's colon is dropped, or replaced, since a file's name cannot hold one.
_NAME = re.compile(
    r"(?P<key>\d+)(?:-\d+)? - (?P<name>.+?) - (?P<day>(?:(?! - ).)*?\d{4}(?:(?! - ).)*?)\s"
    r"(?P<hour>\d\d?)[_.:h]?(?P<minute>\d\d)(?P<half>\s?[^\d\s-]{2,4})?(?: \(\d+\))?"
    r"(?: - (?P<file>.+))?"
)


class Brightspace(LMS):
    name = "brightspace"

    def claims(self, folder: Listing) -> dict[str, list[Claim]]:
        found = {name: match for name in folder.names if (match := _NAME.fullmatch(name))}
        if not found:
            return {}
        texts = {
            n: f"{m['day']} {m['hour']}:{m['minute']}{m['half'] or ''}" for n, m in found.items()
        }
        try:
            times = read_times(texts, UTC)
        except SeqbookError as error:
            raise SeqbookError(
                f"{str(error).partition('. Write')[0]}, so the attempts have no order. Download "
                "again with Brightspace's dates set to name the month."
            ) from None
        claims: dict[str, list[Claim]] = {n: [] for n in folder.names if n.lower() == "index.html"}
        for name, match in found.items():
            order = int(f"{times[name]:%Y%m%d%H%M}")
            receipt = Receipt(
                lms=self.name,
                key=match["key"],
                private_key=True,
                name=match["name"],
                handed_in=times[name],
                order=order,
                attempt=order,
            )
            claims[name] = [Claim(match["key"], receipt, match["file"] or "")]
        return claims
