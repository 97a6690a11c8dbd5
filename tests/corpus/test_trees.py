import gzip
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.formats.trees import parse_tree

WSJ = """*x*  Copyright (C) 1995  *x*

( (S
    (NP-SBJ-1 (DT The) (-LRB- -LRB-) (NN café) )
    (VP (VBD tried)
      (S (NP-SBJ=2 (-NONE- *-1) ) (VP (TO to) )))
    (. .) ))
((FRAG (UH Oh))) (ROOT (NN x))
"""
EXPECTED = [
    (
        "The -LRB- café tried to .",
        "(TOP (S (NP (DT The) (-LRB- -LRB-) (NN café)) (VP (VBD tried) (S (VP (TO to)))) (. .)))",
    ),
    ("Oh", "(TOP (FRAG (UH Oh)))"),
    ("x", "(TOP (NN x))"),
]


def read(path):
    return list(read_pairs([str(path)], ReadConfig(task="parsing"), Counter()))


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: gzip.compress(text.strip().replace("é", "e\u0301").encode("utf-8-sig")),
    ],
)
def test_a_treebank_reads_without_traces_function_tags_and_its_own_root(save, tmp_path):
    (tmp_path / "wsj.mrg").write_bytes(save(WSJ))
    assert read(tmp_path / "wsj.mrg") == EXPECTED


WORDS = st.text("ab.é-", min_size=1).map("(NN {})".format)
PHRASES = st.recursive(
    WORDS,
    lambda inner: st.builds(
        "({} {})".format, st.sampled_from(["S", "NP"]), st.lists(inner, min_size=1).map(" ".join)
    ),
)


@given(PHRASES)
def test_a_tree_is_written_as_it_was_read(phrase):
    assert str(parse_tree(f"(TOP {phrase})")) == f"(TOP {phrase})"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S (NN a))\n(S (NN b)\n(S (NN c))", "line 2: this tree never ends"),
        ("(S (NN a)))", "line 1 has ')' outside any tree"),
        ("Hello\tHallo", "line 1 has 'Hello' outside any tree"),
        ("\n(S (NP the dog))", "line 2 has a word that is not alone"),
        ("(S (NN a) b)", "line 1 has a word that is not alone"),
    ],
)
def test_a_broken_tree_is_named_by_its_line(cli, tmp_path, text, message):
    (tmp_path / "bad.ptb").write_text(text)
    status, _, err = cli("corpus", "--task=parsing", f"--data={tmp_path}/bad.ptb")
    assert status == 2
    assert f"bad.ptb, {message}" in err


def test_trees_without_the_task_name_the_flag(cli, tmp_path):
    (tmp_path / "wsj.mrg").write_text(WSJ, encoding="utf-8")
    assert "add --task=parsing" in cli("corpus", f"--data={tmp_path}/wsj.mrg").err


def test_gum_has_the_trees_that_its_makers_count(cli, real_data):
    out = cli("corpus", "--task=parsing", f"--data={real_data}/gum/dev.ptb.gz").out
    first, *others = map(json.loads, out.splitlines())
    assert first == {"source": "Introduction", "target": "(TOP (NP (NN Introduction)))"}
    assert len(others) + 1 == 1575
