"""Gradescope's Export Submissions: numbered folders, and one record of who handed in each."""

from collections import defaultdict

import yaml
from dateutil import parser

from grader.lms.base import LMS, Claim, Listing
from grader.records import Receipt
from seqbook.errors import SeqbookError

_RECORD = "submission_metadata.yml"


class Gradescope(LMS):
    name = "gradescope"

    def claims(self, folder: Listing) -> dict[str, list[Claim]]:
        if _RECORD not in folder.names:
            return {}
        try:
            # BaseLoader builds only text, lists and dicts, so the id 007 keeps its zeros.
            record = yaml.load(folder.read(_RECORD), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
            receipts = {
                name: [self._receipt(name, entry, person) for person in entry[":submitters"]]
                for name, entry in record.items()
            }
        except (yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError, OverflowError):
            raise SeqbookError(f"{_RECORD} is damaged. Export it again.") from None
        # Students may type their own ids, so one that two of them share identifies neither.
        owners = defaultdict(set)
        for receipt in (receipt for group in receipts.values() for receipt in group):
            owners[receipt.key].add(receipt.email or receipt.name)
        return {_RECORD: []} | {
            name: [
                Claim(r.key, r)
                if r.key and len(owners[r.key]) == 1
                else Claim(r.email or f"{name}_{r.name}", r.model_copy(update={"key": ""}))
                for r in group
            ]
            for name, group in receipts.items()
            if group and name in folder.names
        }

    def _receipt(self, folder: str, entry: dict[str, str], person: dict[str, str]) -> Receipt:
        created, order = entry.get(":created_at"), int(folder.removeprefix("submission_"))
        return Receipt(
            lms=self.name,
            key=person.get(":sid", "").strip(),
            account=person.get(":email", ""),
            name=person.get(":name", ""),
            email=person.get(":email", ""),
            handed_in=parser.parse(created) if created else None,
            order=order,
            attempt=order,
        )
