"""Spares grading the making of an assignment's notebooks, which imports nbgrader and Jupytext."""

import json

from grader.assignments.assignment import Assignment
from grader.cache import Cache


def remembered(assignment: Assignment, cache: Cache) -> Assignment:
    """The same assignment, whose notebooks come from the cache, as plain dicts."""

    def notebooks() -> str:
        return json.dumps([assignment.source, assignment.release])

    key, same = ("notebooks", assignment.name, assignment.digest), Assignment(assignment.folder)
    same.source, same.release = json.loads(cache.remembered(str, key, notebooks))
    return same
