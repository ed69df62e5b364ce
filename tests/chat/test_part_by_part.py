"""A crash can leave work in parts as it stood after any event, and it goes on from there."""

from threading import Event as Cancel

import pytest

from inglenook.chat.attachments.part_by_part import answer_in_parts
from inglenook.core.events import PartsDone, TextDelta
from inglenook.core.messages import Message, Request


def saved_after(events, written="", done=None):
    written += "".join(event.text for event in events if isinstance(event, TextDelta))
    return written, [done, *(event for event in events if isinstance(event, PartsDone))][-1]


@pytest.mark.parametrize(("indent", "gap"), [("", "\n\n"), ("  ", "\n  "), ("", " ")])
def test_no_part_is_answered_twice_or_loses_its_break(services, hello_model, indent, gap):
    model = services.library.find(str(hello_model))
    spec, settings = services.spec_for(model), services.sampling_for(model, {})
    text = indent + gap.join(["The kettle is on, and the tea is ready."] * 3)

    def events_from(written, done):
        prefill = Message("assistant", written) if written else None
        request = Request((Message("user", "Go"),), settings, assistant_prefill=prefill)
        return list(answer_in_parts(services.scheduler, spec, request, text, done, Cancel()))

    start = "", PartsDone(part_bytes=50)
    events = events_from(*start)
    whole = saved_after(events, *start)
    assert whole[0] == indent + gap.join(["Hello there."] * 3)
    for count in range(len(events)):
        saved = saved_after(events[:count], *start)
        assert saved_after(events_from(*saved), *saved) == whole, saved


def test_an_edit_keeps_a_gap_that_was_counted_but_not_yet_written():
    done = PartsDone(40, 14, 50, 0, ((40, 14),))
    assert done.after_edit("Hello there.", "Hi there.") == PartsDone(40, 11, 50, 0, ((40, 11),))
