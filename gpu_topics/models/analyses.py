"""The methods of `Model` that give tables, figures and files, which later folders compute."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from gpu_topics import defaults
from gpu_topics.corpus.inputs import TextInput
from gpu_topics.errors import InputError
from gpu_topics.storage import PathLike

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from gpu_topics.corpus import Corpus
    from gpu_topics.models.base import Model
    from gpu_topics.report.writing import WrittenReport


class ModelAnalyses:
    """Part of `Model`. Each method imports what it needs when it is called."""

    @property
    def _model(self) -> Model:
        return cast("Model", self)

    def _new(self, new: TextInput | None, embeddings: Any) -> Corpus | None:
        if new is None and embeddings is not None:
            raise InputError("embeddings= gives the vectors of new documents, so give new= too.")
        return None if new is None else self._model.new_corpus(new, embeddings)

    def shares(
        self,
        by: Any,
        date_order: str | None = None,
        *,
        new: TextInput | None = None,
        embeddings: Any = None,
    ) -> pd.DataFrame:
        """A row for each group and topic: n, the topic's share and its 95% interval.

        `share` is corrected, so that groups differ by their true amounts. `document_mean` is the
        plain mean of `doc_topic`, which understates differences.
        The table's `attrs["notes"]` says what was left out or assumed.

        Args:
            by: A column, `"column:year"` (or decade, quarter, month, week, day), a Series with a
                value for each row, or a list of these.
            date_order: "dmy", "mdy", "ymd", "my" or "ym", if the dates leave it open.
            new: Documents to describe in place of the training documents.
            embeddings: The vectors of the `new` documents, as for `transform`.

        Examples:
            >>> model.shares(by=["date:year", "desk"])
        """
        from gpu_topics.analysis.shares import shares_frame

        return shares_frame(self._model, by, date_order, self._new(new, embeddings))

    def effects(
        self,
        by: Any,
        adjust: Any = (),
        cluster: Any = None,
        *,
        reference: Any = None,
        date_order: str | None = None,
        new: TextInput | None = None,
        embeddings: Any = None,
    ) -> pd.DataFrame:
        """How each topic's share differs between groups or changes with a number, all else equal.

        Args:
            by: A column as it stands, `"column:number"` for a straight line, `"column:smooth"`
                for a curve, a Series with a value for each row, or a list of these.
            adjust: The columns to hold equal, in the same forms.
            cluster: A column whose groups, such as speakers, are the independent units.
            reference: The group that the others are compared with, if not the first.
            date_order: As for `shares`.
            new: Documents to describe in place of the training documents.
            embeddings: The vectors of the `new` documents, as for `transform`.

        Examples:
            >>> model.effects(by="desk", adjust=["date:number"])
        """
        from gpu_topics.analysis.effects import effects_frame

        new = self._new(new, embeddings)
        return effects_frame(self._model, by, adjust, cluster, date_order, new, reference)

    def wording(
        self, topic: int | str, by: Any, n: int = defaults.SHOWN, date_order: str | None = None
    ) -> pd.DataFrame:
        """The words that each group favours within a topic.

        Args:
            topic: The topic's number or label.
            by: The groups, as for `shares`.
            n: How many words to give for each group.
            date_order: As for `shares`.

        Examples:
            >>> model.wording(0, by="date:decade")
        """
        from gpu_topics.analysis.wording import wording_frame

        return wording_frame(self._model, topic, by, n, date_order)

    def distinctive_words(self, n: int = defaults.SHOWN) -> pd.DataFrame:
        """For each topic, the words that are both common in it and rare in the others.

        Args:
            n: How many words to give for each topic.

        Examples:
            >>> model.distinctive_words(n=5)
        """
        from gpu_topics.analysis.distinctive import distinctive_table

        return distinctive_table(self._model, n).to_pandas()

    def correlations(self) -> pd.DataFrame:
        """A row for each pair of topics: how far they occur in the same documents.

        Examples:
            >>> model.correlations()
        """
        from gpu_topics.analysis.correlations import correlations_table

        return correlations_table(self._model).to_pandas()

    def plot(
        self,
        kind: str | None = None,
        *,
        by: Any = None,
        adjust: Any = (),
        cluster: Any = None,
        topics: Sequence[int | str] | None = None,
        n: int = defaults.SHOWN,
        date_order: str | None = None,
        reference: Any = None,
    ) -> Figure:
        """A matplotlib figure, whose `savefig` writes PDF, SVG or PNG.

        Args:
            kind: "words", "shares", "trends", "effects" or "tree", if not what the rest suggest.
            by: As for `shares` or `effects`.
            adjust: As for `effects`.
            cluster: As for `effects`.
            topics: The topics to show, by number or label, if not the 30 largest.
            n: How many words to show for each topic.
            date_order: As for `shares`.
            reference: As for `effects`.

        Examples:
            >>> model.plot(by="date:year").savefig("trends.pdf")
        """
        from gpu_topics.report.figures import draw_figure

        return draw_figure(self._model, kind, by, adjust, cluster, topics, n, date_order, reference)

    def similar(
        self,
        to: str | None = None,
        n: int = defaults.SHOWN,
        *,
        id: Any = None,
        by: str | None = None,
        embeddings: Any = None,
    ) -> pd.DataFrame:
        """The training documents nearest to a text, or to one of themselves.

        Args:
            to: A text.
            n: How many documents to give.
            id: The id of a training document, in place of a text.
            by: "shares" or "embeddings", if not the best that is at hand.
            embeddings: The text's vector, or the name or folder of the model that makes it.

        Examples:
            >>> model.similar("Storms closed the road.", n=3)
        """
        from gpu_topics.analysis.similar import similar_frame

        return similar_frame(self._model, to, n, id, by, embeddings)

    def compare(self, other: Model, n: int = defaults.SHOWN) -> pd.DataFrame:
        """This model's topics beside another's, paired one to one so that they overlap most.

        The columns are `topic`, `other_topic`, `overlap`, `shared_words`, and each side's words
        and label. A topic that has no partner gets a row with an overlap of 0.

        Args:
            other: Any model. Its vocabulary and its number of topics may differ.
            n: How many top words to compare. `overlap` is the share of them in both topics.

        Examples:
            >>> model.compare(model).overlap.tolist()
            [1.0, 1.0, 1.0]
        """
        from gpu_topics.analysis.compare import compare_topics

        table = compare_topics(self._model, other, n)
        frame = table.to_pandas().astype({"topic": "Int64", "other_topic": "Int64"})
        lists = "shared_words", "words", "other_words"
        return frame.assign(**{name: table[name].to_pylist() for name in lists})

    def export(
        self,
        path: PathLike,
        table: str = "documents",
        *,
        new: TextInput | None = None,
        n: int | None = None,
        with_text: bool = False,
        with_labels: bool = False,
        embeddings: Any = None,
        overwrite: bool = False,
    ) -> list[str]:
        """Stream a table to a file, and return notes on new text and on a spreadsheet's limits.

        Args:
            path: A .csv, .tsv, .xlsx or .parquet file.
            table: "documents", "topics" or "words".
            new: Documents to describe in place of the training documents.
            n: How many words to give for each topic, in the topics and words tables.
            with_text: Whether the documents table has the original text.
            with_labels: Whether the documents table names its topic columns by their labels.
            embeddings: The vectors of the `new` documents, as for `transform`.
            overwrite: Whether to replace an existing file.

        Examples:
            >>> model.export("words.csv", "words", n=50)
        """
        from gpu_topics.analysis.tables import table_batches
        from gpu_topics.storage.table_files import write_table

        model, new = self._model, self._new(new, embeddings)
        access = model.access if new is None else model.access & new.access
        notes: list[str] = []
        batches = table_batches(
            model, table, new=new, n=n, with_text=with_text, with_labels=with_labels, notes=notes
        )
        return write_table(path, batches, overwrite, access) + notes

    def report(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        by: str | Sequence[str] | None = None,
        date_order: str | None = None,
        excerpts: bool = True,
        example_title: str | None = None,
        example_link: str | None = None,
        overwrite: bool = False,
    ) -> WrittenReport:
        """Write one HTML file that needs no network, and return its `path` and `notes`.

        Args:
            path: A name that ends in .html.
            title: The heading, if it is not to come from the input file's name.
            by: The columns to chart, as for `shares`. None finds suitable ones, and [] is none.
            date_order: As for `shares`.
            excerpts: Whether the report quotes example documents.
            example_title: The column that gives each example its title.
            example_link: The column of web addresses that the examples link to.
            overwrite: Whether to replace an existing file.

        Examples:
            >>> model.report("news.html", by="desk", excerpts=False)
        """
        from gpu_topics.report.writing import write_report

        return write_report(
            self._model,
            path,
            title=title,
            by=by,
            date_order=date_order,
            excerpts=excerpts,
            example_title=example_title,
            example_link=example_link,
            overwrite=overwrite,
        )

    def to_pyldavis(self) -> dict[str, Any]:
        """The keywords of `pyLDAvis.prepare`, whose page shows topic t as number t + 1.

        Examples:
            >>> model.to_pyldavis()["vocab"]
        """
        from gpu_topics.interop.ldavis import ldavis_arguments

        return ldavis_arguments(self._model)
