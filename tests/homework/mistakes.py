from grader.authoring import Mistake

MISTAKES = {
    "timed": [Mistake("per_minute", "That is km a minute.", {" / 60": ""})],
    "mean_speed": [Mistake("median", "That is the median.", {".mean()": ".median()"})],
    "spread": [Mistake("population", "A sample's divides by n - 1.", {"std()": "std(ddof=0)"})],
    "bars": [Mistake("means", "Add the rides up.", {".sum()": ".mean()"})],
}
