"""Counts training time in standard minutes, so that a faster machine gives little advantage."""

import math
import sys
import time
from collections.abc import Sequence
from statistics import median
from typing import Any, Self

import torch
from torch import nn
from tqdm import tqdm

from seqbook.messages import message
from seqbook.project.wording import ProjectError, in_learners_language
from seqbook.seq2seq.batches import Example
from seqbook.seq2seq.timed import train_for
from seqbook.seq2seq.training import Recipe, Trainer

# What a step of `seconds_per_step` takes on the standard machine. It defines the unit.
STANDARD_SECONDS = 0.080
MINUTES = 5  # unless the instructor chooses another budget
MOST_EPOCHS = 60  # a small corpus is learnt by heart long before its time is up
_STEADY_SECONDS = 10  # a machine's speed drifts, as it warms up or other programs come and go
_BAR = "{l_bar}{bar}|"


@torch.inference_mode(False)  # which also turns gradients on, whatever the caller is doing
def seconds_per_step(rounds: int = 5) -> float:
    """This machine's processor time for a fixed piece of work, much like a translator's step."""
    with torch.random.fork_rng(devices=[]):
        lstm, output = nn.LSTM(128, 128, num_layers=2), nn.Linear(128, 1000)
        x, targets = torch.randn(12, 128, 128), torch.randint(1000, (12 * 128,))
    torch.optim.AdamW(lstm.parameters())  # the first one loads libraries, which is no training

    def timed(steps: int) -> float:
        started = time.process_time()
        for _ in range(steps):
            nn.functional.cross_entropy(output(lstm(x)[0]).flatten(0, 1), targets).backward()
        return (time.process_time() - started) / steps

    timed(1)  # the first is slower
    return median(timed(5) for _ in range(rounds))  # one is too short for the clock of Windows


class Budget:
    """Counts this process's processor time inside `with budget:`. It stops nothing by force.

    `speed` is how many standard seconds one second of this machine is worth. Unless you give it,
    it is measured, and again as training goes on, which is not counted. PyTorch is set to one
    thread, since every thread's time is.
    """

    def __init__(self, minutes: float, speed: float | None = None) -> None:
        torch.set_num_threads(1)
        self.minutes, self.speed = minutes, speed or STANDARD_SECONDS / seconds_per_step()
        self._spent, self._since, self._depth = 0.0, 0.0, 0
        # The minutes used at which the speed is next measured.
        self._due = math.inf if speed else _STEADY_SECONDS / 60

    def __enter__(self) -> Self:
        self._follow_speed()
        if not self._depth:
            self._since = time.process_time()
        self._depth += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._spent, self._since = self.used, time.process_time()
        self._depth -= 1

    def _follow_speed(self) -> None:
        if (used := self.used) >= self._due:
            self.speed = STANDARD_SECONDS / seconds_per_step(rounds=1)
            self._spent, self._since = used, time.process_time()
            self._due = used + _STEADY_SECONDS / 60

    @property
    def used(self) -> float:
        running = time.process_time() - self._since if self._depth else 0.0
        return self._spent + running * self.speed / 60

    @property
    def left(self) -> float:
        return max(self.minutes - self.used, 0.0)

    def __str__(self) -> str:
        values = {"used": self.used, "minutes": self.minutes, "speed": self.speed}
        return in_learners_language(message("project.budget", **values))

    def train(
        self,
        model: Any,
        examples: Sequence[Example],
        recipe: Recipe,
        minutes: float | None = None,
        seed: int = 0,
    ) -> float:
        """Trains on the CPU for `minutes`, or for all that are left. Returns how many epochs.

        The time takes the place of the recipe's `epochs`, and the learning rate ends at 0.
        """
        if (seconds := 60 * (self.left if minutes is None else minutes)) <= 0:
            raise ProjectError(message("project.budget_spent"))
        with self:
            trainer, before = Trainer(model, examples, recipe, seed, "cpu"), self.used
            most_steps = MOST_EPOCHS * trainer.steps_per_epoch

            def clock() -> float:
                return max(60 * (self.used - before), seconds * trainer.step / most_steps)

            # On stdout, because Jupyter leaves a red band where stderr was written to.
            with tqdm(
                desc="Training", total=1, leave=False, file=sys.stdout, bar_format=_BAR
            ) as bar:
                for used in train_for(trainer, seconds, math.ceil(seconds / 2), clock):
                    bar.update(min(used / seconds, 1) - bar.n)
                    self._follow_speed()
        model.eval()
        return trainer.step / trainer.steps_per_epoch
