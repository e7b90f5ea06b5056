"""Tries every mutant of an assignment, and sets the survivors against the harmless ones."""

from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from grader.assignments.assignment import Assignment
from tools.mutants.harmless import FILE, read_harmless
from tools.mutants.judging import Bench, Fate, graded_exercises
from tools.mutants.mutation import mutants_of
from tools.mutants.tally import MISSED, Tally


@dataclass
class Survey:
    tally: Tally = field(default_factory=Tally)
    missed: list[str] = field(default_factory=list)
    # Entries of the list that name no mutant, or one that the checks reject.
    stale: list[str] = field(default_factory=list)


def survey(assignment: Assignment, store: Path, secret: str, train: bool = True) -> Survey:
    harmless, found = read_harmless(assignment), Survey()
    for exercise in graded_exercises(assignment, secret):
        excuses, place = harmless[exercise.name], f"{assignment.name}/{exercise.name}"
        bench = Bench(assignment, exercise, store / f"{place}.json")
        mutants = mutants_of(assignment.references[exercise.name])
        try:
            fates = {
                mutant.name: bench.fate(mutant.source, train)
                for mutant in tqdm(mutants, place, leave=False, disable=None)
            }
        finally:
            bench.save()
        for name, fate in fates.items():
            if fate != Fate.SURVIVED:
                found.tally[fate] += 1
            elif name in excuses:
                found.tally[excuses[name].ground] += 1
            else:
                found.tally[MISSED] += 1
                found.missed.append(f"{place}: {name}")
        for name in excuses:
            if fates.get(name) != Fate.SURVIVED:
                why = "the checks reject it" if name in fates else "there is no such mutant"
                found.stale.append(f"{place}: {FILE} lists `{name}`, but {why}")
    return found
