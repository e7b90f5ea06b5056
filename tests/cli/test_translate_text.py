"""What a translator has learnt comes back character for character, with new names in place."""

import itertools
import re

import pytest
import sacrebleu
from typer.testing import CliRunner

from seqbook_cli.main import app

WHO, WHAT = ["I", "You", "We", "They"], ["tea", "rice", "milk", "fish", "bread", "soup"]
SOURCE = '{} said "{}" and/or "{}".'
LANGUAGES = {
    "zh": ("你好，{}要{}还是{}？", "我 你 我们 他们", "茶 米饭 牛奶 鱼 面包 汤"),
    "13a": (
        "{}\xa0:  «{}»\u2028и/или\x85\x0c▁<b>{}</b>\u202f?",
        "İyi McX 👩‍👩‍👧 שָׁלוֹם",
        "10³ ЧАЙ www.example.org e\u0301te\u0301 ሰላም น้ำ",
    ),
}


def translate(*arguments, typed=None):
    arguments = ["translate", *map(str, arguments)]
    return CliRunner().invoke(app, arguments, input=typed, catch_exceptions=False).stdout


@pytest.mark.parametrize(("tokeniser", "kind"), [("zh", "transformer"), ("13a", "recurrent")])
def test_text_and_names_come_back_and_the_score_is_sacrebleus(tokeniser, kind, tmp_path):
    form, (who, what) = LANGUAGES[tokeniser][0], map(str.split, LANGUAGES[tokeniser][1:])
    pairs = {
        SOURCE.format(WHO[n], WHAT[a], WHAT[b]): form.format(who[n], what[a], what[b])
        for n, (a, b) in itertools.product(range(4), itertools.permutations(range(6), 2))
    }
    file, model = tmp_path / "pairs.tsv", tmp_path / "model"
    file.write_text("".join(f"{s}\t{t}\n" for s, t in pairs.items()), "utf-8")
    printed = translate("train", file, "--out", model, "--model", kind, "--epochs", 25)

    found = translate("run", model, typed="\n".join(pairs)).split("\n")[:-1]
    assert found == list(pairs.values())
    rows = [row.split("\t") for row in (model / "test.tsv").read_text("utf-8").split("\n")[1:-1]]
    assert all(pairs[source] == reference == ours for source, reference, ours in rows)
    metric = sacrebleu.BLEU(tokenize=tokeniser)
    bleu = metric.corpus_score(found, [list(pairs.values())]).score
    assert f"Test BLEU {bleu:.1f} ({metric.get_signature()})" in printed

    for names in [("Placeholder", "4711"), ("Zoë O’Brien", "-3.5"), ("田中", "ann@example.org")]:
        sentence = SOURCE.format("You", *names)
        assert translate("run", model, sentence) == form.format(who[1], *names) + "\n"
    crowded = translate("run", model, "Ann said 71, 72, 73, 74 and 75 to Bob.")
    assert sorted(re.findall(r"Ann|Bob|7\d", crowded)) == [*map(str, range(71, 76)), "Ann", "Bob"]
