"""Sizes that are judged without the model, against SmolLM2's tokenizer."""

import pytest
from tokenizers import Tokenizer

from inglenook.chat.attachments.fit import estimated_tokens
from inglenook.chat.result_limits import as_given, with_limit
from inglenook.core.messages import ToolResult

TEXTS = {
    "prose": "Green tea is steamed soon after it has been picked, so it stays green. " * 400,
    "table": "".join(f"| 2026-01-{n % 28 + 1:02} | Food | ${n * 7.31:.2f} |\n" for n in range(900)),
}


@pytest.fixture
def count(real_sources):
    tokenizer = Tokenizer.from_buffer(real_sources["tokenizer.json"])
    return lambda text: len(tokenizer.encode(text))


@pytest.mark.parametrize("kind", TEXTS)
def test_an_estimate_is_within_a_quarter(count, kind):
    assert estimated_tokens(TEXTS[kind]) == pytest.approx(count(TEXTS[kind]), rel=0.25)


@pytest.mark.parametrize("kind", TEXTS)
def test_a_long_result_takes_about_a_quarter_of_the_context(count, kind):
    given = as_given(with_limit(ToolResult("a", TEXTS[kind]), 8000))
    assert 1200 < count(given.text) < 2500
