"""The methods of `Model` that give a new model, which `editing/` makes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from gpu_topics.corpus.inputs import TextInput

if TYPE_CHECKING:
    from gpu_topics.models.base import Model


class ModelEdits:
    """Part of `Model`. Each method imports what it needs when it is called."""

    def merge(self, topics: Sequence[int | str]) -> Model:
        """A new model in which these topics are one, in the place of the first of them.

        Its shares are the sums of theirs, for the training rows and for new text alike.

        Args:
            topics: Two or more numbers or labels.

        Examples:
            >>> model.merge([0, 2]).k
            2
        """
        from gpu_topics.models.editing.regrouping import merge

        return merge(cast("Model", self), topics).model

    def drop(self, topics: int | str | Sequence[int | str]) -> Model:
        """A new model without these topics in its tables. The other shares are rescaled.

        A dropped topic still absorbs its words, so that they do not distort the others.

        Args:
            topics: Numbers or labels.

        Examples:
            >>> model.drop([1]).doc_topic.shape
            (36, 2)
        """
        from gpu_topics.models.editing.regrouping import drop

        return drop(cast("Model", self), topics).model

    def split(self, topic: int | str, into: int = 2, *, seed: int | None = None) -> Model:
        """A new model in which this topic is several, in its place. No other topic changes.

        Args:
            topic: The topic's number or label.
            into: How many topics it becomes.
            seed: A seed in place of the fit's.

        Examples:
            >>> model.split(0, into=2).k
            4
        """
        from gpu_topics.models.editing.splitting import split

        return split(cast("Model", self), topic, into, seed).model

    def update(
        self,
        new: TextInput,
        new_topics: int = 0,
        *,
        seed: int | None = None,
        embeddings: Any = None,
        **reading: Any,
    ) -> Model:
        """A new model that has also learned from new documents and their words.

        Topics keep their numbers and labels, and `moved` says how far each one moved. The rows
        are the old ones and then the new, except for those that the model already holds.

        Args:
            new: The documents.
            new_topics: How many topics to add after the others, for what those do not explain.
            seed: A seed in place of the fit's.
            embeddings: As for `transform`.
            **reading: How to read a file or table, as in `fit`: `text`, `id`, `where` and so on.

        Examples:
            >>> later = model.update(["A comet crossed the night sky."], new_topics=1)
            >>> later.k, len(later.documents())
            (4, 37)
        """
        from gpu_topics.models.editing.updating import update

        model = cast("Model", self)
        corpus = model.new_corpus(new, embeddings, to_learn=True, **reading)
        return update(model, corpus, new_topics, seed).model
