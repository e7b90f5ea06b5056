from datetime import date
from itertools import combinations

import pytest

from seqbook import dates
from seqbook.seq2seq.vocabulary import EOS, UNK

SPLITS = dates.split_days()


def test_every_day_of_the_century_is_in_exactly_one_split():
    days = [day for split in SPLITS for day in split]
    assert len(days) == len(set(days)) == 36_525
    assert (min(days), max(days)) == (date(1950, 1, 1), date(2049, 12, 31))
    assert [round(len(split) / len(days), 2) for split in SPLITS] == [0.8, 0.1, 0.1]


def test_pairs_of_different_splits_share_no_date_in_any_style():
    answers = [{answer for _, answer in dates.draw_pairs(split, 20_000)} for split in SPLITS]
    assert min(map(len, answers)) > 3000
    assert not any(one & another for one, another in combinations(answers, 2))


def test_the_seed_decides_the_split_and_the_pairs():
    assert dates.split_days(0) == SPLITS != dates.split_days(1)
    drawn = [dates.draw_pairs(SPLITS.test, 20, seed) for seed in (0, 0, 1)]
    assert drawn[0] == drawn[1] != drawn[2]


def test_the_styles():
    assert [dates.write(date(1998, 3, 2), style) for style in dates.STYLES] == [
        "2 March 1998",
        "March 2, 1998",
        "2nd of March, 1998",
        "Monday, 2 March 1998",
        "Monday, March 2nd, 1998",
        "Mon Mar 2 1998",
        "1998 Mar 2",
        "3/2/1998",
        "2.3.1998",
    ]


@pytest.mark.parametrize("text", ["1st", "3rd", "4th", "11th", "12th", "13th", "22nd", "31st"])
def test_ordinals(text):
    assert dates.write(date(2000, 1, int(text[:-2])), "{day}{ending}") == text


def test_no_text_stands_for_two_dates_and_every_character_has_an_id():
    year = [day for split in SPLITS for day in split if day.year == 2012]
    pairs = {(dates.write(day, style), day.isoformat()) for day in year for style in dates.STYLES}
    assert len({text for text, _ in pairs}) == len(pairs)
    for source, target in dates.encode(list(pairs)):
        assert UNK not in source + target
        assert (source[-1], target[-1], len(target)) == (EOS, EOS, 11)
