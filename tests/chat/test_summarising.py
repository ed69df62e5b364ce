"""A summary is written from all of a chat, however that is cut into pieces."""

from threading import Event as Cancel

from inglenook.chat import summarising
from inglenook.processes.child import drain


def test_no_character_is_lost_between_two_pieces(services, history, hello_model, monkeypatch):
    prompts, ask = [], summarising.run_side_job

    def recording(services, model, prompt, *rest):
        prompts.append(prompt)
        return ask(services, model, prompt, *rest)

    monkeypatch.setattr(summarising, "run_side_job", recording)
    model = services.library.find(str(hello_model))
    services.library.set_load_settings(model, {"context": 2000})
    last = history.messages.add(history.chats.create("Tea", {}).id, None, "user", "茶" * 1500)
    assert drain(summarising.summarise(services, model, last, Cancel()))
    assert len(prompts) > 3
    assert "".join(prompts).count("茶") == 1500
