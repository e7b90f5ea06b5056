"""Shows Markdown as Jupyter does, with mathematics and pictures, and nothing in it that can run.

Jupyter takes the mathematics out before Markdown sees it, and so do we.
"""

import base64
import posixpath
import re
import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML

from grader.records import Picture
from seqbook.messages import words
from seqbook.running.notebooks import picture_digest

_MOST_CHARACTERS, _MOST_REPEATS = 100_000, 3
_WITHIN = r"(?:(?!\n[ \t]*\n)(?:\\.|[^\\$])){1,2000}?"  # one paragraph
_PARTS = re.compile(
    r"(?P<code>^[ ]{0,3}(?P<fence>`{3,9}|~{3,9})[^\n`]*\n.*?(?:^[ ]{0,3}(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,9})[^`\n][^\n]{0,500}?(?<!`)(?P=ticks)|`[^`\n]`|\\{1,2}\$)"
    rf"|\$\$(?P<display>{_WITHIN})\$\$|\\\\?\[(?P<bracketed>{_WITHIN})\\\\?\]"
    r"|(?P<environment>\\begin\{(?P<name>[a-zA-Z]{1,20}\*?)\}.{0,4000}?\\end\{(?P=name)\})"
    rf"|\$(?P<inline>{_WITHIN})\$|\\\\?\((?P<round>{_WITHIN})\\\\?\)"
    r"|<(?P<tag>/?(?:[bius]|br|em|strong|su[bp]))\s*/?>",
    re.DOTALL | re.MULTILINE,
)
_PICTURE = re.compile(
    r"""!\[[^\]\n]{0,200}\]\(\s*+(?:<([^<>\n]++)>|((?:[^()"\n]++|\([^()\n]*+\))++))"""
    r"""\s*+(?:"[^"\n]*+")?\)|<img\b[^<>]{0,200}?\bsrc\s*=\s*["']([^"']+)["'][^<>]{0,200}>"""
)
# Stands for a part that Markdown must not see. Nobody can type it, since nobody can guess it.
_OPEN, _CLOSE = f"\ue000{secrets.token_hex(8)}", "\ue001"
_HELD = re.compile(rf"{_OPEN}(\d+){_CLOSE}")
_MACROS = {"mbox": r"\text", "hbox": r"\text", "bm": r"\boldsymbol"}
# Without the prefix, a student's \label could take the id of one of the page's own fields.
_TEX = LatexToMathML(
    macros=_MACROS, id_prefix="tex-", allow_unreliable_rendering=True, fancy_error=False
)
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKDOWN.disable(["image", "autolink", "reference"])


def _block(_: Any, tokens: list[Any], place: int, *rest: Any) -> str:
    return f"<pre>{escape(tokens[place].content)}</pre>"


def _link_end(_: Any, tokens: list[Any], place: int, *rest: Any) -> str:
    address = next(t for t in tokens[place::-1] if t.type == "link_open").attrs["href"]
    return f" ({escape(unquote(address))})" if "://" in address else ""


# No attribute is made of the text, so what is put back into it is always between tags.
_MARKDOWN.add_render_rule("fence", _block)
_MARKDOWN.add_render_rule("link_open", lambda *_: "")
_MARKDOWN.add_render_rule("link_close", _link_end)


def as_html(text: str, pictures: Sequence[Picture] = (), others: Sequence[Picture] = ()) -> Markup:
    """The `others` are shown only if the text names them."""

    def part(found: re.Match[str]) -> str:
        if tag := found["tag"]:
            return f"<{tag}>" if _is_closed(tag, text) else escape(found[0])
        return _mathml(found) or Markup('<code title="{}">{}</code>').format(
            words("feedback.not_typeset"), found[0]
        )

    return Markup(_converted(text, pictures, others, _MARKDOWN.render, part, _picture_html))


def as_inert_markdown(text: str, pictures: Sequence[Picture] = ()) -> str:
    """For a notebook's cell, whose attachments are the pictures by their digests."""

    def inert(text: str) -> str:
        return re.sub(r"(<|\](?=[(:\[])|\\(?=[(\[a-z]))", "\\1\u200b", text).replace("$", "＄")

    def part(found: re.Match[str]) -> str:
        is_math = not found["tag"] and _mathml(found)
        return found[0].replace("<", r"\lt ").replace("](", "] (") if is_math else inert(found[0])

    return _converted(
        text, pictures, (), inert, part, lambda each: f"![](attachment:{each.digest})"
    )


def _picture_html(picture: Picture) -> str:
    source = f"data:{picture.media_type};base64,{base64.b64encode(picture.content).decode()}"
    return Markup('<img alt="{}" src="{}">').format(words("feedback.picture"), source)


def _converted(
    text: str,
    pictures: Sequence[Picture],
    others: Sequence[Picture],
    convert: Callable[[str], str],
    part: Callable[[re.Match[str]], str],
    show: Callable[[Picture], str],
) -> str:
    """Pictures that the text does not place come after it."""
    held, waiting, shown = list[str](), list(dict.fromkeys(pictures)), Counter[str]()

    def hold(made: str) -> str:
        held.append(str(made))
        return f"{_OPEN}{len(held) - 1}{_CLOSE}"

    def placed(found: re.Match[str]) -> str:
        target = unquote("".join(found.groups("")).strip())
        if not (picture := _called(target, [*waiting, *pictures, *others])):
            return words("feedback.no_picture", target=target[:200])
        waiting[:] = [each for each in waiting if each != picture]
        shown[picture.digest] += 1
        return (
            hold(show(picture))
            if shown[picture.digest] <= _MOST_REPEATS
            else words("feedback.same_picture")
        )

    text = _PICTURE.sub(placed, text)
    if len(text) > _MOST_CHARACTERS:
        text = re.sub(f"{_OPEN[0]}[^{_CLOSE}]{{0,30}}$", "", text[:_MOST_CHARACTERS])
        text = f"{text}\n\n{words('feedback.cut_off', most=_MOST_CHARACTERS)}"
    text = _PARTS.sub(lambda m: m[0] if m["code"] or _OPEN in m[0] else hold(part(m)), text)
    made = _HELD.sub(lambda m: held[int(m[1])], convert(text))
    return "\n\n".join([made, *map(show, waiting)])


def _called(target: str, pictures: list[Picture]) -> Picture | None:
    if target.startswith("data:"):
        target = picture_digest(target.partition(",")[2])
    name = posixpath.normpath(target.removeprefix("attachment:").replace("\\", "/"))
    return next((each for each in pictures if name in (each.digest, *each.names)), None)


def _mathml(found: re.Match[str]) -> str:
    inline = found["inline"] or found["round"]
    tex = inline or found["display"] or found["bracketed"] or found["environment"]
    tex = re.sub(r"\\tag\*?\{([^{}]*)\}", r"\\qquad\\text{(\1)}", tex)
    tex = re.sub(r"\{(?:eqnarray|align|alignat)\*?\}", "{align*}", tex)
    tex = re.sub(r"\{(equation|gather)\}", r"{\1*}", tex)  # Jupyter numbers nothing
    if "\\\\" in tex and "\\begin" not in tex:
        tex = rf"\begin{{gathered}}{tex}\end{{gathered}}"
    try:
        is_too_deep = tex.count("\\") + tex.count("{") > 600
        return "" if is_too_deep else _TEX.convert_with_local_state(tex, displaystyle=not inline)
    except (LatexError, ValueError):
        return ""


def _is_closed(tag: str, text: str) -> bool:
    """`<s>` alone is a token, and must not strike out the rest of the page."""
    name = tag.lstrip("/")
    return name == "br" or (name != "s" and text.count(f"<{name}>") == text.count(f"</{name}>"))
