"""Starts `autograder` without Gradescope's variables, since students' processes are its copies."""

import os
import sys

from seqbook.running.child import clean_environment, command_for

command = [*command_for("grader.gradescope.autograder"), *sys.argv[1:]]
os.execve(command[0], command, clean_environment())
