import csv
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqbook.errors import SeqbookError
from seqbook.translation import pairs_file
from seqbook.translation.capitals import learn_capitals
from seqbook.translation.lines import arriving_lines
from seqbook.translation.pairs_file import describe_left_out, read_aligned, read_pairs

PLAIN = [("Go.", "Va !"), ("I'm cold.", "J'ai froid."), ("Who won?", "Qui a gagné ?")]
AWKWARD = [
    ("Hello, Tom.", "Bonjour, Tom."),
    ('"Stop," he said.', '"Arrête", dit-il.'),
    ('"Never."', '"Jamais."'),
    ('"It begins here', '"Ça commence ici'),
    ('and ends here."', 'et finit ici."'),
    ("I came; I saw.", "Je suis venu ; j'ai vu."),
]
CREDIT = "CC-BY 2.0 (France) Attribution: tatoeba.org #2877272 (CM) & #1158250 (Wittydev)"


@pytest.fixture
def read(tmp_path):
    def read(content, reverse=False):
        path = tmp_path / "pairs.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_pairs(path, reverse)

    return read


def typed(pattern, pairs=PLAIN):
    return "".join(pattern.format(s=s, t=t, n=n) for n, (s, t) in enumerate(pairs))


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


FORMS = {
    "tabs": typed("{s}\t{t}\n"),
    "commas": typed("{s},{t}\n"),
    "semicolons": typed("{s};{t}\n"),
    "bars": typed("{s} ||| {t}\n"),
    "spaces around commas": typed(" {s} , {t} \n"),
    "spaces around quotes": typed(' "{s}" , "{t}" \n'),
    "BOM and CRLF": "\ufeff" + typed("{s}\t{t}\r\n"),
    "CR": typed("{s},{t}\r"),
    "no last newline": typed("{s}\t{t}\n").rstrip(),
    "empty rows": typed("\n{s},{t}\n,\n  \n,,,\n"),
    "empty columns": typed(",{s},{t},,\n"),
    "a stray separator": typed("{s},{t}\n").replace("!", "!,"),
    "ManyThings": typed("{s}\t{t}\t" + CREDIT + "\n"),
    "ManyThings with commas": typed("{s},{t}," + CREDIT + "\n"),
    "Tatoeba": typed("12{n}\t{s}\t34{n}\t{t}\n"),
    "language codes": typed("{n}\teng\t{s}\tfra\t{t}\n"),
    "header": "English\tFrench\n" + typed("{s}\t{t}\n"),
    "header in capitals": "\ufeffSOURCE,TARGET\n" + typed("{s},{t}\n"),
    "header of codes": "en;fr\n" + typed("{s};{t}\n"),
    "header of phrases": "English words/sentences,French words/sentences\n" + typed("{s},{t}\n"),
    "header with a rare language": "English\tTwi\n" + typed("{s}\t{t}\n"),
    "header that picks": "topic,target_text,source_text\n" + typed("Daily life,{t},{s}\n"),
    "header again": typed("\ufeffen\tfr\n{s}\t{t}\n"),
    "pandas' index": ",en,fr\n" + typed("{n},{s},{t}\n"),
    "title": "My phrases\n\nEnglish\tFrench\n" + typed("{s}\t{t}\n"),
    "title with commas": "Phrases, week 1, draft\nEnglish,French\n" + typed("{s},{t}\n"),
    "titles set off": "By,Ann\nWeek,3\n,\nEnglish,French\n" + typed("{s},{t}\n"),
    "Excel's sep line": "sep=;\nen;fr\n" + typed("{s};{t}\n"),
    "pasted with CRLF": typed("{s}\r\t{t}\r\n"),
    "CR twice": typed("{s}\t{t}\r\r\n"),
    "a credit on one row": typed("{s}\t{t}\n").replace("!", "!\t" + CREDIT),
    "notes under a header": "en\tfr\tnote\n" + typed("{s}\t{t}\n").replace("!", "!\tRude"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pairs(read, form):
    file = read(FORMS[form])
    assert list(file.pairs) == PLAIN
    assert file.left_out == {}


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("pairs", [PLAIN, AWKWARD])
def test_a_spreadsheets_quoting_is_undone(read, delimiter, quoting, pairs):
    assert list(read(saved(pairs, delimiter=delimiter, quoting=quoting)).pairs) == pairs


@pytest.mark.parametrize("rows", [slice(None), slice(1, 2), slice(2, 3), slice(3, 5)])
def test_quotation_marks_typed_between_tabs_stay(read, rows):
    pairs = PLAIN + AWKWARD[rows]
    assert list(read(typed("{s}\t{t}\n", pairs)).pairs) == pairs


def test_excels_quotes_round_commas_and_line_breaks_go(read):
    file = read('"Hello, Tom."\tSalut.\nGo.\t"Va\nvite !"\nYes.\tOui.\n')
    assert file.pairs == {
        ("Hello, Tom.", "Salut."): 1,
        ("Go.", "Va vite !"): 2,
        ("Yes.", "Oui."): 4,
    }


def test_a_tab_between_quotation_marks_separates_only_if_the_row_needs_it(read):
    assert list(read(FORMS["tabs"] + '"Oh\tno"\tNon\n').pairs) == [*PLAIN, ("Oh\tno", "Non")]
    assert list(read(FORMS["tabs"] + '"No\tNon"\n').pairs) == [*PLAIN, ('"No', 'Non"')]


def test_commas_in_every_sentence_do_not_hide_the_semicolons(read):
    pairs = [(f"Well, {source}", f"Bon, {target}") for source, target in PLAIN]
    assert list(read(typed("{s};{t}\n", pairs)).pairs) == pairs


sentences = st.text('xyé ,;"', max_size=8).map(lambda text: f"{text}z.".strip())


@given(
    pairs=st.lists(st.tuples(sentences, sentences), unique=True), delimiter=st.sampled_from("\t,")
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, pairs, delimiter):
    path, pairs = tmp_path_factory.getbasetemp() / "written.csv", PLAIN + pairs
    path.write_text(saved(pairs, delimiter=delimiter), "utf-8", newline="")
    assert list(read_pairs(path).pairs) == pairs


@pytest.mark.parametrize("pattern", ["{s}\t{t}\n", "{s},{t}\r\n"])
def test_a_sentence_is_kept_as_it_was_written(read, pattern):
    texts = [
        "你好，10³„ja“",
        "น้ำ e\u0301ﬁ",
        "a  b\xa0c\u202f?",
        "\u3000a\u2028b\x85c\x0cd\ufeffe\u200f",
    ]
    pairs = [*PLAIN, *zip(texts, reversed(texts), strict=True)]
    assert list(read(typed(pattern, pairs)).pairs) == pairs


@pytest.mark.parametrize("form", ["tabs", "ManyThings", "header", "Tatoeba"])
def test_a_row_with_a_tab_in_a_sentence_is_left_out_by_its_line(read, form):
    lines = FORMS[form].splitlines(keepends=True)
    file = read("".join(lines) + lines[-1].replace("Who ", "Who\t"))
    assert list(file.pairs) == PLAIN
    assert list(file.left_out.values()) == [[len(lines) + 1]]


def test_a_stray_carriage_return_neither_cuts_a_row_nor_shifts_the_lines(read):
    file = read("good\rday\tbon\rjour\n" + FORMS["tabs"])
    assert file.pairs == dict(zip([("good day", "bon jour"), *PLAIN], (1, 2, 3, 4), strict=True))


@pytest.fixture
def aligned(tmp_path):
    def aligned(source, target):
        (tmp_path / "a.en").write_bytes(source.encode())
        (tmp_path / "a.fr").write_bytes(target.encode())
        return read_aligned(tmp_path / "a.en", tmp_path / "a.fr")

    return aligned


def test_aligned_files_are_never_shifted(aligned):
    file = aligned('\ufeffen\r\n\r\na\rb\r\n"c\td\r\ne', "fr\nseul\nx\u2028y\x85\n\x0cz\n \n\n\n")
    assert file.pairs == {("en", "fr"): 1, ("a b", "x\u2028y\x85"): 3, ('"c\td', "\x0cz"): 4}
    assert file.left_out == {"with one side empty": [2, 5]}


@pytest.mark.parametrize(("target", "count"), [("x\ny\n", 2), ("", 0), ("x\n\ny\nz", 4)])
def test_files_of_unequal_length_are_refused_with_both_counts(aligned, target, count):
    with pytest.raises(SeqbookError, match=f"a.en has 3 lines and .*a.fr has {count}\\."):
        aligned("a\nb\nc\n", target)


def test_reverse_swaps_the_sentence_columns(read):
    file = read(FORMS["Tatoeba"], reverse=True)
    assert list(file.pairs) == [(target, source) for source, target in PLAIN]
    assert file.layout == (
        "tabs, no header, column 4 to column 2, column 1 ignored, column 3 ignored"
    )


def test_numbers_can_be_a_language(read):
    pairs = [("1", "one"), ("20", "twenty"), ("13", "thirteen")]
    assert list(read(typed("{s}\t{t}\t" + CREDIT + "\n", pairs)).pairs) == pairs


def test_language_names_in_a_word_list_are_pairs(read):
    pairs = [("cat", "chat"), ("dog", "chien"), ("English", "anglais"), ("no", "non")]
    assert list(read(typed("{s}\t{t}\n", pairs)).pairs) == pairs


def test_rows_that_are_left_out_are_counted_with_their_lines(read):
    file = read(FORMS["tabs"] + "Alone.\t\n\n\tSeul.\nNo tab\nGo.\tVa !\n")
    assert list(file.pairs) == PLAIN
    assert describe_left_out(file.left_out) == [
        "Left out 3 rows with one side empty: lines 4, 6, 7.",
        "Left out 1 row repeating an earlier pair: line 8.",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FORMS["commas"] + "Hi, Tom.,Salut.\n", "line 4: commas cut it into 3 cells, but line 1"),
        (typed("{s},{t},,\n", PLAIN + AWKWARD[:1]), "line 4: commas cut it into 6 cells"),
        ("en,fr\n" + typed("Oh, {s},{t}\n"), "line 2: commas cut it into 3 cells"),
        (typed("Oh, {s},Oh, {t}\n"), "line 1: commas cut it into 4 cells"),
        (FORMS["semicolons"] + "a; b;c\n", "line 4: semicolons cut it"),
        (FORMS["commas"] + '"Open,Ouvert\nYes.,Oui.\n', "line 4: a quotation mark opens"),
        (FORMS["commas"] + '"Hi" he said,Salut\n', "line 4: a quotation mark opens"),
        ("One.\nTwo, then.\nThree.\n", "does not have two columns"),
        ("English\tFrench\n", "no row with both"),
        ("\ufeff\n \n", "is empty"),
        (FORMS["tabs"].encode("cp1252"), "line 3: this is not UTF-8. Save it as UTF-8"),
        (FORMS["tabs"].encode("utf-16"), "not UTF-8. Save it as UTF-8"),
        ("Go.\tVa !\n".encode("utf-16-le"), "line 1: a zero byte is not UTF-8 text. Save it"),
        (typed("{s}\t" + CREDIT + "\n"), "no row with both"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(SeqbookError, match=message):
        read(content)


def test_a_workbook_is_told_how_to_be_saved(read):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(SeqbookError, match='spreadsheet, save it as "CSV UTF-8"'):
        read(content.getvalue())


def test_the_limits_are_exact(read, monkeypatch):
    monkeypatch.setattr(pairs_file, "MOST_LINES", 3)
    assert len(read(FORMS["tabs"]).pairs) == 3
    with pytest.raises(SeqbookError, match="over the limit of 3 lines"):
        read(FORMS["tabs"] + "Yes.\tOui.")
    monkeypatch.setattr(pairs_file, "MOST_BYTES", 10**6)
    with pytest.raises(SeqbookError, match="over the limit of 1 MB"):
        read("x" * (10**6 + 1))


def test_lines_are_whole_however_the_bytes_arrive():
    class Dripping(io.BytesIO):
        def read1(self, size):
            return super().read1(1)

    content = "\ufeffété\r\n\nun\u2028deux\nfin".encode()
    assert list(arriving_lines(Dripping(content), "")) == [["été"], [""], ["un\u2028deux"], ["fin"]]


@pytest.mark.parametrize(
    "sentence",
    [
        "The cat and I saw Tom. Then I'm off to NASA!",
        '"Why?" the cat asked Jean-Pierre.',
        "iPhone or 3 cats... then the cat?",
        "¿Qué?",
        "我爱Tom。",
        "",
    ],
)
def test_capitals_come_back_as_the_training_sentences_had_them(sentence):
    capitals = learn_capitals(
        [
            "The cat saw Tom and Jean-Pierre. The end.",
            "Then I left, and I'm sorry.",
            "NASA has an iPhone, a cat and a Cat.",
        ]
    )
    assert capitals.restore(sentence.lower()) == sentence


def test_a_lower_case_file_gives_lower_case_translations():
    assert learn_capitals(["the cat", "a dog", "One"]).restore("the dog. one") == "the dog. one"
