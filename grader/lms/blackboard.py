"""Blackboard's Assignment File Download, which has a receipt beside each attempt's files."""

import contextlib
import re
from datetime import datetime

from grader.lms.base import LMS, Claim, Listing
from grader.records import Receipt

_NAME = re.compile(r"(?P<who>.+)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")
_RECEIPT = re.compile(r"[^:]*:\s*(?P<name>.*?)\s*\((?P<user>[^()]+)\)\s*")


class Blackboard(LMS):
    name = "blackboard"

    def claims(self, folder: Listing) -> dict[str, list[Claim]]:
        found = [match for name in folder.names if (match := _NAME.fullmatch(name))]
        full_names, titles = {}, set()
        for match in (match for match in found if not match["file"]):
            text = folder.read(match.string).decode("utf-8-sig", errors="replace")
            person = _RECEIPT.fullmatch(text.partition("\n")[0][:300])
            if person and match["who"].endswith(f"_{person['user']}"):
                full_names[person["user"]] = person["name"]
                titles.add(match["who"].removesuffix(person["user"]))
        return {match.string: [self._claim(match, titles, full_names)] for match in found}

    def _claim(self, match: re.Match[str], titles: set[str], full_names: dict[str, str]) -> Claim:
        # Titles and user names may both hold underscores. Without a receipt we cut at the first,
        # which can leave part of the title in the id, but cannot give two students the same one.
        who, order, handed_in = match["who"], int(match["time"].replace("-", "")), None
        title = max((title for title in titles if who.startswith(title)), key=len, default="")
        user = who.removeprefix(title) if title else who.partition("_")[2] or who
        with contextlib.suppress(ValueError):
            handed_in = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
        name = full_names.get(user, "")
        receipt = Receipt(
            lms=self.name, key=user, name=name, handed_in=handed_in, order=order, attempt=order
        )
        return Claim(user, receipt, match["file"] or "")
