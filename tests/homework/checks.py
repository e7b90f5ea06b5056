import pandas as pd

from grader.authoring import Check, Figure, Probe, Variable


def some_rides(random):
    rides = pd.read_csv("rides.csv", parse_dates=["date"])
    return {"table": rides.sample(12, random_state=random)}


def points(random):
    return {"x": random.uniform(0, 9, 6).round(1), "y": random.uniform(0, 9, 6).round(1)}


CHECKS = {
    "timed": Variable(ignore=["index"]),
    "mean_speed": Variable(),
    "per_station": Variable(ignore=["order"]),
    "longest": Variable(sorted_by=["km"]),
    "by_kind": Variable(),
    "last_day": Variable(),
    "spread": Variable(secret=True),
    "shares": Check([Probe("twelve rides", some_rides)]),
    "scatter": Figure(),
    "bars": Figure(),
    "histogram": Figure(ignore=["wording"]),
    "daily": Figure(),
    "draw_fit": Figure([Probe("six points", points)]),
}
