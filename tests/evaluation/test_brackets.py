import json

import pytest

from t2t_keras.evaluation.brackets import COLLINS, Rules, f1, right_branching, score_trees
from t2t_keras.formats.lines import read_lines
from t2t_keras.formats.trees import parse_tree, read_trees

GOLD = "(ROOT (S (NP-SBJ (PRP He)) (VP (VBD gave) (PRT (RP up)) (, ,) (NP (-NONE- *))) (. .)))"


def test_evalbs_own_sample_gives_its_result(cli, real_data):
    sample = real_data / "evalb" / "sample"
    files = [f"--hypotheses={sample}.tst", f"--references={sample}.gld"]
    out = cli("evaluate", "--task=parsing", *files, f"--evalb_params={sample}.prm", "--json").out
    scores = json.loads(out)
    assert [round(scores[k], 2) for k in ("recall", "precision", "exact_match")] == [
        87.76,
        90.53,
        52.94,
    ]
    assert [scores[k] for k in ("scored", "skipped", "mismatched")] == [17, 2, 5]


def test_each_sentence_of_the_sample_scores_as_in_evalb(real_data):
    lines = {kind: list(read_lines(real_data / f"evalb/sample.{kind}")) for kind in ("tst", "gld")}
    rules = Rules.read(read_lines(real_data / "evalb/sample.prm"), "sample.prm")
    rows = [line.split() for line in read_lines(real_data / "evalb/sample.rsl")][3:27]
    trees = (read_trees(lines[kind], kind, by_line=True) for kind in ("tst", "gld"))
    for parse, gold, row in zip(*trees, rows, strict=True):
        scores = score_trees([parse], [gold], rules)
        status = scores.mismatched + 2 * scores.skipped
        assert [str(status), f"{scores.recall:.2f}", f"{scores.precision:.2f}"] == row[2:5]


def test_the_default_rules_are_collins_prm(real_data):
    assert Rules.read(read_lines(real_data / "evalb/COLLINS.prm"), "") == COLLINS


def test_a_parse_gets_the_gold_tags_so_punctuation_may_go_anywhere():
    parse = "(TOP (S (NP (XX He)) (VP (XX gave) (ADVP (XX up) (XX ,) (XX .)))))"
    assert f1([parse], [GOLD]) == 100
    assert f1([parse.replace("(NP", "(PP")], [GOLD]) == 75


def test_the_baseline_branches_to_the_right():
    assert str(right_branching(parse_tree(GOLD))) == "(TOP (S (PRP He) (VP (VBD gave) (RP up))))"
    scores = score_trees([right_branching(parse_tree(GOLD))], [parse_tree(GOLD)])
    assert (scores.precision, scores.recall) == (100, 50)


@pytest.mark.parametrize(("count", "status"), [(2, 0), (3, 2)])
def test_trees_pair_up_whatever_their_layout_or_both_counts_are_named(cli, tmp_path, count, status):
    (tmp_path / "gold").write_text(f"{GOLD}\n\n".replace(" (VP", "\n (VP") * 2)
    (tmp_path / "found").write_text(f"{GOLD}\n\n" * count)
    files = [f"--hypotheses={tmp_path}/found", f"--references={tmp_path}/gold"]
    outcome = cli("evaluate", "--task=parsing", *files)
    assert outcome.status == status
    assert "has 3 trees and" in outcome.err if status else outcome.out.startswith("F1 100.00")
