"""The instructor's side of seqbook. `Course` does all that the commands do."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grader.course import Course

__all__ = ["Course"]


def __getattr__(name: str) -> Any:
    """The sandbox's launcher is in this package, and students' processes inherit its imports."""
    if name not in __all__:
        raise AttributeError(name)
    from grader.course import Course

    return Course
