"""A chunk's topics, on Docs whose chains are given."""

from helpers import gold_doc

from spacy_dd import chunks

OPENING = (
    "Ana: [A van](v) hit [the gate](g) by [a tree](t).\n"
    "Bo: Did [it](v) bend [it](g)? [It](v) is big.\n"
)


def test_topics_are_what_came_up_again_before_the_chunk_the_most_often_first():
    doc = gold_doc(OPENING + "Ana: No matter. Spare [the tree](t).")
    assert [chunk.topics for chunk in chunks(doc, 8)] == [[], [], ["A van", "the gate"]]


def test_a_topic_fades():
    doc = gold_doc(OPENING + "Ana: " + "Quite so. " * 130 + "\nBo: No matter.")
    assert chunks(doc, 260)[1].topics == ["A van", "the gate"]
    assert chunks(doc, 260)[-1].topics == []


def test_an_entity_that_has_only_pronouns_is_no_topic():
    doc = gold_doc("Ana: [It](x) fell and [it](x) broke.\nBo: No matter.")
    assert [chunk.topics for chunk in chunks(doc, 5)] == [[], []]
