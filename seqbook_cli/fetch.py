"""`seqbook fetch`: every download of the course at once, for use without a connection."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from seqbook.data.fetch import DataFile, cache_folder, read_file, registry
from seqbook.errors import SeqbookError
from seqbook.i18n import reworded, speaking
from seqbook.i18n.choosing import language_in_terminal
from seqbook.messages import listed, words
from seqbook_cli.terminal import say

# What gets one file or model and returns its size in bytes, by the name that a failure shows.
Parts = dict[str, Callable[[], int]]


def fetch(models: bool) -> int:
    with speaking(language_in_terminal(Path())):
        return _fetch(models)


def _fetch(models: bool) -> int:
    say(words("fetch.kept_in", folder=str(cache_folder())))
    groups: dict[str, Parts] = {
        dataset: {file.name: partial(_file_size, file) for file in files}
        for dataset, files in registry().items()
    }
    if models:
        groups |= _model_groups()
    missing: dict[str, str] = {}
    total = sum(_fetch_group(name, parts, missing) for name, parts in groups.items())
    if not missing:
        say(words("fetch.all_here" if models else "fetch.all_but_models", size=_megabytes(total)))
        return 0
    for reason in missing.values():
        say(f"\n{reason}")
    say("\n" + words("fetch.still_missing", parts=listed(missing)), "red")
    say(words("fetch.try_again", size=_megabytes(total)))
    return 1


def _fetch_group(name: str, parts: Parts, missing: dict[str, str]) -> int:
    """Adds each failure to `missing`, and returns the size of what is here."""
    size = 0
    for part, get in parts.items():
        try:
            size += get()
        except SeqbookError as error:
            missing[part] = reworded(str(error))
        except OSError as error:
            missing[part] = words("fetch.not_stored", part=part, reason=str(error))
    if failed := len(parts.keys() & missing.keys()):
        say(f"✗ {name:24} {words('fetch.some_missing', missing=failed, count=len(parts))}", "red")
    else:
        say(f"✓ {name:24} {_megabytes(size):>10}", "green")
    return size


def _file_size(file: DataFile) -> int:
    return len(read_file(file))


def _model_groups() -> dict[str, Parts]:
    from seqbook.data.models import MODELS, fetch_model  # the hub's client is slow to import

    def size(name: str) -> int:
        folder = fetch_model(name)
        return sum((folder / file).stat().st_size for file in MODELS[name].files)

    megabytes = sum(model.megabytes for model in MODELS.values())
    say(words("fetch.models", megabytes=megabytes))
    say(words("fetch.models_optional"))
    return {name: {name: partial(size, name)} for name in MODELS}


def _megabytes(size: int) -> str:
    return f"{size / 10**6:,.1f} MB"
