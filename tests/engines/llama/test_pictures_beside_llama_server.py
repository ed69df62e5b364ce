"""llama.cpp's own server must give the same probabilities for the same pictures."""

from dataclasses import replace

import pytest

from inglenook.core.messages import Message, Text
from inglenook.engines.remote.pictures import openai_messages
from tests.benchmarks.peers import built, llama_server
from tests.support.helpers import request
from tests.support.seeing_models import SEEING, picture, seeing_model
from tests.support.stepping import TOLERANCE, Stepper, logprobs

CHAT = (
    Message("user", [picture(1, (160, 96)), Text("And this one:"), picture(2), Text("Which?")]),
    Message("assistant", "The first."),
    Message("user", [picture(3, (24, 72)), Text("And here?")]),
)


@pytest.mark.reference
@pytest.mark.parametrize("shape", SEEING)
def test_the_probabilities_are_those_of_llama_server(tmp_path, shape):
    model, projector = seeing_model(tmp_path, shape)
    engine = Stepper(model, projector=[str(projector)], context=2048)
    asked = request(temperature=0, max_tokens=1, logprobs=3)
    with llama_server(built("llama-server"), model, "--mmproj", projector, "-c", 2048) as server:
        for chat in (CHAT[:1], CHAT):
            ours = engine.ask(replace(asked, messages=chat))
            theirs, length = server.first_token(list(openai_messages(chat, "medium")))
            assert ours.usage.prompt_tokens == length
            top = logprobs(ours)[0].top
            print(f"largest gap: {max(abs(e.logprob - theirs[e.token]) for e in top):.4f}")
            assert {entry.token: entry.logprob for entry in top} == pytest.approx(
                {entry.token: theirs[entry.token] for entry in top}, abs=TOLERANCE
            )
