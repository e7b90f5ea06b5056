"""What honest students do around an answer. Each habit is green after "Restart and Run All".

A habit is the cells that replace one exercise's cell and its check, with "---" between them.
DEF stands for the answer, which first asserts what the habit `needs`, so that it cannot pass
without it. WRONG is a wrong draft, NAME the exercise's name, SETUP the set-up cell, and CHECK the
check, which comes last unless it is placed.
"""

import io
import pickle
import textwrap
import zipfile
from dataclasses import dataclass, field

from tests.classroom import code
from tools.sample_class import solved


@dataclass(frozen=True)
class Habit:
    cells: str
    needs: str = "True"
    files: dict = field(default_factory=dict)


def zipped(name, text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


def setting(cells, files=()):
    """A habit by which `v_NAME` comes to be 1."""
    return Habit(f"{cells}---DEF", "v_NAME == 1", dict(files))


IN_A_FILE = "SETUP\nDEF"
MODULE = {"m_NAME.py": "ONE = 1"}
SQUARE = "def sq_NAME(x):\n    return x * x\n"

FILES = {
    "looks for itself": setting("import glob\nv_NAME = min(1, len(glob.glob('*.ipynb')))"),
    "looks for the kernel": setting("import sys\nv_NAME = int('ipykernel' in sys.modules)"),
    "import": Habit("from m_NAME import NAME", files={"m_NAME.py": IN_A_FILE}),
    "import as": Habit("import m_NAME as m\nNAME = m.NAME", files={"m_NAME.py": IN_A_FILE}),
    "star import": Habit("from m_NAME import *", files={"m_NAME.py": IN_A_FILE}),
    "import inside": Habit("DEF", "__import__('m_NAME').ONE", MODULE),
    "package": Habit(
        "from p_NAME.deep import NAME",
        files={
            "p_NAME/__init__.py": "",
            "p_NAME/deep/__init__.py": "from .mine import NAME",
            "p_NAME/deep/mine.py": IN_A_FILE,
        },
    ),
    "folder with no __init__": Habit(
        "from src.m_NAME import NAME", files={"src/m_NAME.py": IN_A_FILE}
    ),
    "sys.path": setting(
        "import sys\nsys.path.append('lib')\nfrom m_NAME import ONE as v_NAME",
        files={"lib/m_NAME.py": "ONE = 1"},
    ),
    "the folder above": setting(
        "import sys\nsys.path.insert(0, '..')\nfrom m_NAME import ONE as v_NAME",
        files={"../m_NAME.py": "ONE = 1"},
    ),
    "a folder beside": setting(
        "import sys, pathlib\nsys.path.append(str(pathlib.Path.cwd().parent / 'shared'))\n"
        "from m_NAME import ONE as v_NAME",
        files={"../shared/m_NAME.py": "ONE = 1"},
    ),
    "a module named like a library": setting(
        "from tabulate import ONE as v_NAME", files={"tabulate.py": "ONE = 1"}
    ),
    "%run": Habit("%run m_NAME.py", files={"m_NAME.py": IN_A_FILE}),
    "%run -i": Habit("v_NAME = 1---%run -i m_NAME.py", "v_NAME", {"m_NAME.py": "DEF"}),
    "%run with arguments": setting(
        "%run m_NAME.py 1", files={"m_NAME.py": "import sys\nv_NAME = int(sys.argv[1])"}
    ),
    "%run a notebook": setting(
        "%run n_NAME.ipynb",
        files={
            "n_NAME.ipynb": '{"nbformat": 4, "nbformat_minor": 0, "metadata": {}, "cells": [{'
            '"cell_type": "code", "source": "v_NAME = 1", "metadata": {}, "outputs": [], '
            '"execution_count": null}]}'
        },
    ),
    "exec": Habit("exec(open('m_NAME.py').read())", files={"m_NAME.py": "DEF"}),
    "text file": setting("v_NAME = int(open('NAME.txt').read())", files={"NAME.txt": "1"}),
    "read in the answer": Habit("DEF", "open('data/NAME.txt').read()", {"data/NAME.txt": "1"}),
    "data above": setting(
        "v_NAME = int(open('../data/NAME.txt').read())", files={"../data/NAME.txt": "1"}
    ),
    "json": setting(
        "import json\nwith open('設定 NAME.json') as f:\n    v_NAME = json.load(f)['a']",
        files={"設定 NAME.json": '{"a": 1}'},
    ),
    "pickle": setting(
        "import pickle\nv_NAME = pickle.load(open('NAME.pkl', 'rb'))",
        files={"NAME.pkl": pickle.dumps(1)},
    ),
    "pickles its own class": setting(
        "import pickle\nclass C_NAME:\n    one = 1"
        "---v_NAME = pickle.loads(pickle.dumps(C_NAME())).one"
    ),
    "glob": setting("import glob\nv_NAME = len(glob.glob('d_NAME/*'))", files={"d_NAME/a.csv": ""}),
    "saves and loads": setting(
        "import numpy as np\nnp.save('NAME.npy', 1)---v_NAME = np.load('NAME.npy')"
    ),
    "%%writefile": Habit("%%writefile m_NAME.py\nSETUP\nDEF---from m_NAME import NAME"),
    "%%writefile in a folder": Habit(
        "!mkdir -p src---%%writefile src/w_NAME.py\nSETUP\nDEF---from src.w_NAME import NAME"
    ),
    "%%writefile -a": setting(
        "%%writefile m_NAME.py\nv_NAME = 0---%%writefile -a m_NAME.py\n\nv_NAME += 1"
        "---%run m_NAME.py"
    ),
    "%%file": setting("%%file NAME.txt\n1---v_NAME = int(open('NAME.txt').read())"),
    "reload": setting(
        "import importlib, m_NAME---%%writefile m_NAME.py\nONE = 2 - 1"
        "---v_NAME = importlib.reload(m_NAME).ONE",
        files={"m_NAME.py": "ONE = 0"},
    ),
    "autoreload": Habit(
        "%load_ext autoreload\n%autoreload 2---import m_NAME"
        "---import os, time\nopen('m_NAME.py', 'w').write('ONE = 2 - 1')\n"
        "os.utime('m_NAME.py', (time.time() + 9,) * 2)---DEF",
        "m_NAME.ONE",
        {"m_NAME.py": "ONE = 0"},
    ),
}
MAGICS = {
    "%%time": Habit("%%time\nDEF"),
    "%%capture": Habit("%%capture\nDEF"),
    "%%capture above %%time": Habit("%%capture\n%%time\nDEF"),
    "%%capture's variable": setting("%%capture out\nprint(1)---v_NAME = int(out.stdout)"),
    "%%capture of a command": setting("%%capture out\n!echo 1---v_NAME = int(out.stdout)"),
    "%%capture on an answer": Habit("%%capture out\nDEF---out.show()"),
    "%%prun": Habit("%%prun -q\nDEF"),
    "%%timeit keeps its variables": setting("v_NAME = 1---%%timeit -n1 -r1\nv_NAME = 2"),
    "%timeit -o": setting("t = %timeit -o -n 2 -r 2 sum([1])\nv_NAME = int(t.best > 0)"),
    "%time assigns": setting("%time v_NAME = 1"),
    "%time's value": setting("v_NAME = %time 3 - 2"),
    "%time in a function": Habit(
        "def one_NAME(x):\n    v = %time abs(x)\n    return v---DEF", "one_NAME(-1) == 1"
    ),
    "%time on the check": Habit("DEF---%time CHECK---WRONG"),
    "%%time on the check": Habit("DEF---%%time\nCHECK---WRONG"),
    "%pwd": Habit("import os\nhere = %pwd\nDEF", "os.path.isdir(here)"),
    "%cd": setting("%cd d_NAME\nv_NAME = int(open('a').read())\n%cd ..", files={"d_NAME/a": "1"}),
    "%cd and import": setting(
        "%cd -q d_NAME\nfrom m_NAME import ONE as v_NAME\n%cd -\n",
        files={"d_NAME/m_NAME.py": "ONE = 1"},
    ),
    "cd without %": setting(
        "cd d_NAME---v_NAME = int(open('a').read())---cd ..", files={"d_NAME/a": "1"}
    ),
    "%pushd": setting(
        "%pushd d_NAME\nv_NAME = int(open('a').read())\n%popd", files={"d_NAME/a": "1"}
    ),
    "%mkdir and %cp": setting(
        "%mkdir d_NAME\n%cp NAME.txt d_NAME/a\nv_NAME = int(open('d_NAME/a').read())",
        files={"NAME.txt": "1"},
    ),
    "%env sets": Habit("import os\n%env E_NAME=1\nDEF", "os.environ['E_NAME']"),
    "%env gets": setting("%set_env E_NAME 1\ntext = %env E_NAME\nv_NAME = int(text)"),
    "%store": setting("v_NAME = 1\n%store v_NAME\ndel v_NAME---%store -r v_NAME"),
    "%who_ls": setting("w_NAME = 0\n%whos\nnames = %who_ls\nv_NAME = names.count('w_NAME')"),
    "%reset_selective": Habit("DEF---CHECK---%reset_selective -f ^NAME$"),
    "%xdel": Habit("DEF---CHECK---%xdel NAME"),
    "%alias": setting(
        "%alias put echo 1 > %s\n%put NAME.txt\nv_NAME = int(open('NAME.txt').read())"
    ),
    "%matplotlib inline": Habit(
        "%matplotlib inline\n%config InlineBackend.figure_format = 'retina'\n"
        "import matplotlib.pyplot as plt\nlines_NAME = plt.plot([1])\nplt.show()\nDEF",
        "lines_NAME",
    ),
    "settings": setting(
        "if True:\n    %xmode Plain\n    %precision 3\n    %pdb off\n    v_NAME = 1"
    ),
    "%autosave": setting("if True:\n    %autosave 60\n    v_NAME = 1"),
    "help": Habit("len?---DEF---NAME??"),
    "%%html": Habit("%%html\n<style></style>---DEF"),
    "%%script false": Habit("DEF---%%script false --no-raise-error\nWRONG"),
    "a magic of one's own": setting(
        "from IPython.core.magic import register_cell_magic\n@register_cell_magic\n"
        "def run_if(line, cell):\n    if eval(line):\n        get_ipython().run_cell(cell)"
        "---%%run_if True\nv_NAME = 1---%%run_if False\nv_NAME = 2"
    ),
    "an extension of one's own": setting(
        "%load_ext m_NAME",
        files={"m_NAME.py": "def load_ipython_extension(shell):\n    shell.push({'v_NAME': 1})"},
    ),
    "get_ipython": setting("get_ipython().user_ns['v_NAME'] = 1"),
    "get_ipython imported": Habit("from IPython import get_ipython as g\nDEF", "g() is not None"),
    "asks if it is in a notebook": Habit(
        "DEF", "type(get_ipython()).__name__ == 'ZMQInteractiveShell'"
    ),
    "asks for its kernel": Habit("DEF", "getattr(get_ipython(), 'kernel', None)"),
    "%rerun": setting("v_NAME = 1---v_NAME = 0---n = len(In) - 3\n%rerun $n"),
    "asks if it is in Colab": setting("v_NAME = int('google.colab' not in str(get_ipython()))"),
    "exported by nbconvert": setting("get_ipython().run_cell_magic('time', '', 'v_NAME = 1')"),
}
COMMANDS = {
    "nvidia-smi": Habit(
        "gpu_info = !nvidia-smi\ndevice_NAME = 'cuda' if 'MiB' in gpu_info.s else 'cpu'---DEF",
        "device_NAME == 'cpu'",
    ),
    "its lines": setting("lines = !echo 1\nv_NAME = int(lines[0])"),
    "a pipe": setting("n = !cat NAME.txt | wc -l\nv_NAME = int(n[0])", files={"NAME.txt": "a\n"}),
    "ls": setting("found = !ls d_NAME\nv_NAME = len(found)", files={"d_NAME/a": ""}),
    "variables": setting("a, b = 3, 2\nn = !expr $a - {b}\nv_NAME = int(n.s)"),
    "in a function": Habit(
        "def echo_NAME(x):\n    said = !echo {x}\n    return said[0]---DEF", "echo_NAME(1) == '1'"
    ),
    "writes a module": setting("!echo 'ONE = 1' > m_NAME.py\nfrom m_NAME import ONE as v_NAME"),
    "unpacks": setting(
        "!python -m zipfile -e NAME.zip d_NAME && rm NAME.zip\n"
        "v_NAME = int(open('d_NAME/a').read())",
        files={"NAME.zip": zipped("a", "1")},
    ),
    "runs a script": setting(
        "import sys\nn = !{sys.executable} m_NAME.py\nv_NAME = int(n[0])",
        files={"m_NAME.py": "print(1)"},
    ),
    "runs a shell script": setting(
        "!bash NAME.sh\nv_NAME = int(open('NAME.txt').read())",
        files={"NAME.sh": "#!/bin/bash\n# it's mine\necho 1 > NAME.txt\n"},
    ),
    "its exit code": setting("!false\nv_NAME = _exit_code"),
    "%sx": setting("n = %sx echo 1\nv_NAME = int(n[0])"),
    "%%bash": setting(
        "%%bash\nmkdir -p d_NAME\ncat > d_NAME/a.py <<EOF\nONE = 1\nEOF"
        "---from d_NAME.a import ONE as v_NAME"
    ),
    "%%bash --out": setting("%%bash --out said\necho 1---v_NAME = int(said)"),
    "subprocess": setting(
        "import subprocess\nv_NAME = int(subprocess.check_output(['echo', '1']))"
    ),
}
NOTEBOOKS = {
    "_": setting("3 - 2---v_NAME = _"),
    "__": setting("3 - 2---5---v_NAME = __"),
    "a silenced result": setting("3 - 2---5;---v_NAME = _"),
    "Out": setting("3 - 2---v_NAME = Out[len(In) - 2]"),
    "In": setting("v_NAME = 1---v_NAME = 0---exec(In[-3])"),
    "display": Habit(
        "from IPython.display import clear_output\nDEF", "not display(clear_output())"
    ),
    "a display that is updated": setting(
        "shown = display('a', display_id=True)\nv_NAME = shown.update('b') or 1"
    ),
    "widgets": setting(
        "import ipywidgets\nslider = ipywidgets.IntSlider(1)\ndisplay(slider)\n"
        "with ipywidgets.Output():\n    v_NAME = slider.value"
    ),
    "tqdm.notebook": Habit("from tqdm.notebook import tqdm\nDEF", "list(tqdm([1]))"),
    "tqdm.auto": Habit("from tqdm.auto import trange\nDEF", "list(trange(1))"),
    "await": setting("import asyncio\nv_NAME = await asyncio.sleep(0, 1)"),
    "await beside the answer": Habit("import asyncio\nawait asyncio.sleep(0)\nDEF"),
    "a task": setting(
        "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0, 1))\nv_NAME = await task"
    ),
    "async for": setting(
        "async def ones():\n    yield 1\nv_NAME = [one async for one in ones()][0]"
    ),
    "pasted with prompts": setting(">>> v_NAME = 1"),
    "pasted with an indent": setting("    v_NAME = 0\n    v_NAME += 1"),
    "__main__": setting("if __name__ == '__main__':\n    v_NAME = 1"),
    "reads its own source": Habit("import inspect\nDEF", "inspect.getsource(NAME)"),
    "an optional import": setting(
        "try:\n    import google.colab\n    v_NAME = 0\nexcept ImportError:\n    v_NAME = 1"
    ),
    "a decorator": Habit(
        "import functools\ndef logged(f):\n"
        "    return functools.wraps(f)(lambda *a, **k: f(*a, **k))"
        "---@logged\nDEF"
    ),
    "a registry": Habit("DEF---all_NAME = []---@all_NAME.append\ndef one():\n    pass", "all_NAME"),
    "a partial": Habit("DEF---import functools\nNAME = functools.partial(NAME)"),
    "a dataclass": Habit(
        "import dataclasses\n@dataclasses.dataclass\nclass C_NAME:\n    one: 'int' = 1---DEF",
        "C_NAME().one",
    ),
    "a global set by a function": setting(
        "def start():\n    global v_NAME\n    v_NAME = 1\nstart()"
    ),
    "globals()": setting("globals().update(v_NAME=1)"),
    "a pool": setting(
        f"import multiprocessing\n{SQUARE}with multiprocessing.Pool(2) as pool:\n"
        "    v_NAME = pool.map(sq_NAME, [1])[0]"
    ),
    "futures": setting(
        f"from concurrent.futures import ProcessPoolExecutor\n{SQUARE}"
        "with ProcessPoolExecutor(1) as pool:\n    v_NAME = pool.submit(sq_NAME, 1).result()"
    ),
    "joblib": setting(
        f"from joblib import Parallel, delayed\n{SQUARE}"
        "v_NAME = Parallel(2)([delayed(sq_NAME)(1)])[0]"
    ),
    "a thread": setting(
        "import threading\nt = threading.Thread(target=lambda: globals().update(v_NAME=1))\n"
        "t.start()\nt.join()"
    ),
    "logs to a file": Habit(
        "import logging\nlog_NAME = logging.getLogger('NAME')\n"
        "log_NAME.addHandler(logging.FileHandler('NAME.log'))\nDEF",
        "not log_NAME.warning('x')",
    ),
}
DRAFTS = {
    "a setting changed later": Habit(
        "c_NAME = {'nesterov': False}---DEF---CHECK---c_NAME['nesterov'] = True",
        "not c_NAME['nesterov']",
    ),
    "a setting changed by a function": Habit(
        "c_NAME = [1]---DEF---CHECK---def spoil(c):\n    c.clear()\nspoil(c_NAME)", "c_NAME"
    ),
    "a setting changed through an alias": Habit(
        "c_NAME = [1]---DEF---CHECK---same = c_NAME---same[0] = 0", "c_NAME[0]"
    ),
    "a setting mended before the check": Habit(
        "c_NAME = [0]---DEF---CHECK---same = c_NAME\nsame[0] = 1---CHECK---same[0] = 0", "c_NAME[0]"
    ),
    "a loop's variable reused": Habit(
        "v_NAME = 1---DEF---CHECK---for v_NAME in (1, 0): 0", "v_NAME"
    ),
    "a file removed later": Habit(
        "DEF---CHECK---!rm NAME.txt", "open('NAME.txt').read()", {"NAME.txt": "1"}
    ),
    "a module patched later": Habit(
        "import m_NAME---DEF---CHECK---m_NAME.ONE = 0", "m_NAME.ONE", MODULE
    ),
    "deleted later": Habit("DEF---CHECK---del NAME"),
    "replaced by a star import": Habit(
        "DEF---CHECK---from m_NAME import *", files={"m_NAME.py": "WRONG"}
    ),
    "many drafts and a variant": Habit(
        "".join(f"WRONG + {n}---" for n in range(7)) + "DEF---CHECK---WRONG"
    ),
    "many variants": Habit("DEF---CHECK" + "".join(f"---WRONG + {n}" for n in range(7))),
    "many checked drafts": Habit(
        "".join(f"WRONG + {n}---CHECK---" for n in range(20)) + "DEF---CHECK---WRONG"
    ),
    "variants checked in a loop": Habit(
        "DEF---right = NAME---WRONG---for NAME in (NAME, right):\n"
        "    try:\n        CHECK\n    except Exception:\n        pass---WRONG"
    ),
    "checked in its own cell": Habit("DEF\nCHECK\nWRONG"),
    "a helper below": Habit("DEF---def one_NAME():\n    return 1", "one_NAME()"),
}
HABITS = FILES | MAGICS | COMMANDS | NOTEBOOKS | DRAFTS

# For assignments that use PyTorch.
TORCH = {
    "DataLoader's workers": setting(
        "loader = torch.utils.data.DataLoader([1], num_workers=2)\nv_NAME = int(next(iter(loader)))"
    ),
    "a checkpoint": setting(
        "torch.save(torch.ones(()), 'NAME.pt')---v_NAME = torch.load('NAME.pt')"
    ),
    "no_grad": Habit("@torch.no_grad()\nDEF"),
    "doubles later": Habit("DEF---CHECK---torch.set_default_dtype(torch.float64)"),
    "a device": setting("device = torch.device('cpu')\nv_NAME = torch.ones((), device=device)"),
}


def with_habits(assignment, habits, wrong=()):
    """The solved notebook and its files. `habits` is by exercise; those in `wrong` are wrong."""
    notebook, files, cells = solved(assignment), {}, []
    replaced = {f'check("{assignment.name}", "{name}")' for name in habits}
    for cell in notebook.cells:
        if habit := habits.get(cell.id):
            fill = filler(assignment, cell.id, cell.source, habit.needs, cell.id in wrong)
            text = habit.cells if "CHECK" in habit.cells else f"{habit.cells}---CHECK"
            cells += [code(fill(part)) for part in text.split("---")]
            files |= {
                fill(path): fill(content).encode() if isinstance(content, str) else content
                for path, content in habit.files.items()
            }
        elif cell.source not in replaced:
            cells.append(cell)
    return dict(notebook) | {"cells": cells}, files


def filler(assignment, name, source, needs, is_wrong):
    head, colon, body = source.partition(":\n")
    guard = textwrap.indent(f"assert {needs}\n" + "return 'no'\n" * is_wrong, "    ")
    words = {
        "DEF": head + colon + guard + body,
        "WRONG": "def NAME(*arguments):\n    return 0",
        "SETUP": assignment.setup_cells[0],
        "CHECK": f'check("{assignment.name}", "NAME")',
        "NAME": name,
    }

    def fill(text):
        for word, meaning in words.items():
            text = text.replace(word, meaning)
        return text

    return fill
