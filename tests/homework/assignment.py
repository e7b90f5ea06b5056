# %% [markdown]
# # Bike hire
#
# `rides.csv` has a row for each ride: its `date`, the `station` at which it began, the `kind` of
# rider, the `km` and the `minutes`. Some rides were never timed.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from seqbook.checks import check

rides = pd.read_csv("rides.csv")

# %%
# %matplotlib inline
rides["date"] = pd.to_datetime(rides["date"])
rides["km"].hist()
rides.head()

# %% [markdown]
# ## 1. Clean (1 point)
#
# Set `timed` to the rides that have their `minutes`, with a new column `speed` in km an hour.

# %% exercise="timed" points=1
### BEGIN SOLUTION
timed = rides.dropna(subset=["minutes"]).copy()
timed["speed"] = timed["km"] / (timed["minutes"] / 60)
### END SOLUTION

# %% [markdown]
# Set `mean_speed` to the mean of that column.

# %% exercise="mean_speed" points=1
### BEGIN SOLUTION
mean_speed = timed["speed"].mean()
### END SOLUTION

# %% [markdown]
# Set `per_station` to a Series with the number of rides from each station, in any order.

# %% exercise="per_station" points=1
### BEGIN SOLUTION
per_station = rides["station"].value_counts()
### END SOLUTION

# %% [markdown]
# Set `longest` to the `station` and `km` of the six longest rides, longest first.

# %% exercise="longest" points=1
### BEGIN SOLUTION
longest = rides.sort_values("km", ascending=False).head(6)[["station", "km"]]
### END SOLUTION

# %% [markdown]
# Set `by_kind` to a table of the mean `km`, with a row for each station in alphabetical order and
# a column for each kind of rider.

# %% exercise="by_kind" points=1
### BEGIN SOLUTION
by_kind = rides.pivot_table(index="station", columns="kind", values="km")
### END SOLUTION

# %% [markdown]
# Set `last_day` to the date of the last ride.

# %% exercise="last_day" points=1
### BEGIN SOLUTION
last_day = rides["date"].max()
### END SOLUTION

# %% [markdown]
# Set `spread` to the sample standard deviation of `km`. Your check will not say if it is right.

# %% exercise="spread" points=1
### BEGIN SOLUTION
spread = rides["km"].std()
### END SOLUTION

# %% [markdown]
# Write `shares`, which returns for any table like `rides` each station's share of its `km`, as a
# Series in alphabetical order.


# %% exercise="shares" points=1
def shares(table):
    ### BEGIN SOLUTION
    return table.groupby("station")["km"].sum() / table["km"].sum()
    ### END SOLUTION


# %% [markdown]
# Draw a point for each ride, with "Distance (km)" across and "Time (minutes)" up, in a colour for
# each kind of rider, with a legend.

# %% exercise="scatter" points=1
### BEGIN SOLUTION
for kind, group in rides.groupby("kind"):
    plt.scatter(group["km"], group["minutes"], label=kind)
plt.xlabel("Distance (km)")
plt.ylabel("Time (minutes)")
plt.legend()
### END SOLUTION

# %% [markdown]
# Draw a bar for each station with its total km, under the title "Distance by station".

# %% exercise="bars" points=1
### BEGIN SOLUTION
totals = rides.groupby("station")["km"].sum()
plt.bar(totals.index, totals.values)
plt.title("Distance by station")
### END SOLUTION

# %% [markdown]
# Draw a histogram of `minutes` with 8 bins, and a vertical line at their mean. Label the x axis.

# %% exercise="histogram" points=1
### BEGIN SOLUTION
fig, ax = plt.subplots()
ax.hist(rides["minutes"].dropna(), bins=8)
ax.axvline(rides["minutes"].mean())
ax.set_xlabel("Minutes")
### END SOLUTION

# %% [markdown]
# Draw each day's total km as a line over the dates.

# %% exercise="daily" points=1
### BEGIN SOLUTION
per_day = rides.groupby("date")["km"].sum()
plt.plot(per_day.index, per_day.values)
### END SOLUTION

# %% [markdown]
# Write `draw_fit`, which draws the points and their least-squares line, under the title "Fit".


# %% exercise="draw_fit" points=1
def draw_fit(x, y):
    ### BEGIN SOLUTION
    slope, intercept = np.polyfit(x, y, 1)
    plt.scatter(x, y)
    plt.plot(x, slope * x + intercept)
    plt.title("Fit")
    ### END SOLUTION


# %%
draw_fit(rides["km"], rides["km"] ** 2)
plt.xlabel("Minutes")
plt.show()
