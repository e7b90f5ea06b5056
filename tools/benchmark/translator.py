"""`seqbook translate`, for each kind of model: training on Multi30k, and files of three sizes."""

from pathlib import Path

from seqbook.data.parallel import german_pairs
from tools.benchmark.timing import Report, seqbook

EPOCHS = {"recurrent": 2, "transformer": 4}


def measure(folder: Path, size: int, report: Report) -> None:
    """No sentence that it translates was trained on."""
    corpus, pairs = german_pairs("train"), folder / "pairs.tsv"
    split = min(100 * size, len(corpus) // 2)
    training, unseen = corpus[:split], corpus[split:]
    lines = ("\t".join(" ".join(sentence.split()) for sentence in pair) for pair in training)
    pairs.write_text("\n".join(lines), "utf-8")
    for kind, epochs in EPOCHS.items():
        model, source = folder / kind, folder / "source.txt"
        options = "--out", model, "--model", kind, "--epochs", epochs
        seconds = seqbook("translate", "train", pairs, *options).seconds
        report.figure(f"{kind}: train, {epochs} epochs of {len(training)} pairs: {seconds:.1f} s")
        for count in (1, 10 * size, 100 * size):
            sentences = [german for german, _ in unseen[:count]]
            source.write_text("\n".join(sentences), "utf-8")
            seconds = seqbook("translate", "run", model, "--file", source).seconds
            report.figure(f"{kind}: run, {len(sentences)} lines: {seconds:.1f} s")
