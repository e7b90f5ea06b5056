"""Runs work on a plain nbgrader assignment, whose tests are cells of the notebook itself."""
