"""Sheets and their answers, on Docs whose links are given."""

from dataclasses import replace

import pytest
from helpers import ENGLISH, MARKUP, gold_doc

from spacy_dd import FormatError, SpacyDDError, make_doc
from spacy_dd.annotations import groups, store
from spacy_dd.annotations.convert import doc_to_record
from spacy_dd.annotations.records import Rewrite
from spacy_dd.cli import main
from spacy_dd.formats import read_records
from spacy_dd.labelling.answers import collect
from spacy_dd.labelling.sheets import ASKS, write_sheets

SHEET = """Label: links and rewrites

# 1
u1 Bo: [Eva]1 sold [a bicycle]2 last summer .
u2 Ana: [She]3 needed [money]4 .
u3 Bo: [It]5 was old and [the chain]6 broke , so [this]7 is fair .
"""


def answered(folder, answers, encoding="utf8", **options):
    """What is collected, and a function that gives an extent's words."""
    write_sheets([gold_doc(MARKUP[1])], folder, **{"rewrites": True, **options})
    (folder / "sheet-001.answers.txt").write_bytes(answers.encode(encoding))
    found = collect(folder)
    return found, lambda extent: " ".join(found.records[0].words[slice(*extent)])


def test_a_sheet_numbers_utterances_and_mentions(tmp_path):
    [path] = write_sheets([gold_doc(MARKUP[1])], tmp_path, rewrites=True)
    assert path.read_text() == SHEET
    assert "## D: discourse deixis" in (tmp_path / "GUIDE.md").read_text()
    with pytest.raises(SpacyDDError, match="already holds sheets"):
        write_sheets([gold_doc(MARKUP[0])], tmp_path)
    assert path.read_text() == SHEET


def test_each_kind_of_answer(tmp_path):
    answers = """# 1
        D 7 u2 : needed money
        C 1 3
        C 2 5
        M m1 u1 last summer
        P 6 1 m1
        N 4
        B 6 5 part
        R #3 => #1
        R #5 => #2 & #1
        R u3 the chain +> of a bicycle
        R #7 ~> needed money"""
    found, words = answered(tmp_path, answers)
    labels = found.records[0].labels
    assert (found.refused, found.unanswered, found.unchanged) == ([], 0, 0)
    assert [([*map(words, chain.mentions)], chain.parts) for chain in labels.chains] == [
        (["Eva", "She"], []),
        (["a bicycle", "It"], []),
        (["last summer"], []),
        (["the chain"], [0, 2]),
        (["this"], []),
    ]
    [link], [bridge] = labels.deixis, labels.bridging
    said = [link.anaphor, *link.antecedents, link.clause]
    assert [*map(words, said)] == ["this", "She needed money .", "needed money"]
    assert (words(bridge.anaphor), words(bridge.anchor), bridge.label) == (
        "the chain",
        "It",
        "part",
    )
    assert [*map(words, labels.non_referring)] == ["money"]
    assert [
        (words(r.target), r.operation, r.preposition, *map(words, r.sources))
        for r in labels.rewrites
    ] == [
        ("She", "replace", "", "Eva"),
        ("It", "replace", "", "a bicycle", "Eva"),
        ("the chain", "insert", "of", "a bicycle"),
        ("this", "note", "", "needed money"),
    ]


def test_a_rejected_bracket_is_no_mention_unless_a_link_uses_it(tmp_path):
    found, words = answered(tmp_path, "# 1\nC 1 3\nX 3 4 5 6 7")
    assert [*map(words, found.records[0].labels.mentions)] == ["Eva", "a bicycle", "She"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("C 2 99", "a mention that the conversation does not have"),
        ("D 7 u9", "an utterance that the conversation does not have"),
        ("D 3 u3", "antecedent in the anaphor's utterance or before"),
        ("D 7 u2 : sold a bicycle", "clause is not in the antecedent"),
        ("D", "at least 1"),
        ("M m1 u2 a car", "not in u2"),
        ("M 4 u1 summer", "a name of its own"),
        ("P 5 1 3", "different chains"),
        ("B 6 5 cousin", "relation must be"),
        ("B 2 6 part", "earlier mention"),
        ("B 3 1 part", "another entity"),
        ("R #3 => #5", "does not stand earlier"),
        ("R #3 Eva", "a rewrite needs"),
        ("Here are the answers.", "follows a heading"),
        ("# 2", "no such conversation"),
    ],
)
def test_a_refused_line_is_named_and_changes_nothing(tmp_path, line, cause):
    found, _ = answered(tmp_path / "a", f"# 1\nC 1 3\n{line}")
    [refusal] = found.refused
    assert "sheet-001.answers.txt:3: " in str(refusal) and cause in str(refusal)
    assert found.records == answered(tmp_path / "b", "# 1\nC 1 3")[0].records


def test_answers_that_were_not_asked_for_are_refused(tmp_path):
    found, _ = answered(tmp_path / "links", "# 1\nR #3 => #1", rewrites=False)
    assert found.records[0].labels.rewrites is None and "ask for R" in str(found.refused[0])
    doc = make_doc(ENGLISH, [("Bo", "Eva left."), ("Ana", "Did she?")])
    [path] = write_sheets([doc], tmp_path, rewrites=True)
    assert path.read_text() == "Label: rewrites\n\n# 1\nu1 Bo: Eva left .\nu2 Ana: Did she ?\n"
    path.with_suffix(".answers.txt").write_text("# 1\nR u2 she => Eva\nN")
    found = collect(tmp_path)
    labels = found.records[0].labels
    assert (labels.layers, len(labels.rewrites)) == ([], 1) and "ask for N" in str(found.refused[0])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_answers_as_editors_and_chatbots_save_them(tmp_path, encoding):
    messy = "```text\r\n#1\r\n\r\n C\t1  3 \r\nD 7 u2 : **Needed** money\r\n```\r\n"
    found, _ = answered(tmp_path / "a", messy, encoding)
    assert found == answered(tmp_path / "b", "# 1\nD 7 u2 : needed money\nC 1 3")[0]


def test_filled_sheets_give_back_the_models_answers(tmp_path):
    doc = gold_doc(MARKUP[1])

    def at(words):
        return doc.text.index(words), doc.text.index(words) + len(words)

    sure = [
        Rewrite(at("She"), [at("Eva")], "replace"),
        Rewrite(at("the chain"), [at("a bicycle")], "insert", "of"),
        Rewrite(at("this"), [at("needed money")], "note"),
    ]
    store.set_rewrites(doc, [*sure, replace(sure[0], target=at("It"), score=0.2)], "dd_rewriter")
    write_sheets([doc], tmp_path, rewrites=True, filled=True)
    found, wanted = collect(tmp_path), doc_to_record(doc).labels
    wanted.deixis[0].clause, wanted.rewrites = None, wanted.rewrites[:-1]
    assert (found.refused, found.unchanged, found.records[0].labels) == ([], 1, wanted)


def test_sheets_fill_up_and_unanswered_conversations_are_left_out(tmp_path):
    docs = [gold_doc(MARKUP[1]) for _ in range(5)]
    paths = write_sheets(docs, tmp_path, most_tokens=2 * len(docs[0]))
    assert [path.read_text().count("\n# ") for path in paths] == [2, 2, 1]
    paths[1].with_suffix(".answers.txt").write_text("# 2")
    found = collect(tmp_path)
    assert (len(found.records), found.unanswered) == (1, 4)


def test_a_folder_without_sheets_and_a_newer_sheet_are_explained(tmp_path, monkeypatch):
    with pytest.raises(FormatError, match="no sheets"):
        collect(tmp_path)
    write = groups.write

    def newer(doc, key, *rest, **data):
        write(doc, key, *rest, **data | ({"version": 2} if key == ASKS else {}))

    monkeypatch.setattr(groups, "write", newer)
    with pytest.raises(FormatError, match="this release"):
        answered(tmp_path, "# 1")


def test_the_commands_cut_long_conversations_and_say_what_they_refuse(tmp_path, capsys):
    lines = [f"{('Ana', 'Bo')[n % 2]}: Parcel {n} has left the depot." for n in range(30)]
    (tmp_path / "long.txt").write_text("\n".join(lines))
    folder, output = tmp_path / "sheets", tmp_path / "labels.spacy"

    def run(*arguments):
        return main(["label", *map(str, arguments)]), *capsys.readouterr()

    options = ["--no-links", "--rewrites", "--max-words", 70]
    assert run("sheets", tmp_path / "long.txt", "--output", folder, *options)[0] == 0
    assert "no answers" in run("collect", folder, "--output", output)[2]
    (folder / "sheet-001.answers.txt").write_text("# 1\n# 2\nR u99 it => Parcel\n# 3")
    status, said, refused = run("collect", folder, "--output", output)
    assert status == 0 and "lines refused: 1" in said and "answers.txt:3: it names an" in refused
    records = read_records(output)
    assert [record.id[-5:] for record in records] == ["(1/3)", "(2/3)", "(3/3)"]
    assert [
        f"{turn.speaker}: {' '.join(record.words[slice(*turn.extent)])}".replace(" .", ".")
        for record in records
        for turn in record.turns
    ] == lines
    for name, cause in (("labels.json", "can hold rewrites"), ("sheet-001.spacy", "sheet's name")):
        status, _, error = run("collect", folder, "--output", folder / name)
        assert status == 2 and cause in error
