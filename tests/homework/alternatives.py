def timed__by_assign():
    return rides.query("minutes == minutes").assign(speed=lambda t: 60 * t.km / t.minutes)


def bars__by_pandas():
    rides.groupby("station")["km"].sum().plot.bar(title="Distance by station")
