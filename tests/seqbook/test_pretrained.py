"""Chapter 15's library: the decoder against `transformers`, the model store and the corpus."""

import huggingface_hub as hub
import pytest
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from seqbook.data.fetch import DataUnavailable
from seqbook.data.models import BART, MODELS, fetch_model
from seqbook.lm.generation import generate
from seqbook.lm.samplers import greedy
from seqbook.pretrained.genres import plain_words, split_genres
from seqbook.pretrained.gpt import GPT
from seqbook.pretrained.weights import rename_gpt2


@pytest.fixture(scope="module")
def twins():
    torch.manual_seed(0)
    sizes = {"vocab_size": 23, "n_positions": 11, "n_embd": 12, "n_head": 3, "n_layer": 2}
    theirs = GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)).eval()
    # The library starts biases at 0 and norms at 1, which would hide a mix-up among them.
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    ours = GPT(*sizes.values()).eval()
    ours.load_state_dict(rename_gpt2(theirs.transformer.state_dict(), layers=2))
    return ours, theirs


def test_our_decoder_gives_the_librarys_logits(twins):
    ours, theirs = twins
    tokens = torch.randint(23, (4, 11))
    torch.testing.assert_close(ours(tokens)[0], theirs(tokens).logits, atol=1e-5, rtol=1e-5)
    assert sum(p.numel() for p in ours.parameters()) == theirs.num_parameters()


def test_reading_in_pieces_equals_reading_the_whole(twins):
    ours, tokens, past, pieces = twins[0], torch.randint(23, (4, 11)), None, []
    for piece in tokens.split([3, 1, 5, 2], dim=1):
        logits, past = ours(piece, past)
        pieces.append(logits)
    torch.testing.assert_close(torch.cat(pieces, dim=1), ours(tokens)[0])


def test_generate_writes_what_the_library_predicts(twins):
    ours, theirs = twins
    prompt = torch.randint(23, (4, 3))
    written = generate(ours, prompt, 8, greedy)
    logits = theirs(torch.cat([prompt, written], dim=1)).logits
    assert torch.equal(written, logits[:, 2:-1].argmax(dim=-1))


def test_a_text_longer_than_the_context_is_refused(twins):
    with pytest.raises(ValueError, match="11 positions, and needs 12"):
        generate(twins[0], torch.randint(23, (1, 10)), 3, greedy)


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Puts files in an empty cache. The network is down unless a test says otherwise."""

    def unreachable(name, allow_patterns):
        raise ConnectionError

    def put(files):
        repository = tmp_path / f"models--{BART.replace('/', '--')}"
        snapshot = repository / "snapshots" / ("a" * 40)
        for folder in (snapshot, repository / "refs"):
            folder.mkdir(parents=True, exist_ok=True)
        (repository / "refs" / "main").write_text(snapshot.name)
        for file in files:
            (snapshot / file).write_text("")
        return snapshot

    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "snapshot_download", unreachable)
    return put


def test_a_stored_model_needs_no_network(store, monkeypatch):
    monkeypatch.setattr(hub, "snapshot_download", lambda *_, **__: pytest.fail("it downloaded"))
    assert store(MODELS[BART].files) == fetch_model(BART)


def test_only_the_listed_files_are_downloaded(store, monkeypatch):
    monkeypatch.setattr(hub, "snapshot_download", lambda _, allow_patterns: store(allow_patterns))
    assert {path.name for path in fetch_model(BART).iterdir()} == set(MODELS[BART].files)


@pytest.mark.parametrize("present", [[], ["config.json"]], ids=["nothing", "interrupted"])
def test_without_a_whole_copy_or_a_network_the_error_says_what_to_do(store, tmp_path, present):
    store(present)
    with pytest.raises(DataUnavailable, match=f"hf download {BART}") as caught:
        fetch_model(BART)
    assert str(tmp_path) in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "the u.s. cafe 's well-known rate did n't reach N N of $ N",
        "The U.S. café 's well @-@ known rate didn 't reach 2 @.@ 5 % of $ 1 @,@ 000",
        "The U.S. café’s well-known rate didn't reach 2.5% of $1,000!",
    ],
    ids=["treebank", "wikitext", "ordinary"],
)
def test_the_corpora_are_spelt_alike(text):
    assert " ".join(plain_words(text)) == "the us cafe's well known rate didn't reach N of N"


def test_the_parts_are_balanced_and_share_no_sentence():
    def sentences(word):
        own = [f"this is a {word} of kind {letter}" for letter in "abcde"]
        spoilt = ["too short", f"this {word} has an <unk> in it", "both of them have this one"]
        return own + [text.upper() + "." for text in own] + spoilt

    texts = {"cats": sentences("cat"), "dogs": sentences("dog")}
    parts = split_genres(texts, {"training": 3, "test": 2})
    assert [genre for genre, _ in parts["test"]] == ["cats", "cats", "dogs", "dogs"]
    found = [" ".join(words) for part in parts.values() for _, words in part]
    assert sorted(found) == sorted(texts["cats"][:5] + texts["dogs"][:5])
    with pytest.raises(ValueError, match="only 5 sentences of cats"):
        split_genres(texts, {"training": 6})
