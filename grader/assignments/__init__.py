"""An assignment as its author wrote it: reading, validating, recording and trying it."""
