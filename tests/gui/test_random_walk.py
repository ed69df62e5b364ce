"""A hasty user, who never waits for one thing to end before doing the next."""

import random

import pytest

from inglenook.storage.unsent import read_unsent
from tests.support.helpers import add_chat

KEYS = (
    *("Ctrl+N", "Esc", "Ctrl+R", "Ctrl+PgUp", "Ctrl+PgDown", "Alt+Up", "Alt+PgUp", "Ctrl+Shift+B"),
    *("Ctrl+Shift+M", "Ctrl+L", "Ctrl+B"),
)
BUTTONS = ("Previous version", "Next version", "Continue", "Answer again", "Stop", "Undo")


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_no_sent_word_is_lost_and_the_view_ends_up_equal_to_storage(ticking, history, seed):
    app, rng, sent = ticking, random.Random(seed), []
    add_chat(history, *(f"Old {number}" for number in range(50)))
    app.open_chat("A chat")

    def send():
        sent.append(f"word{len(sent)}x")
        app.ui.show_chat()
        app.state.chat.change_settings({"max_tokens": rng.choice([3, 60])})
        app.send(f" {sent[-1]}", wait=False)

    def press():
        if button := app.button(rng.choice(BUTTONS)):
            button.click()

    def delete():
        if chat := app.state.chat.chat:
            app.sidebar.filing.delete([chat])

    def type_keys():
        app.keys(rng.choice(KEYS))

    def eject():
        app.state.models.unload(app.state.models.current.path)

    actions = [send] * 6 + [press] * 8 + [type_keys] * 10 + [delete, eject]
    for _ in range(150):
        rng.choice(actions)()
        app.qtbot.wait(rng.choice([0, 0, 1, 5, 40]))
    app.ui.show_chat()
    app.state.answers.stop_those_of(None)
    app.settle()
    app.page.drafts.save()
    app.settle()

    chats = [*history.chats.all(), *history.chats.trash()]
    stored = {m.id: m for chat in chats for m in history.messages.tree(chat.id)}
    unsent = [text for (_, field), text in read_unsent(history).items() if field in ("", "queue")]
    everything = " ".join([*unsent, *(message.text for message in stored.values())])
    assert [word for word in sent if word not in everything] == []
    assert [m for m in stored.values() if m.unfinished or m.ending == "error"] == []
    assert [text.strip() for text in app.texts] == [
        stored[v.message.id].text.strip() for v in app.views
    ]
