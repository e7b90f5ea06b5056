"""Answers to `homework/` in the styles of students, and the data that goes with it."""

import shutil
from pathlib import Path

import numpy as np

from grader.assignments.assignment import Assignment


def homework_in(solutions):
    folder = shutil.copytree(Path(__file__).with_name("homework"), solutions / "bikes")
    random, lines = np.random.default_rng(4), ["date,station,kind,km,minutes"]
    for number in random.permutation(90):
        day = np.datetime64("2026-03-01") + number // 3
        station = random.choice(["Quay", "Abbey", "Mill", "Park"], p=[0.4, 0.3, 0.2, 0.1])
        km = 12.5 if number in (7, 40, 61) else round(random.uniform(1, 11), 1)
        minutes = "" if number % 11 == 0 else round(km * random.uniform(3, 6))
        lines.append(f"{day},{station},{random.choice(['member', 'guest'])},{km},{minutes}")
    (folder / "rides.csv").write_text("\n".join(lines) + "\n")
    return Assignment(folder)


LABELS = "plt.xlabel('Distance (km)'); plt.ylabel('Time (minutes)')\n"
BY_KIND = "for k in ['member', 'guest']:\n    g = rides[rides.kind == k]\n    "
TOTALS = "t = rides.groupby('station').km.sum()\n"
TITLE = "plt.title('Distance by station')\n"
MEAN = "plt.axvline(rides.minutes.mean(), c='r'); plt.xlabel('time')\n"
DAYS = "d = rides.groupby('date').km.sum()\n"
FIT = "def draw_fit(x, y):\n    a, b = np.polyfit(x, y, 1)\n    "

RIGHT = {
    "timed": [
        "timed = rides[rides.minutes.notna()]\ntimed['speed'] = timed.km * 60 / timed.minutes",
        "timed = rides.copy()\ntimed.dropna(inplace=True)\n"
        "timed.insert(0, 'speed', 60 * timed.km / timed.minutes)",
        "timed = rides.dropna().reset_index(drop=True)\n"
        "timed['speed'] = timed.apply(lambda r: r.km / r.minutes * 60, axis=1)",
        "timed = rides.dropna().astype({'minutes': int, 'kind': 'category'})\n"
        "timed['speed'] = [60 * k / m for k, m in zip(timed.km, timed.minutes)]",
        "timed = rides.convert_dtypes().dropna().eval('speed = km / minutes * 60')",
    ],
    "mean_speed": [
        "mean_speed = sum(timed.speed) / len(timed)\nprint(mean_speed)",
        "mean_speed = timed.describe().loc['mean', 'speed']",
        "mean_speed = 0\nfor v in timed['speed']:\n    mean_speed += v\nmean_speed /= len(timed)",
        "%%time\nmean_speed = np.mean(timed[['speed']].to_numpy())",
    ],
    "per_station": [
        "per_station = rides.groupby('station').size()",
        "per_station = rides.groupby('station')['km'].count()",
        "from collections import Counter\nper_station = pd.Series(Counter(rides.station))",
        "per_station = rides.station.astype('category').value_counts(sort=False)",
        "per_station = rides.value_counts('station')",
        "per_station = rides[['station']].value_counts()",
    ],
    "longest": [
        "longest = rides.nlargest(6, 'km')[['km', 'station']]",
        "longest = rides.sort_values(['km', 'station'])[::-1].loc[:, ['station', 'km']][:6]",
        "longest = rides[['station', 'km']].sort_values(['km', 'station'], ascending=[False, True],"
        " ignore_index=True).head(6)",
    ],
    "by_kind": [
        "by_kind = rides.groupby(['station', 'kind']).km.mean().unstack()",
        "by_kind = pd.crosstab(rides.station, rides.kind, rides.km, aggfunc='mean')",
        "by_kind = pd.DataFrame({k: rides[rides.kind == k].groupby('station').km.mean()"
        " for k in ['member', 'guest']})",
    ],
    "last_day": [
        "last_day = max(rides.date).date()",
        "last_day = rides.date.sort_values().values[-1]",
        "import datetime\nlast_day = datetime.datetime(2026, 3, 30)",
    ],
    "spread": [
        "spread = np.std(rides.km, ddof=1)",
        "import statistics\nspread = statistics.stdev(rides['km'])",
    ],
    "shares": [
        "def shares(table):\n    t = table.pivot_table('km', 'station', aggfunc='sum')['km']\n"
        "    return t / t.sum()",
        "def shares(df):\n    df = df.copy()\n    df['share'] = df.km / df.km.sum()\n"
        "    return df.groupby('station').share.sum()",
    ],
    "scatter": [
        f"{BY_KIND}plt.plot(g.km, g.minutes, 'o', label=k)\n{LABELS}plt.legend()\nplt.show()",
        f"fig, ax = plt.subplots(figsize=(8, 5))\n{BY_KIND}ax.scatter('km', 'minutes', data=g)\n"
        "ax.set(xlabel='distance(km)', ylabel='Time (Minutes)', title='Mine')\n"
        "ax.legend(['Member', 'Guest']); ax.grid()",
        f"ax = plt.gca()\n{BY_KIND}g.plot.scatter('km', 'minutes', ax=ax, label=k, c='gr'[k < 'h'])"
        f"\n{LABELS}plt.savefig('mine.png'); plt.close()",
        "t = rides.dropna()\ns = plt.scatter(t.km, t.minutes, c=t.kind == 'member', alpha=0.5)\n"
        f"{LABELS}plt.legend(s.legend_elements()[0], ['guest', 'member'])",
        "from matplotlib.patches import Patch\ncolours = {'member': 'red', 'guest': 'blue'}\n"
        f"plt.scatter(rides.km, rides.minutes, c=rides.kind.map(colours))\n{LABELS}"
        "plt.legend(handles=[Patch(color=c, label=k) for k, c in colours.items()])",
        f"plt.style.use('default')\n{BY_KIND}plt.scatter(g.km, g.minutes, label=k)\n{LABELS}"
        "plt.plot([0, 12], [0, 54], 'k--', label='trend'); plt.legend(); plt.show()\n"
        "rides.km.plot.box()",
    ],
    "bars": [
        f"{TOTALS}t.sort_values().plot(kind='bar', title='Distance by Station', rot=0);",
        f"{TOTALS}plt.figure(figsize=(9, 3))\nt.reset_index().plot.bar(x='station', y='km')\n"
        f"{TITLE}plt.show()",
        f"{TOTALS}plt.bar(range(4), t, width=0.5); plt.xticks(range(4), t.index)\n{TITLE}",
        f"{TOTALS}fig, ax = plt.subplots()\nfor name, km in t.items():\n    ax.bar(name, km)\n"
        "fig.suptitle('Distance by station'); fig.tight_layout()",
        f"{TOTALS}bars = plt.bar(t.index, t.round(1), color=list('rgbk'))\nplt.bar_label(bars)\n"
        f"{TITLE}plt.show(); plt.clf()",
        f"{TOTALS}from matplotlib.figure import Figure\nbars = Figure()\nax = bars.subplots()\n"
        "ax.bar(t.index, t); ax.set_title('Distance by station', loc='left')",
    ],
    "histogram": [
        f"rides.minutes.hist(bins=8)\n{MEAN}",
        f"rides.plot.hist(y='minutes', bins=8, rwidth=0.8, edgecolor='k')\n{MEAN}plt.show()",
        f"plt.hist(rides['minutes'], 8, histtype='step')\n{MEAN}",
        f"plt.stairs(*np.histogram(rides.minutes.dropna(), 8), fill=True)\n{MEAN}",
        "n, edges = np.histogram(rides.minutes.dropna(), 8)\n"
        "plt.bar(edges[:-1], n, np.diff(edges), align='edge'); plt.xticks(edges)\n"
        "plt.vlines(rides.minutes.mean(), 0, 20); plt.xlabel('Minutes')",
        f"rides.hist('minutes', bins=8)\nplt.xticks([0, 30, 60])\n{MEAN}",
    ],
    "daily": [
        f"{DAYS}d.plot()",
        "rides.set_index('date').resample('D').km.sum().plot(marker='o'); plt.show()",
        f"{DAYS}plt.plot(d); plt.xticks(rotation=45); plt.gcf().autofmt_xdate()",
        f"{DAYS}plt.plot(d.index.strftime('%Y-%m-%d'), d.values, '-o')",
        "rides.groupby(rides.date.dt.date).km.sum().plot.line()",
        "rides.groupby(rides.date.astype(str)).km.sum().plot()",
        f"{DAYS}d.reset_index().plot(x='date', y='km'); plt.axhline(d.mean())",
    ],
    "draw_fit": [
        f"{FIT}fig, ax = plt.subplots()\n    ax.plot(x, y, '.'); ax.set_title('Fit')\n"
        "    xs = np.linspace(0, 10); ax.plot(xs, a * xs + b)\n    return fig",
        f"{FIT}plt.scatter(x, y); plt.axline((0, b), slope=a); plt.title('fit'); plt.show()",
        f"{FIT}ax = pd.DataFrame({{'x': x, 'y': y}}).plot.scatter('x', 'y', title='Fit')\n"
        "    return ax.plot(sorted(x), np.polyval([a, b], sorted(x)))",
    ],
}

# Each with words that its message must have.
WRONG = {
    "timed": [
        ("timed = rides.dropna()", "lacks these columns: 'speed'"),
        ("timed = rides.assign(speed=60 * rides.km / rides.minutes)", "all there, among others"),
        ("timed = rides.dropna().eval('Speed = km / minutes * 60')", "has 'Speed' instead"),
        ("timed = rides.dropna().eval('speed = km / minutes')", "km a minute"),
        (
            "timed = rides.dropna().eval('speed = minutes / km')",
            "column 'speed' of `timed` is wrong",
        ),
        ("timed = rides.dropna().eval('speed = km / minutes * 60').round(2)", "rounded"),
        ("timed = rides.copy().dropna(inplace=True)", "`inplace=True`"),
    ],
    "mean_speed": [
        ("mean_speed = timed.speed.median()", "the median"),
        ("mean_speed = timed.speed.mean", "`()` missing"),
        ("mean_speed = round(timed.speed.mean(), 2)", "rounded"),
        ("mean_speed = timed[['speed']].mean()", "but it is a pandas Series of shape [1]"),
        ("mean_speed = timed.speed.mean()\nmean_speed = mean_speed / 60", "not what it should be"),
        ("mean_speed = f'{timed.speed.mean()}'", "but it is a string"),
        ("meanspeed = timed.speed.mean()", "nothing is called `mean_speed`"),
    ],
    "per_station": [
        ("per_station = rides.groupby('station').minutes.count()", "is wrong in"),
        ("per_station = rides.station.value_counts(normalize=True)", "wrong in 4 of its 4 rows"),
        ("per_station = rides.groupby('station').count()", "but it is a pandas DataFrame"),
        ("per_station = rides.station.value_counts().head(3)", "It lacks 'Park'"),
        ("per_station = rides.station.value_counts().reset_index(drop=True)", "only numbers"),
        ("per_station = rides.groupby('station')", "DataFrameGroupBy"),
        (
            "c = rides.station.value_counts()\nper_station = pd.Series(c.values, c.index[::-1])",
            "wrong in 4 of its 4 rows",
        ),
    ],
    "longest": [
        ("longest = rides.nsmallest(6, 'km')[['station', 'km']]", "should not be there"),
        ("longest = rides.sort_values('km').tail(6)[['station', 'km']]", "reverse order"),
        ("longest = rides.nlargest(6, 'km').sort_index()[['station', 'km']]", "another order"),
        ("longest = rides.nlargest(5, 'km')[['station', 'km']]", "should be 6, but it is 5"),
        ("longest = rides.nlargest(6, 'km')", "should not have these columns"),
        ("longest = rides.nlargest(6, 'km').set_index('station')[['km']]", "`reset_index`"),
    ],
    "by_kind": [
        ("by_kind = rides.pivot_table('km', 'kind', 'station')", "as its rows"),
        ("by_kind = rides.pivot_table('km', 'station', 'kind').reset_index()", "`set_index`"),
        ("by_kind = rides.pivot_table('km', 'station', 'kind', 'sum')", "first is row 'Abbey'"),
        ("by_kind = rides.pivot_table('km', 'station', 'kind')[::-1]", "reverse order"),
        ("by_kind = rides.pivot_table('km', 'station', 'kind').astype(str)", "but it holds text"),
    ],
    "last_day": [
        ("last_day = rides.date.iloc[-1]", "expected: 2026-03-30"),
        ("last_day = '2026-03-30'", "should be a date"),
    ],
    "spread": [
        ("spread = rides.km", "should be a number"),
        ("spread = np.std(rides.km.values)", "divides by n - 1"),
        ("spread = rides.km.var()", "kept secret"),
    ],
    "shares": [
        (
            "def shares(t):\n    return rides.groupby('station').km.sum() / rides.km.sum()",
            "`result`",
        ),
        (
            "def shares(t):\n    t['km'] /= t.km.sum()\n    return t.groupby('station').km.sum()",
            "changed its argument `table`",
        ),
    ],
    "scatter": [
        (f"plt.scatter(rides.km, rides.minutes)\n{LABELS}", "2 groups by colour, not 1"),
        (f"{BY_KIND}plt.scatter(g.minutes, g.km, label=k)\n{LABELS}plt.legend()", "swapped"),
        (f"{BY_KIND}plt.scatter(g.km, g.minutes, label=k)\n{LABELS}", "a legend should have"),
        (f"{BY_KIND}plt.plot(g.km, g.minutes, label=k)\n{LABELS}plt.legend()", "you have a line"),
        (
            f"{BY_KIND}plt.scatter(g.km, g.minutes)\n{LABELS}plt.legend(['guest', 'member'])",
            'calls "member" should be called "guest"',
        ),
        (
            f"{BY_KIND}plt.scatter(g.km, g.minutes, label=k)\nplt.legend(); plt.show()\n{LABELS}",
            "label of the x axis is missing",
        ),
        (f"{BY_KIND}g.plot.scatter('km', 'minutes', label=k)\n{LABELS}", "that you have are right"),
        (
            f"{BY_KIND}plt.scatter(g.km, g.minutes / 60, label=k)\n{LABELS}plt.legend()",
            "y is wrong",
        ),
    ],
    "bars": [
        (f"rides.groupby('station').km.mean().plot.bar()\n{TITLE}", "Add the rides up"),
        (f"rides.station.value_counts().plot.bar()\n{TITLE}", "length is wrong for 4 of the 4"),
        (f"{TOTALS}plt.bar(rides.station.unique(), t)\n{TITLE}", "right sizes, but not the right"),
        (f"{TOTALS}t.plot.barh()\n{TITLE}", "you have horizontal bars"),
        (f"{TOTALS}plt.bar(range(4), t)\n{TITLE}", "not the right names"),
        (f"{TOTALS}t.plot.bar(title='Rides')", 'but it is "Rides"'),
        (f"plt.bar(rides.station, rides.km)\n{TITLE}", "should be 4, but it is 90"),
        (TOTALS, "no figure with data"),
    ],
    "histogram": [
        (f"rides.minutes.hist()\n{MEAN}", "should be 8, but it is 10"),
        (f"rides.km.hist(bins=8)\n{MEAN}", "other names or ranges"),
        (f"rides.minutes.hist(bins=8, density=True)\n{MEAN}", "length is wrong"),
        ("rides.minutes.hist(bins=8); plt.xlabel('m')", "also be a vertical line"),
        (f"rides.minutes.hist(bins=8)\n{MEAN.replace('mean', 'median')}", "wrong place"),
        ("rides.minutes.hist(bins=8); plt.axvline(rides.minutes.mean())", "x axis is missing"),
        (f"rides.minutes.hist(bins=8, log=True)\n{MEAN}", "linear scale"),
    ],
    "daily": [
        ("rides.groupby('date').km.mean().plot()", "y is wrong for 30 of the 30"),
        ("rides.groupby('date', sort=False).km.sum().pipe(plt.plot)", "another order"),
        (f"{DAYS}plt.plot(d.values)", "x is wrong"),
        (f"{DAYS}d.cumsum().plot()", "y is wrong"),
        ("rides.groupby('date')[['km', 'minutes']].sum().plot()", "should be 1, but it is 2"),
        (f"{DAYS}d.plot.bar()", "you have upright bars"),
    ],
    "draw_fit": [
        (f"{FIT}plt.scatter(x, y); plt.plot(x, b * x + a); plt.title('Fit')", "straight line"),
        (f"{FIT}plt.scatter(x, y); plt.plot(x, y); plt.title('Fit')", "straight line"),
        (f"{FIT}plt.scatter(x, y); plt.show(); plt.plot(x, a * x + b)", "another figure"),
        (f"{FIT}return a, b", "shows no data"),
    ],
}
