"""Starts `autograder` without Gradescope's variables, since students' processes are its copies."""

import os
import sys

from seqbook.running.child import clean_environment, command_for

if "--prepare" in sys.argv:
    from grader.gradescope.autograder import download_data

    download_data()  # now, because those variables may lead to the network, and ours lead nowhere
command = [*command_for("grader.gradescope.autograder"), *sys.argv[1:]]
sys.stdout.flush()
os.execve(command[0], command, clean_environment())
