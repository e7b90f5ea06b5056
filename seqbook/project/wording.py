"""What the project's functions say in a notebook, where no check has chosen a language."""

from seqbook.errors import SeqbookError
from seqbook.i18n import speaking
from seqbook.i18n.choosing import language_in_notebook, printable
from seqbook.messages import Message


def in_learners_language(words: Message) -> str:
    with speaking(printable(language_in_notebook("project"))):
        return words.render()


class ProjectError(SeqbookError):
    """The grader meets it too, so only a notebook shows it in the learner's language."""

    def __init__(self, words: Message) -> None:
        self.message = words
        super().__init__(words.render())

    def _render_traceback_(self) -> list[str]:
        return in_learners_language(self.message).splitlines()
