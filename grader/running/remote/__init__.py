"""Runs notebooks on a Linux machine that has no seqbook: a server, or Gradescope's.

`bundle` packs this seqbook, and `install` sets it up there. `client` does both over SSH, and then
talks to `server`. `reference` shows that the two machines agree.
"""
