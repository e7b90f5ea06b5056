"""Runs students' code in a sandbox made of Linux's namespaces, Landlock and seccomp.

`sandbox` is the grader's side. It starts `launcher`, which forks a process for each notebook;
`view` says what that process may see, and `confinement` makes it so.
"""
