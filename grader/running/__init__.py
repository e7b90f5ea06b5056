"""Runs notebooks and returns their results: in the sandbox, on this machine or on Dask."""
