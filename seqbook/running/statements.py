"""Splits a cell into top-level statements, so that one bad line costs only itself."""

import ast
import re
import symtable
import warnings
from dataclasses import dataclass
from functools import lru_cache

MOST_CHARACTERS = 200_000
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_BLANKS = ("raise NotImplementedError()", "super().__init__()")
_CARRIES_PYTHON = re.compile(r"_magic\('(time|timeit|capture|prun)'")
_WRAPPING_MAGIC = re.compile(r"\A(\s*)%%(time|timeit|capture|prun)\b(.*)")
# IPython takes a cell of one line for a magic even without its "%".
_AUTOMAGIC = re.compile(
    r"\s*(?:(?:cd|ls|pip|conda|mkdir|load_ext|autoreload|matplotlib) +[^\s=(].*"
    r"|run +.*\.(?:py|ipynb)\b.*|env +\w+=.*|ls|pwd|whos?)\s*"
)
_MUTATOR = re.compile(
    r"add|append|clear|discard|extend|insert|load_state_dict|pop|remove|reverse|setdefault|sort"
    r"|update|\w+_"
)


@dataclass(frozen=True)
class Statement:
    # The whole cell as plain Python, and which of its statements this is.
    cell_source: str
    index: int
    line: int
    # Equal for two statements that differ only in comments and layout.
    meaning: str
    binds: frozenset[str]
    uses: frozenset[str]
    # The global names whose values it alters, as `config["rate"] = 1` does.
    alters: frozenset[str]
    # A definition, an import, or an assignment that calls nothing.
    is_definition: bool
    # A function or class in which nothing stands but `raise NotImplementedError()`.
    is_blank: bool
    # If it is a magic: the name, and the line or the cell's body that it is given.
    magic: str
    body: str


@lru_cache(maxsize=1024)
def statements_in(source: str) -> tuple[Statement, ...]:
    """Raises `SyntaxError` for a cell that IPython cannot read."""
    if len(source) > MOST_CHARACTERS:
        raise SyntaxError(f"the cell is longer than {MOST_CHARACTERS:,} characters")
    try:
        python = _as_python(source)
        return tuple(_statement(python, *found) for found in enumerate(parse(python).body))
    except (ValueError, RecursionError, MemoryError, RuntimeError) as error:
        raise SyntaxError(f"the cell cannot be read ({type(error).__name__})") from None


def readable_statements(*sources: str) -> list[Statement]:
    """Those of all the cells that can be read."""
    found: list[Statement] = []
    for source in sources:
        try:
            found += statements_in(source)
        except SyntaxError:
            continue
    return found


@lru_cache(maxsize=64)
def parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def imported_by(node: ast.AST) -> list[str]:
    """Not every name after `from` is a module's, which whoever imports them must allow for."""
    if isinstance(node, ast.ImportFrom):
        return [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def words_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _as_python(source: str) -> str:
    source = _unwrapped(source)
    if _AUTOMAGIC.fullmatch(source):
        source = "%" + source.strip()
    try:
        parse(source)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager  # slow to import

        # IPython drops leading blank lines; keeping them keeps the line numbers.
        blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
        return "\n" * blank_lines + TransformerManager().transform_cell(source)
    return source


def _unwrapped(source: str) -> str:
    """Takes off `%%time` and its like, or the whole cell would be one statement."""
    if not (found := _WRAPPING_MAGIC.match(source)):
        return source
    blank, magic, options = found.groups()
    keeps_output = magic == "capture" and re.search(r"(?<!\S)\w", options)
    if (keeps_output or magic == "timeit") and not re.search(r"(?m)^(def|class) ", source):
        return source  # it binds its variable, or keeps the cell's variables to itself
    empty_run = f"get_ipython().run_cell_magic('capture', {options.strip()!r}, 'pass')"
    return blank + (empty_run if keeps_output else "") + _unwrapped(source[found.end() :])


def _statement(cell_source: str, index: int, node: ast.stmt) -> Statement:
    meaning = ast.unparse(node)
    # IPython allows `await` outside a function, and Python's symbol table may not.
    table = symtable.symtable(re.sub(r"\b(await|async) ", "", meaning), "cell", "exec")
    binds = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
    inner = _inner_symbols(table)
    uses = {s.get_name() for s in [*table.get_symbols(), *inner] if s.is_referenced()}
    uses |= binds if isinstance(node, ast.AugAssign) else set()
    alters = _altered_names(node) & uses | {s.get_name() for s in inner if s.is_assigned()}
    magic, body = _magic(node)
    if magic in ("time", "capture"):
        binds = binds.union(*(each.binds for each in readable_statements(body)))
    if uses & {"eval", "exec", "globals"} or _CARRIES_PYTHON.search(meaning):
        uses |= words_in(meaning.replace("\\n", " "))
    elif "get_ipython" in uses and magic not in ("writefile", "file"):
        uses |= set(re.findall(r"[${](\w+)", meaning))
    assigns = isinstance(node, ast.Assign | ast.AnnAssign) and not any(
        isinstance(part, ast.Call) for part in ast.walk(node)
    )
    return Statement(
        cell_source=cell_source,
        index=index,
        line=node.lineno,
        meaning=meaning,
        binds=frozenset(binds),
        uses=frozenset(uses),
        alters=frozenset(alters),
        is_definition=isinstance(node, _DEFINITIONS) or assigns,
        is_blank=_is_blank(node),
        magic=magic,
        body=body,
    )


def _magic(node: ast.AST) -> tuple[str, str]:
    match node:
        case ast.Expr(value) | ast.Assign(value=value):
            return _magic(value)
        case ast.Call(
            ast.Attribute(attr="run_line_magic" | "run_cell_magic"),
            [ast.Constant(str(name)), *_, ast.Constant(str(body))],
        ):
            return name, body
    return "", ""


def _altered_names(node: ast.AST) -> set[str]:
    targets: list[ast.expr] = []
    match node:
        case ast.Assign(targets) | ast.Delete(targets):
            pass
        case ast.AugAssign(target) | ast.AnnAssign(target):
            targets = [target]
        case ast.Expr(ast.Call(ast.Attribute(attr=name) as method)) if _MUTATOR.fullmatch(name):
            targets = [method]
    names = {_owner(part) for each in targets for part in getattr(each, "elts", [each])}
    blocks = (getattr(node, block, []) for block in ("body", "orelse", "handlers", "finalbody"))
    return names.union(*(_altered_names(part) for block in blocks for part in block))


def _owner(target: ast.expr) -> str:
    """The `config` of `config["model"].size`, and nothing for a bare name."""
    if not isinstance(target, ast.Attribute | ast.Subscript):
        return ""
    return target.value.id if isinstance(target.value, ast.Name) else _owner(target.value)


def _is_blank(node: ast.stmt) -> bool:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return all(map(_is_blank, node.body[1:] if ast.get_docstring(node) else node.body))
    return isinstance(node, ast.Raise | ast.Expr) and ast.unparse(node) in _BLANKS


def _inner_symbols(table: symtable.SymbolTable) -> list[symtable.Symbol]:
    """The global names in its functions, classes and comprehensions."""
    return [
        symbol
        for child in table.get_children()
        for symbol in [*(s for s in child.get_symbols() if s.is_global()), *_inner_symbols(child)]
    ]
