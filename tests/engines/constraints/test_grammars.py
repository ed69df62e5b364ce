"""Grammars, schemas and phrases mean what they say, alone and together, on scripted models."""

import json
import random
import re
import string

import pytest

from inglenook.core.errors import ConstraintError
from inglenook.core.events import Started
from inglenook.core.messages import Message
from inglenook.engines.constraints.validation import misfit
from tests.support.helpers import talking_to
from tests.support.shaped_models import lfm_model, recurrent_model, sliding_model
from tests.support.tiny_models import scripted_model

BIG = 9007199254740993
END = ["259:100", "260:-100"]  # For the end of the turn, and against the script's first word.
ANIMALS = ["the big cat", "one dog"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Says "the big cat. So it is!", and nothing else comes near."""
    script = ("the", " big", " cat", ".", " So", " it", " is", "!")
    path = scripted_model(
        tmp_path_factory.mktemp("m") / "m.gguf",
        script,
        also={" cat": ","},
        user_defined=[" zebra", ","],
    )
    with talking_to(path, threads=1) as talker:
        yield talker


def ask(talker, begin="", **options):
    if "schema" in options:
        options["json_schema"] = json.dumps(options.pop("schema"))
    assistant_prefill = Message("assistant", begin) if begin else None
    return talker.ask(
        "?", assistant_prefill=assistant_prefill, **{"temperature": 0, "max_tokens": 80, **options}
    )


def said(talker, begin="", **options):
    answer = ask(talker, begin, **options)
    assert answer.finish.error is None
    assert answer.reason == "stop"
    return begin + answer.text


def is_whole(talker, text, **options):
    """Whether the answer may end after this text."""
    return ask(talker, text, max_tokens=1, logit_bias=END, **options).reason == "stop"


JSON_LIKE = r"""
root ::= "[" ws (item ("," ws item)*)? "]"   # A comment
item ::= (text | root | [0-9]{1,2}) ws
text ::= "\"" [^"\\]* "\""
ws ::= [ \n]*
"""


@pytest.mark.parametrize(
    ("grammar", "fits", "misfits"),
    [
        ('root ::= word "s" | "(" root ")"\nword ::= [a-z]+', ["cats", "((ss))"], ["cat", "(s)"]),
        ('root ::= start "!"\nstart ::= "a" | "(" start ")"', ["(a)!"], ["a"]),
        ('root ::= Name name\nName ::= "A"\nname ::= "b" | root', ["Ab", "AAb"], ["bb", "AA"]),
        ('root ::= a-b a_b\na-b ::= "x"\na_b ::= "y"', ["xy"], ["yy"]),
        ('root ::= "in" root | "int" | "i" "n"', ["inin", "inint"], ["ini"]),
        ('root ::= "(" root ")" | "ab"? "a" "bc"?', ["aba", "abc", "(ababc)"], ["ab"]),
        ('root ::= "(" root ")" | "é"+ "è"', ["(ééè)"], ["é"]),
        ('root ::= . [^a-c] "\\x41\\u8336" [\\]-]', ["\nzA茶]", "茶茶A茶-"], ["abA茶]"]),
        ('root ::= ("a" |) "b"{2,} "c"{0} ( "d"\n "e" ){ 1 , 2 }', ["bbde"], ["abde", "bbcde"]),
        ('root ::= "a"\nroot ::= "b"', ["b"], ["a"]),
        ("root ::= !<[97]> <[98-99]>", ["xb"], ["ab", "xd"]),
        (JSON_LIKE, ['[ "a, b" , [12 ],[]\n]'], ["[123]", '["a" "b"]']),
    ],
)
def test_a_grammar_means_what_it_does_in_llama_cpp(model, grammar, fits, misfits):
    assert [text for text in fits + misfits if is_whole(model, text, grammar=grammar)] == fits


def test_a_long_chain_of_rules_is_followed(model):
    rules = "".join(f"r{n} ::= [ab] r{n + 1}\n" for n in range(3000))
    assert len(ask(model, grammar=f'root ::= r0\n{rules}r3000 ::= "b"', max_tokens=3).text) == 3


@pytest.mark.parametrize("text", [" yes", "\n\nyes", " "])
def test_blanks_that_a_grammar_demands_are_kept(model, text):
    assert said(model, grammar=f"root ::= {json.dumps(text)}") == text


@pytest.mark.parametrize("closing", ['"</think>"', "</think>"])
def test_a_grammar_that_names_the_thinking_binds_it(tmp_path, closing):
    script = ("<think>", "cat", "</think>", "dog")
    grammar = f'root ::= {closing.replace("/", "")} "hm" {closing} "yes"'
    with talking_to(scripted_model(tmp_path / "m.gguf", script), threads=1) as talker:
        answer = ask(talker, grammar=grammar)
    assert answer.finish.error is None
    assert answer.reasoning == "hm"
    assert answer.text == "yes"


def test_allowed_words_take_any_case_and_no_other_letters(model):
    texts = ["Is", "IS", "iſ", "is C++"]
    assert [t for t in texts if is_whole(model, t, words=["is", "c++"])] == ["Is", "IS", "is C++"]


def test_digits_and_word_characters_are_ascii(model):
    texts = ["1a_", "１a_", "1é_", "1aé"]
    assert [text for text in texts if is_whole(model, text, regex=r"\d\w[\w-]")] == ["1a_"]


@pytest.mark.parametrize(
    "value", [BIG, -1234567890123456789, 9007199254749999, {"ids": [1, 2**60 + 1]}]
)
def test_a_huge_constant_keeps_every_digit(model, value):
    assert json.loads(said(model, schema={"enum": [value]})) == value


def test_a_property_may_call_itself_required(model):
    schema = {"properties": {"a": {"required": True}, "b": {"required": False}}}
    assert not is_whole(model, "{}", schema=schema)
    assert is_whole(model, '{"a": {}}', schema=schema)


def test_huge_bounds_hold(model):
    schema = {"type": "integer", "minimum": BIG, "maximum": 2**64}
    assert not is_whole(model, str(BIG - 1), schema=schema)
    assert is_whole(model, str(BIG + 1), schema=schema)
    assert is_whole(model, "-5", schema={"type": "integer", "minimum": -(2**63), "maximum": 2**63})


@pytest.mark.parametrize(
    ("schema", "text", "cause"),
    [
        ({"format": "date"}, '"2023-02-29"', "not a date"),
        ({"x-guidance": {"lenient": True}, "uniqueItems": True}, "[1, 1]", "non-unique"),
        ({"properties": {"a": {"type": "integer"}}}, '{"\\u0061": "x"}', "$.a"),
        ({"type": "object", "minProperties": 2}, '{"a": 1, "a": 2}', "enough properties"),
    ],
)
def test_an_answer_that_slips_through_its_schema_is_an_error(model, schema, text, cause):
    error = ask(model, text, schema=schema, logit_bias=END).finish.error
    assert type(error) is ConstraintError
    assert cause in str(error)


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({"multipleOf": 0.1}, "0.3"),
        ({"const": 0.1}, "0.1"),
        ({"format": "date"}, '"2024-02-29"'),
        ({"pattern": r"^\p{L}\W$"}, '"éé"'),
        ({"patternProperties": {r"^\p{Lu}": {}}, "additionalProperties": False}, '{"É": 1}'),
        ({"items": [{"const": 1}], "additionalItems": False, "uniqueItems": False}, "[1]"),
        ({"minimum": 0, "exclusiveMinimum": True}, "1"),
        (
            {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "items": {"$ref": "#"},
                "pattern": r"\p{L}",
            },
            '["a"]',
        ),
    ],
)
def test_a_right_answer_passes_the_check(model, schema, text):
    assert is_whole(model, text, schema=schema)


@pytest.mark.parametrize("begin", ['{"a":"', '{"a": "', ' {\n  "a" : "', '{"b":1,"a":"'])
def test_a_written_start_may_have_any_layout(model, begin):
    named = {"a": {"enum": ["x"]}, "b": {"const": 1}}
    schema = {"properties": named, "required": ["a", "b"], "additionalProperties": False}
    assert json.loads(said(model, begin, schema=schema, max_tokens=200)) == {"a": "x", "b": 1}


def test_700_optional_properties_work(model):
    named = {f"p{number}": {"const": number} for number in range(700)}
    schema = {"type": "object", "properties": named, "additionalProperties": False}
    text = said(model, '{"p1": 1, ', schema=schema, logit_bias=["}:50"])
    assert len(json.loads(text)) == 2


@pytest.mark.slow
def test_5000_long_words_work(model):
    rng = random.Random(1)
    words = ["".join(rng.choices(string.ascii_lowercase, k=64)) for _ in range(5000)]
    assert said(model, words[7][:9], words=words, logit_bias=END).lower() == words[7]


@pytest.mark.parametrize(
    "constraints",
    [
        {"avoid": ["cat"], "regex": "(the big cat|one dog)"},
        {"avoid": ["CAT"], "regex": r"the [\w ]+ cat|one dog"},
        {"avoid": ["cat"], "grammar": 'root ::= "the " ("big" | "old") " cat " root | "one dog"'},
        {"avoid": ["cat"], "grammar": 'root ::= "the big cat " root "." | "one dog"'},
        {"avoid": ["cat"], "schema": {"enum": ANIMALS}, "logit_bias": ["t:9"]},
        {"include": ["dog"], "regex": "the big cat|one dog"},
        {"include": ["dog"], "schema": {"enum": ANIMALS}, "logit_bias": ["t:9"]},
        {"words": ["the", "big", "one", "dog"], "regex": "the big cat|one dog"},
        {"scripts": ["Latin"], "regex": r"the \w+ 猫|one dog"},
    ],
)
def test_a_dead_end_is_never_entered(model, constraints):
    assert said(model, **constraints).strip('"') == "one dog"


@pytest.mark.parametrize("make", [sliding_model, lfm_model, recurrent_model])
def test_a_dead_end_is_left_on_every_kind_of_cache(tmp_path, make):
    with talking_to(make(tmp_path / "m.gguf"), threads=1) as talker:
        text = said(talker, schema={"enum": ANIMALS}, avoid=["cat"], logit_bias=["t:100"])
    assert text == '"one dog"'


@pytest.mark.parametrize(
    ("constraints", "cause"),
    [
        ({"avoid": ["cat"], "regex": r"\w+ cat"}, "No answer can meet"),
        ({"avoid": ["cat", "dog"], "schema": {"enum": ANIMALS}}, "No answer can meet"),
        ({"include": ["zebra"], "regex": r"\d+"}, "No answer can meet"),
        ({"grammar": "root ::= root"}, "No answer can meet"),
        ({"grammar": 'root ::= ("a"\nb ::= "b"'}, "line 2 column 1"),
        ({"regex": "a\\"}, "lone backslash"),
        ({"schema": {"const": 2**64 + 1}}, "too many digits"),
        ({"schema": {"items": {"not": {}}}}, '#/items: nothing enforces ["not"]'),
        ({"regex": "(fuel"}, "unclosed group"),
        pytest.param({"regex": "((a{999}){999}){999}"}, "the limit is", marks=pytest.mark.slow),
        ({"schema": {"properties": dict.fromkeys(range(5001), True)}}, "5,000 properties"),
        (
            {
                "schema": {
                    "allOf": [
                        {"anyOf": [{"required": [a]}, {"required": [a * 2]}]}
                        for a in string.ascii_letters
                    ]
                }
            },
            "the limit is",
        ),
    ],
)
def test_what_cannot_be_met_is_refused_before_the_answer_starts(model, constraints, cause):
    answer = ask(model, **constraints)
    assert not any(isinstance(event, Started) for event in answer.events)
    assert type(answer.finish.error) is ConstraintError
    assert cause in str(answer.finish.error)


@pytest.mark.parametrize("limit", [9, 80])
@pytest.mark.parametrize(
    ("phrases", "stop"),
    [
        (["zebra"], ". "),
        (["zebra"], " "),
        (["zebra"], "t. S"),
        (["cat."], ". "),
        (["cat.", "zebra"], ". "),
    ],
)
def test_phrases_come_before_a_stop_string(model, phrases, stop, limit):
    answer = ask(model, include=phrases, stop=[stop], max_tokens=limit + 6 * len(phrases))
    assert answer.finish.error is None
    assert [phrase for phrase in phrases if phrase in answer.text] == phrases
    assert stop not in answer.text


@pytest.mark.parametrize(
    "sampler", [{"mirostat": 1}, {"mirostat": 2}, {"typical_p": 0.2}, {"dynatemp_range": 0.5}]
)
def test_every_sampler_keeps_to_a_pattern(model, sampler):
    assert re.fullmatch("[x-z]{8}", said(model, regex="[x-z]{8}", temperature=1, **sampler))


def test_references_that_double_at_each_level_are_not_followed_for_ever():
    def doubling(levels):
        named = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(levels)}
        return json.dumps({"$ref": "#/$defs/0", "$defs": named | {str(levels): {"type": "null"}}})

    assert misfit("null", doubling(5)) == ""
    assert "too intricate" in misfit("null", doubling(40))
