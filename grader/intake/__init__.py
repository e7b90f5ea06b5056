"""From a download to submissions. It keeps nothing: the store does.

`uploads` opens the download, `owners` says whose each file is, `selection` chooses the notebook
that counts, `class_tables` gives it its time, and `resubmission` sets it against earlier work.
"""
