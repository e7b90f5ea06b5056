"""From what the gradebook holds to grades, feedback and the class report. It writes no file."""
