"""An autograder for Gradescope. `package` makes its zip file, and `autograder` runs there."""
