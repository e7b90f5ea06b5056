"""How long a marker waits, in Chromium, in a class three times the usual size."""

import re
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from tools.benchmark.classes import BACKPROP, write_work
from tools.benchmark.timing import SCRIPTS, Report, seqbook

_ANSWERS, _READING_MS = 100, 300
# From a key press to the first frame in which the element has changed as wanted.
_WAIT = """async ([key, id, wanted]) => {
    const element = document.getElementById(id), before = element.dataset.group;
    const start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    const group = () => element.dataset.group;
    const isThere = () => wanted ? element.textContent === wanted : group() && group() !== before;
    do await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    while (!isThere());
    return performance.now() - start;
}"""


def measure(folder: Path, size: int, report: Report) -> None:
    from playwright.sync_api import sync_playwright

    ((question, model),) = BACKPROP.model_answers.items()
    for number in range(3 * size):
        answer = {question: f"Answer {number}. {model}"}
        write_work(folder / "class", f"s{number:05}", BACKPROP, BACKPROP.references | answer)
    seqbook("init", course := folder / "course")
    seqbook("grade", folder / "class", "--course", course)
    command = [str(SCRIPTS / "seqbook"), "mark", "--course", str(course), "--no-browser"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(a for line in server.stdout or () for a in re.findall(r"http\S+", line))
            report.figure(f"until the address is printed: {time.perf_counter() - started:.1f} s")
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(
                    executable_path=shutil.which("chromium")
                ).new_page()
                page.goto(f"{address}&marker=benchmark")
                page.wait_for_selector("#answer .written")
                saving, going_on = [], []
                for _ in range(min(_ANSWERS, 3 * size - 1)):
                    page.wait_for_timeout(_READING_MS)
                    saving.append(page.evaluate(_WAIT, ["f", "status", "Saved"]))
                    page.keyboard.press("2")  # so that a save is under way
                    going_on.append(page.evaluate(_WAIT, ["Enter", "answer", ""]))
                page.get_by_label("Edit item 1").click()
                page.get_by_label("Points, below 0").fill("0.5")
                started = time.perf_counter()
                page.keyboard.press("Enter")
                page.wait_for_selector("#item", state="hidden")
                rescoring = time.perf_counter() - started
        finally:
            server.terminate()
    for what, times in (("the next answer", going_on), ("a mark saved", saving)):
        report.figure(f"{what}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")
    report.figure(f"an item's points changed for {len(saving)} students: {rescoring:.1f} s")
    report.target("the next answer within 100 ms", max(going_on) < 100)
