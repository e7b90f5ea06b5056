"""For Matplotlib: as in Jupyter, showing the figures closes them. Nothing is drawn."""

from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg

FigureCanvas = FigureCanvasAgg


def show(*arguments: object, **options: object) -> None:
    pyplot.close("all")
