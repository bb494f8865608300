"""Rewriting from links, on Docs whose links are given."""

from dataclasses import replace

import pytest
from helpers import extent, gold_doc

from spacy_dd import Edit, SpacyDDError, rewrite
from spacy_dd.annotations import store
from spacy_dd.rewriting import ALL_KINDS
from spacy_dd.rewriting.grammar import speaker_name


def last_line(markup, **options):
    return rewrite(gold_doc(markup), **options).text.splitlines()[-1]


def with_chains(markup, **changes):
    """The changes are to the last chain."""
    doc = gold_doc(markup)
    (*chains, last), others = store.get_identity(doc)
    store.set_identity(doc, [*chains, replace(last, **changes)], others, "given")
    return doc


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            "[Eva](e) left. [She](e)'ll call. [She](e)'s been ill.",
            "Eva will call. Eva has been ill.",
        ),
        ("[Eva](e) left. [She](e)’d gone. I saw [her](e) today.", "Eva had gone. I saw Eva today."),
        (
            "[Eva](e) left. It is [hers](e). Ask [her](e) [herself](e).",
            "It is Eva's. Ask Eva herself.",
        ),
        ("[A dog](d) barked. [It](d) ran. We fed [it](d).", "The dog ran. We fed the dog."),
        (
            "[The boys](b) left. [They](b)'re late. It is [theirs](b).",
            "The boys are late. It is the boys'.",
        ),
        (
            "[Acme](a) wrote. [They](a) want more. Do [they](a) pay?",
            "Acme wants more. Does Acme pay?",
        ),
        (
            "Ana: Hi.\nBo: [I](b) really think [I](b)'m right. [I](b) don't lie.",
            "Bo really thinks Bo is right. Bo doesn't lie.",
        ),
        (
            "Ana: Hi.\nBo: [I](b) tried, and [I](b) can. Am [I](b) late? Call [me](b).",
            "Bo tried, and Bo can. Is Bo late? Call Bo.",
        ),
        (
            "Ana: Hi.\nBo: [I](b) go and buy it. [I](b) mean, Eva and [I](b) are in.",
            "I go and buy it. I mean, Eva and I are in.",
        ),
        ('Ana: Hi.\nBo: Eva said "[I](e) will".', 'Eva said "I will".'),
        (
            "Ana: Hi.\nBo: [I](b)'m Tom. [I](b) [I](b) left, [I](b) guess.",
            "I'm Tom. I I left, I guess.",
        ),
        ("Ana: We um could could wait.\nBo: [That](t^0) works.", "That [We could wait] works."),
        ("See [the charity](p). Name [other charities](t>p).", "Name other charities."),
        ("Ana: Hi.\nSPEAKER_00: [I](b) will.", "I will."),
        ("Ana: We could wait.\nBo: [That](t^0)'s fine.", "That [We could wait] is fine."),
        ("See [a page](p). Fix [the title](t>p).", "Fix the title [a page]."),
    ],
)
def test_grammar(markup, expected):
    assert rewrite(gold_doc(markup), kinds=ALL_KINDS).text.endswith(expected)


@pytest.mark.parametrize(
    "label",
    ["0", "A", "SPEAKER_00", "Speaker 2", "user", "assistant", "Unknown", "U024BE7LH", None],
)
def test_anonymous_labels_name_no_one(label):
    assert speaker_name(label) is None


@pytest.mark.parametrize(
    ("label", "name"),
    [("Ruiz, Ana (she/her)", "Ana Ruiz"), ("Bo", "Bo"), ("Dr.  Lee", "Dr. Lee")],
)
def test_a_label_as_a_name(label, name):
    assert speaker_name(label) == name


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[Omar](o) lost [his](o) badge.", "Omar lost Omar's badge."),
        ("[Eva](e) rang. We moved [her](e) slot.", "Eva rang. We moved Eva's slot."),
        ("[Eva](e) rang. Give [her](e) time.", "Eva rang. Give Eva time."),
        ("[Eva](e) rang. [The nurse](e) sat. [She](e) left.", "Eva rang. The nurse sat. Eva left."),
        ("[The boys](b) left. We saw [him](b).", "The boys left. We saw him."),
        ("[Something](s) fell. [It](s) broke.", "Something fell. It broke."),
        ("[No car](c) came. [It](c) was late.", "No car came. It was late."),
        (
            "[Lena](l) and Tom left, and [they](l) were late.",
            "Lena and Tom left, and they were late.",
        ),
    ],
)
def test_which_words_name_a_pronoun(markup, expected):
    assert last_line(markup) == expected


def test_a_plural_is_named_by_its_parts():
    doc = with_chains("[Ana](a) met [Tom](t). [They](p) left.", parts=[0, 1])
    assert rewrite(doc).text == "Ana met Tom. Ana and Tom left."


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("[Eva](e) tolerates [her](e).", "Eva tolerates her."),
        ("[Eva](e) rang. [She](e) thanked Eva.", "Eva rang. She thanked Eva."),
        ("[Eva](e) rang. [She](e) thanked [her](e).", "Eva rang. Eva thanked her."),
        ("[Eva](e) rang and Tom thanked [her](e).", "Eva rang and Tom thanked Eva."),
        ("[Eva](e) took a coat with [her](e).", "Eva took a coat with Eva."),
    ],
)
def test_a_name_is_never_both_arguments_of_a_verb(markup, expected):
    assert last_line(markup) == expected


@pytest.mark.parametrize(
    "said",
    [
        'Tom wrote "so [she](e) left".',
        "Tom wrote “so [she](e) left”.",
        "Tom wrote 'so [she](e) left' there.",
        'Tom wrote "so [she](e) left',
        "Run `echo [she](e) left` now.",
        "Look:\n```\nso [she](e) left\n```",
        "Look.\n> so [she](e) left",
        "Look.\n    so [she](e) left",
        "Look.\nERROR so [she](e) left",
        "Look.\n2024-05-01 10:00 so [she](e) left",
    ],
)
def test_quotations_code_and_logs_stay_as_they_are(said):
    doc = gold_doc(f"Ana: [Eva](e) rang.\nBo: {said}\nAna: So [she](e) left.")
    assert rewrite(doc).text == doc.text.removesuffix("she left.") + "Eva left."


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Tom's sure [she](e) isn't ill.", "Tom's sure Eva isn't ill."),
        ('Tom wrote "no" and [she](e) left.', 'Tom wrote "no" and Eva left.'),
        ("Notes.\n    - so [she](e) left", "    - so Eva left"),
    ],
)
def test_what_only_looks_like_a_quotation_is_rewritten(said, expected):
    assert last_line(f"Ana: [Eva](e) rang.\nBo: {said}").endswith(expected)


@pytest.mark.parametrize(
    "said",
    [
        "[That](t^0)'s all.",
        "No, [that](t^0) will be all for today.",
        "[That](t^0) is it, thanks.",
        "Got [it](t^0).",
        "Forget [it](p).",
        "Thank [you](Ana).",
        "Well, [you](Ana) know, fine.",
        "Excuse [me](Bo).",
        "[My](Bo) name is Bo.",
    ],
)
def test_set_phrases_stay(said):
    doc = gold_doc(f"Ana: We could drop [the plan](p).\nBo: {said}")
    assert rewrite(doc).edits == []


def test_the_same_words_outside_a_set_phrase_are_rewritten():
    opening = "Ana: We could drop [the plan](p).\nBo: "
    assert last_line(opening + "We got [it](p) from Tom.") == "Bo: We got the plan from Tom."
    assert last_line(opening + "[That](t^0) is all wrong.") == (
        "Bo: That [We could drop the plan] is all wrong."
    )


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("Ana: We could ask him.\nBo: [That](t^0) works.", "That works."),
        ("Ana: We could ask IT.\nBo: [That](t^0) works.", "That [We could ask IT] works."),
        (
            "Ana: [Tom](m) rang.\nCy: We could ask [him](m).\nBo: [That](t^1) works.",
            "That [We could ask Tom] works.",
        ),
        (f"Ana: We could {'sit or stand or ' * 10}go.\nBo: [That](t^0) works.", "That works."),
    ],
)
def test_a_note_must_be_short_and_hold_no_pronoun(markup, expected):
    assert last_line(markup) == f"Bo: {expected}"


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("@Ana can [you](Ana) check?", "@Ana can Ana check?"),
        ("@bo can [you](Ana) check?", "@bo can Bo check?"),
        ("Bo: can [you](Ana) check?", "Bo: can Bo check?"),
        ("@Zed can [you](Ana) check?", "@Zed can you check?"),
        ("@Ana @Bo can [you](Ana) check?", "@Ana @Bo can you check?"),
        ("@Ana so [you](anyone) can tell.", "@Ana so you can tell."),
        ("So can [you](Ana) check?", "So can you check?"),
        ("So can [you](Ana) check?\nAna: Yes.", "So can Ana check?\nAna: Yes."),
        ("So can [you](Ana) check?\nBo: Yes.", "So can you check?\nBo: Yes."),
    ],
)
def test_you_in_a_group_is_whoever_is_called_or_answers(said, expected):
    text = rewrite(gold_doc(f"Ana: Hello.\nBo: Hi.\nCy: {said}")).text
    assert text == f"Ana: Hello.\nBo: Hi.\nCy: {expected}"


def test_you_between_two_speakers_is_the_other():
    assert last_line("Ana: Hello.\nBo: So [you](Ana) agree.") == "Bo: So Ana agrees."


@pytest.mark.parametrize(
    ("meta", "name"),
    [({"reply_to": 0}, "Ana"), ({"reply_to_message_id": "1"}, "Bo"), ({"reply_to": 9}, "you")],
)
def test_you_in_a_reply_is_the_author_of_what_it_answers(meta, name):
    doc = gold_doc("Ana: Hello.\nBo: Hi.\nCy: Can [you](Ana) check?")
    turns = zip(store.get_turns(doc), [{"id": 0}, {"id": 1}, meta], strict=True)
    store.set_turns(doc, [replace(turn, meta=own) for turn, own in turns], "given")
    assert rewrite(doc).text.endswith(f"Cy: Can {name} check?")


def test_an_edit_is_as_sure_as_all_the_links_that_lead_to_it():
    doc = with_chains("[Eva](e) rang. [She](e) sat. [She](e)'ll go.", scores=[1.0, 0.8, 0.5])
    assert rewrite(doc).text == "Eva rang. Eva sat. She'll go."
    assert rewrite(doc, threshold=0.4).edits == [
        Edit(*extent(doc.text, "She"), "Eva", "pronoun", 0.8, (0, 3)),
        Edit(19, 22, "Eva", "pronoun", 0.4, (0, 3)),
        Edit(22, 25, " will", "agreement", 0.4),
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "That [Eva could sell a house] suits Eva, so Bo fixed the roof."),
        ({"kinds": "speaker"}, "That suits her, so Bo fixed the roof."),
        ({"kinds": ["pronoun"]}, "That suits Eva, so I fixed the roof."),
        ({"kinds": ["bridging"]}, "That suits her, so I fixed the roof [a house]."),
        ({"kinds": []}, "That suits her, so I fixed the roof."),
    ],
)
def test_kinds(options, expected):
    markup = (
        "Ana: [Eva](e) could sell [a house](h).\n"
        "Bo: [That](t^0) suits [her](e), so [I](Bo) fixed [the roof](r>h)."
    )
    assert last_line(markup, **options) == f"Bo: {expected}"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"threshold": 50}, "from 0 to 1"), ({"kinds": ["verbs"]}, "'verbs'. Choose from: speaker")],
)
def test_bad_options(options, message):
    with pytest.raises(SpacyDDError, match=message):
        rewrite(gold_doc("Hello."), **options)
