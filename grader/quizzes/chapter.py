"""A chapter's quiz as plain Markdown, which reads in Jupyter, on a code host and on paper.

On the site, `book/_static/quiz.js` makes it interactive, from the attributes of each `<details>`.
"""

from string import ascii_uppercase

from grader.quizzes.questions import quiz_names, read_quiz
from grader.quizzes.variants import Variant, book_variant, plain_number
from seqbook.i18n import current_language, speaking
from seqbook.messages import message


def with_quiz(cell: str, name: str) -> str:
    return cell.replace(_marker(name), _quiz(name)) if _marker(name) in cell else cell


def without_quiz(cell: str, name: str) -> str:
    """A stored chapter's cell as its source has it. A quiz is translated before it is filled in."""
    if "<details data-answer" not in cell or name not in quiz_names():
        return cell
    with speaking("en"):
        return cell.replace(_quiz(name), _marker(name))


def _marker(name: str) -> str:
    return f"<!-- quizzes/{name}.toml -->"


def _quiz(name: str) -> str:
    variants = enumerate(map(book_variant, read_quiz(name)), start=1)
    return "\n\n".join(_question(*each) for each in variants)


def _question(number: int, variant: Variant) -> str:
    blocks = [f"**{number}.** {variant.text}"]
    if variant.tolerance is None:
        labels = dict(zip(variant.options, ascii_uppercase, strict=False))
        blocks.append("\n".join(f"- **{labels[o]}.** {o.text}" for o in variant.options))
        key, others = f'data-answer="{labels[variant.right]}"', "quiz.other_options"
    else:
        labels = {option: option.text for option in variant.options}
        mistakes = " ".join(plain_number(option.value) for option in variant.wrong)
        key = (
            f'data-answer="{plain_number(variant.right.value)}" '
            f'data-tolerance="{plain_number(variant.tolerance)}" data-mistakes="{mistakes}"'
        )
        others = "quiz.other_numbers"
    colon = ": " if current_language() == "en" else "："
    blocks += [
        f"<details {key}><summary>{message('quiz.summary', number=number).render()}</summary>",
        message("quiz.answer", answer=labels[variant.right], why=variant.right.why).render(),
        message(others).render(),
        "\n".join(f"- **{labels[option]}**{colon}{option.why}" for option in variant.wrong),
        "</details>",
    ]
    return "\n\n".join(blocks)
