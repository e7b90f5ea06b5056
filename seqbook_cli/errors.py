"""Turns the errors that a user can mend into one line and exit code 2."""

import contextlib
from collections.abc import Iterator

import typer

from seqbook.errors import SeqbookError


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (SeqbookError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename2 or error.filename}: {error.strerror}."
        elif isinstance(error, OSError) and error.strerror:
            message = f"{error.strerror}."
        typer.echo(f"seqbook: {message}", err=True)
        raise typer.Exit(2) from None
    except ModuleNotFoundError as error:
        if error.name != "grader":
            raise
        from seqbook.messages import words  # help is spared the import

        typer.echo(f"seqbook: {words('start.only_for_learners')}", err=True)
        raise typer.Exit(2) from None
