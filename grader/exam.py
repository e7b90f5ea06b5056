"""All that is needed to judge notebooks for one assignment. It holds no solution and no secret."""

from grader.assignments.assignment import Assignment
from grader.cache import Cache
from grader.course import Course
from grader.remembered import remembered
from seqbook.checks.recording import Recording


def prepare_exam(course: Course, assignment: Assignment, cache: Cache, afresh: bool) -> Recording:
    key = "hidden probes", assignment.name, assignment.digest, course.secret
    if afresh or not (recording := cache.get(Recording, key)):
        from grader.assignments.probing import (
            with_hidden_probes,  # imports PyTorch, which takes seconds
        )

        assignment, recording = remembered(assignment, cache), course.recording(assignment.name)
        exercises = [with_hidden_probes(assignment, e, course.secret) for e in recording.exercises]
        recording = recording.model_copy(update={"exercises": exercises})
        cache.put(Recording, key, recording)
    earlier = course.read_manifest().released[recording.assignment].earlier_setup_cells
    return recording.model_copy(update={"earlier_setup_cells": earlier})
