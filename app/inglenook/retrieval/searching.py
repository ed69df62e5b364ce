"""One search of an index, for projects and for long attachments alike."""

from collections.abc import Callable, Generator, Sequence
from itertools import chain, zip_longest

from inglenook.core.errors import UserError
from inglenook.core.events import Event, Notice
from inglenook.core.messages import well_formed
from inglenook.core.phrases import Phrase
from inglenook.retrieval import vectors
from inglenook.retrieval.embedder import Embedder
from inglenook.retrieval.follow_ups import queries_for
from inglenook.retrieval.index import Index
from inglenook.retrieval.ranking import Meaning, rank
from inglenook.retrieval.records import Found
from inglenook.retrieval.vectors import Signs

WORDS_ALONE = Phrase("notices", "Searched by words alone. {problem}")


class Searcher:
    """It keeps the signs of the index that it searched last."""

    def __init__(self) -> None:
        self._signs: Signs | None = None

    def search(
        self,
        index: Index,
        embedder: Callable[[], Embedder] | None,
        question: str,
        earlier: Sequence[str],
        top: int,
        fewest: int = 1,
    ) -> Generator[Event, None, dict[int, Found]]:
        """By their ids, the best first. A follow-up's two queries take turns."""
        queries = queries_for(well_formed(question), earlier) if question.strip() else []
        space, points = vectors.space_of(index.db), []
        try:
            if embedder and space and (model := embedder()).identity() == space.model:
                points = yield from model.vectors_of(queries)
        except UserError as error:
            yield Notice(WORDS_ALONE.fill(problem=error.phrase))
        with index.transaction():
            meanings = []
            if points and space and vectors.space_of(index.db) == space:
                self._signs = signs = vectors.load_signs(index.db, space, self._signs)
                meanings = [Meaning(point, space, signs) for point in points]
            lists = [rank(index, q, m, top, fewest) for q, m in zip_longest(queries, meanings)]
            best: dict[int, Found] = {}
            lowest = float("inf")
            for passage, score in filter(None, chain.from_iterable(zip_longest(*lists))):
                if passage not in best and len(best) < top:
                    best[passage] = index.found(passage, lowest := min(lowest, score))
            return best
