"""The IPython shell in which a notebook runs. It installs nothing, and opens no window."""

import ast
import builtins
import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import cache, lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell
from IPython.utils.text import LSString, SList

from seqbook.running.commands import SHELLS, is_harmless, lie_inside, without_installs

# They install, upload, wait for a person, or belong to Jupyter's own window.
_IGNORED = {
    *("pip", "conda", "mamba", "micromamba", "uv", "pastebin", "load", "loadpy", "tensorboard"),
    *("debug", "pdb", "ed", "edit", "less", "more", "man", "clear", "autosave", "connect_info"),
    "qtconsole",
}
_TAKE_PATHS = {"cd", "pushd", "run", "save", "store", "writefile", "file", "notebook", "logstart"}
_NEEDS_A_LOOP = re.compile(r"\b(await|async|create_task|get_running_loop)\b")


class ZMQInteractiveShell(InteractiveShell):
    """It has the name of Jupyter's shell, by which code tells that it is in a notebook."""

    kernel = SimpleNamespace()  # code looks for this too
    # What the running statement raised, and a command of its that was not run.
    error: BaseException | None = None
    refused = ""
    _cell_number = -1

    def init_history(self) -> None:
        self.config.HistoryManager.enabled = False  # `In` and `Out` stay, but no database is kept
        self.config.IPKernelApp.name = "seqbook"  # by which tqdm tells that it is in a notebook
        super().init_history()

    def settle_in(self, scratch: Path) -> None:
        """Takes up the process's folders, which were others when the shell was made."""
        self._scratch, self._is_isolated = scratch.resolve(), "SEQBOOK_ISOLATED" in os.environ
        self.home_dir = self.starting_dir = str(scratch)
        self.db = type(self.db)(scratch / ".ipython")

    def run_statement(
        self, source: str, index: int, typed: str = "", number: int = 0, name: str = ""
    ) -> None:
        """Runs one statement of a cell. `number` is the cell's in `In`, and `typed` its text."""
        self.error, self.refused = None, ""
        if getattr(sys.stdout, "closed", False):  # which Jupyter's would survive
            sys.stdout = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
        if number != self._cell_number:
            self._begin_cell(source, typed, number, name)
        filename, nodes = self._parsed(source, number)
        shows = "last_expr" if index == len(nodes) - 1 else "none"
        running = self.run_ast_nodes([nodes[index]], filename, shows, self.compile)
        with self.builtin_trap, self.display_trap:
            if _NEEDS_A_LOOP.search(source) and _NEEDS_A_LOOP.search(ast.unparse(nodes[index])):
                self.loop_runner(running)
            else:
                with contextlib.suppress(StopIteration):
                    running.send(None)

    def _begin_cell(self, source: str, typed: str, number: int, name: str) -> None:
        info = ExecutionInfo(typed, True, False, True, name or None)
        self.last_execution_result = ExecutionResult(info)
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", self.last_execution_result)
        self._cell_number = number
        self.execution_count += number - self.displayhook.prompt_count
        history: Any = self.history_manager
        for inputs in (history.input_hist_parsed, history.input_hist_raw):
            inputs += [""] * (number - len(inputs))  # the cells that were skipped
        if number:
            history.store_inputs(number, source, typed)
        self.events.trigger("pre_execute")
        self.events.trigger("pre_run_cell", info)

    @lru_cache(maxsize=1)  # noqa: B019  # there is one shell, and it lasts
    def _parsed(self, source: str, number: int) -> tuple[str, list[ast.stmt]]:
        filename = self.compile.cache(source, number)
        return filename, self.transform_ast(self.compile.ast_parse(source, filename)).body

    def showtraceback(self, exc_tuple: Any = None, *arguments: Any, **options: Any) -> None:
        self.error = self.error or (exc_tuple or sys.exc_info())[1]

    def _format_exception_for_storage(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        """IPython colours each traceback for its history, which takes longer than most cells."""
        return {}

    def showsyntaxerror(self, *arguments: Any, **options: Any) -> None:
        self.showtraceback()

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if not self._allows(magic_name, line):
            return None
        return super().run_line_magic(magic_name, _timed_once(magic_name, line), _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        magic = self._find_with_lazy_load("cell", magic_name)
        if magic and magic.__module__ == "IPython.core.magics.script":
            words = line.split() if magic_name == "script" else [magic_name]
            program = Path(next((w for w in words if w[0] != "-"), "")).name
            cell = without_installs(cell) if program in SHELLS else cell
            if not self._may_run(cell if program in SHELLS else program):
                return None
        if not self._allows(magic_name, line):
            return None
        return super().run_cell_magic(magic_name, _timed_once(magic_name, line), cell)

    def system(self, cmd: str) -> None:
        print(self._output_of(self.var_expand(cmd, depth=1)), end="")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> SList | LSString:
        output = self._output_of(self.var_expand(cmd, depth=depth + 1))
        return SList(output.splitlines()) if split else LSString(output)

    def _output_of(self, command: str) -> str:
        """IPython's own way needs a terminal, which the sandbox lacks."""
        if command.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        if not self._may_run(command := without_installs(command)):
            self.user_ns["_exit_code"] = 1
            return ""
        done = subprocess.run(
            command,
            shell=True,
            executable=shutil.which("bash") if os.name == "posix" else None,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.user_ns["_exit_code"] = done.returncode
        return done.stdout.decode(errors="replace")

    def _may_run(self, command: str) -> bool:
        if self._is_isolated or is_harmless(command, self._scratch):
            return True
        self.refused = command
        return False

    def _allows(self, magic: str, line: str) -> bool:
        if magic in _TAKE_PATHS and not self._is_isolated:
            words = shlex.split(self.var_expand(line, depth=2), posix=False)
            if not lie_inside((word.strip("'\">") for word in words), Path.cwd(), self._scratch):
                self.refused = f"%{magic} {line}"
                return False
        return magic not in _IGNORED

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "agg"

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def ask_exit(self) -> None:
        pass


def _timed_once(magic: str, line: str) -> str:
    """Nobody reads the timing, and repeating it would use up the notebook's time."""
    return "-n1 -r1 " + re.sub(r"(?<!\S)-[nr] ?\d+", "", line) if magic == "timeit" else line


@cache
def the_shell() -> ZMQInteractiveShell:
    """It starts no thread and keeps no file open, so it may be made before a fork."""
    with tempfile.TemporaryDirectory() as folder:
        shell: Any = ZMQInteractiveShell.instance(ipython_dir=folder, display_page=True)
        shell.settle_in(Path(folder))
        shell.extension_manager.load_extension("storemagic")  # as Jupyter does
        # What IPython imports on first use, it imports now.
        shell.run_statement("pass", 0)
        shell.display_formatter.format(0)
        shell.transform_cell("pass\npass")
        shell.logger.log("", "")
        for magic in ("time", "cd", "load_ext", "matplotlib", "config"):
            shell.find_line_magic(magic)
    builtins.input = lambda prompt="": ""
    return shell
