"""A summary is written from all of a chat, however that is cut into pieces."""

from threading import Event as Cancel

from inglenook.chat import summarising
from inglenook.core.events import Progress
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


def test_progress_moves_while_one_piece_is_read_and_summarised(services, hello_model):
    history, events = services.history, []
    model = services.library.find(str(hello_model))
    services.library.set_load_settings(model, {"context": 4000, "batch": 128})
    last = history.messages.add(history.chats.create("Tea", {}).id, None, "user", "tea " * 300)
    drain(summarising.summarise(services, model, last, Cancel()), events.append)
    done = [
        e.fraction for e in events if isinstance(e, Progress) and e.label == summarising._WORKING
    ]
    assert done == sorted(done)
    assert len({fraction for fraction in done if 0 < fraction < 0.6}) > 2
    assert 0.6 < done[-1] <= 1
