"""How an answer that didn't end by itself is labelled."""

from inglenook.core.phrases import Phrase
from inglenook.storage.records import Ending

ENDINGS: dict[Ending | None, Phrase] = {
    "length": Phrase("endings", "Cut off at the length limit"),
    "cancelled": Phrase("endings", "Stopped"),
    "error": Phrase("endings", "Ended by an error"),
    "interrupted": Phrase("endings", "Interrupted"),
}
