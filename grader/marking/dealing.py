"""Deals the unmarked answers out to those who are marking, so that no two come to the same one."""

import time
from dataclasses import dataclass

_AHEAD = 4
_AWAY_SECONDS = 90  # a browser slows the timers of a hidden tab to one a minute


@dataclass
class _Hand:
    marker: str
    at: str
    ahead: list[str]
    time: float


class Dealer:
    """For one question."""

    def __init__(self) -> None:
        self._hands: dict[str, _Hand] = {}

    def deal(
        self, window: str, marker: str, at: str, order: list[str], waiting: set[str]
    ) -> tuple[list[str], dict[str, str]]:
        """Returns what this window goes on to, and who else is at which answer."""
        now, mine = time.monotonic(), self._hands.pop(window, None)
        self._hands = {w: h for w, h in self._hands.items() if now - h.time < _AWAY_SECONDS}
        others = {hand.at: hand.marker for hand in self._hands.values()}
        promised = {each for hand in self._hands.values() for each in hand.ahead}
        start = order.index(at) + 1 if at in order else 0
        free = [n for n in order[start:] + order[:start] if n in waiting and n not in {at, *others}]
        kept = [
            each
            for each in (mine.ahead if mine and at in (mine.at, *mine.ahead) else [])
            if each in free
        ]
        ahead = list(dict.fromkeys(kept + [each for each in free if each not in promised]))[:_AHEAD]
        if free and not ahead:  # near the end, take the one that another would come to last
            fullest = max(self._hands.values(), key=lambda hand: len({*hand.ahead} & {*free}))
            fullest.ahead.remove(last := [each for each in fullest.ahead if each in free][-1])
            ahead = [last]
        self._hands[window] = _Hand(marker, at, ahead, now)
        return ahead, others
