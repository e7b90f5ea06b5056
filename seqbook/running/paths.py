"""Leads a path from the student's own machine to the data file that the assignment gave them."""

import ast
import re
from collections.abc import Iterable
from pathlib import Path

_ELSEWHERE = re.compile(r"/|~/|[a-z]:/|https?://")


class ToDataFiles(ast.NodeTransformer):
    """For "/content/rides.csv", as Colab copies it, and for "Data\\Rides.csv" from Windows."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        self._paths = {name.lower(): folder / name for name in names}

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return node  # its constants are only parts of a path

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        sides = (
            s if isinstance(s, ast.Constant) else self.visit(s) for s in (node.left, node.right)
        )
        node.left, node.right = sides
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if not isinstance(node.value, str) or len(node.value) > 250:
            return node
        typed = node.value.replace("\\", "/").lower()
        if _ELSEWHERE.match(typed):
            last = typed.rpartition("/")[2]
            meant = [name for name in self._paths if typed.endswith(f"/{name}")]
            meant = meant or [name for name in self._paths if name.rpartition("/")[2] == last]
        else:
            meant = [typed] if typed in self._paths and not Path(node.value).exists() else []
        if len(meant) != 1:
            return node
        return ast.copy_location(ast.Constant(str(self._paths[meant[0]])), node)
