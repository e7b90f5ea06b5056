"""Assignments that were written for nbgrader itself: notebooks in `source/`, with test cells."""
