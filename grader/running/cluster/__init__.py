"""Grading on Dask. `dispatch` runs in `seqbook grade`, and `worker` on the cluster's machines."""
