"""Matplotlib figures as answers: `drawings` finds one, `reading` takes its data and labels."""
