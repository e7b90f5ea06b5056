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
_BAR = "{l_bar}{bar}|"


def seconds_per_step(steps: int = 25) -> float:
    """This machine's processor time for a fixed piece of work, much like a translator's step."""
    with torch.random.fork_rng(devices=[]):
        lstm, output = nn.LSTM(128, 128, num_layers=2), nn.Linear(128, 1000)
        x, targets = torch.randn(12, 128, 128), torch.randint(1000, (12 * 128,))
    torch.optim.AdamW(lstm.parameters())  # the first one loads libraries, which is no training
    times = []
    for _ in range(5):  # a step alone is too short for the clock of Windows
        started = time.process_time()
        for _ in range(steps // 5):
            nn.functional.cross_entropy(output(lstm(x)[0]).flatten(0, 1), targets).backward()
        times.append((time.process_time() - started) / (steps // 5))
    return median(times)


class Budget:
    """Counts this process's processor time inside `with budget:`. It stops nothing by force.

    `speed` is how many standard seconds one second of this machine is worth. It is measured
    unless you give it. PyTorch is set to one thread, since every thread's time is counted.
    """

    def __init__(self, minutes: float, speed: float | None = None) -> None:
        torch.set_num_threads(1)
        self.minutes, self.speed = minutes, speed or STANDARD_SECONDS / seconds_per_step()
        self._spent, self._since, self._depth = 0.0, 0.0, 0

    def __enter__(self) -> Self:
        if not self._depth:
            self._since = time.process_time()
        self._depth += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._spent, self._since = self.used, time.process_time()
        self._depth -= 1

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
        model.eval()
        return trainer.step / trainer.steps_per_epoch
