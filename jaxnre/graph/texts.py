"""The texts of nodes, as word numbers."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
lazy import polars as pl
lazy import scipy.sparse
lazy from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from jaxnre.base.errors import InputError
from jaxnre.base.tracing import pytree, static, take
from jaxnre.graph.features import SparseFeatures
from jaxnre.graph.ids import Ids

Tokenizer = Callable[[str], Iterable[str]]

_WORD = r"[\p{Han}\p{Hiragana}]|[\w--\p{Han}--\p{Hiragana}]+"  # these scripts have no spaces
_SENTENCE = r"(?s).+?([.!?]+\s|[\u3002\u0964]|\n\s*\n|\z)"


@pytree
class Texts:
    """One text for each node, end to end. Attach them with `Graph.with_texts`.

    Attributes:
        offsets: The words of row i are `words[offsets[i]:offsets[i + 1]]`.
        words: Places in `vocabulary`.
        sentences: The same offsets for every sentence.
        counts: Nodes by words.
        vocabulary: The distinct words, sorted.
        longest: The number of words in the longest text.
    """

    offsets: Array
    words: Array
    sentences: Array
    counts: SparseFeatures
    vocabulary: Ids = static()
    longest: int = static()

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        tokenizer: Tokenizer | None = None,
        stop_words: Iterable[str] = (),
        min_count: int = 1,
    ) -> Texts:
        """Cut texts into sentences and words. The settings are those of `Graph.with_texts`."""
        word, text = pl.col("word"), pl.col("text")
        table = pl.DataFrame({"text": list(texts)}, {"text": pl.String}).with_row_index("row")
        table = table.with_columns(text.str.normalize("NFKC").str.extract_all(_SENTENCE))
        table = _unnested(table, "text").with_row_index("sentence")
        cut: Any = text.str.to_lowercase().str.extract_all(_WORD)
        if tokenizer is not None:
            cut = pl.Series([_words(tokenizer(x)) for x in table["text"]], dtype=pl.List(pl.String))
        table = _unnested(table.select("row", "sentence", word=cut), "word")
        table = table.filter(~word.str.to_lowercase().is_in(stop_list(stop_words or ())))
        if min_count > 1:
            table = table.filter(pl.len().over(word) >= min_count)
        if table.is_empty():
            raise InputError("The texts hold no words. Check them, `stop_words` and `min_count`.")
        vocabulary = table["word"].unique().sort()
        words = table["word"].cast(pl.Enum(vocabulary)).to_physical().to_numpy()
        rows, sentences = table["row"].to_numpy(), table["sentence"].to_numpy()
        return cls._of_words(rows, sentences, words, len(texts), Ids(vocabulary.to_list()))

    @classmethod
    def _of_words(cls, rows: Any, sentences: Any, words: Any, n: int, vocabulary: Ids) -> Texts:
        lengths, ones = np.bincount(rows, minlength=n), np.ones(len(rows), np.float32)
        counts = scipy.sparse.coo_array((ones, (rows, words)), (n, len(vocabulary)))
        breaks = np.flatnonzero(np.diff(sentences.astype(np.int64), prepend=-1, append=-1))
        arrays = [x.astype(np.int32) for x in (np.append(0, lengths.cumsum()), words, breaks)]
        offsets, words, breaks = jax.device_put(arrays)
        longest = int(lengths.max())
        return cls(offsets, words, breaks, SparseFeatures.of(counts), vocabulary, longest)

    @property
    def lengths(self) -> Array:
        """The number of words in each text."""
        return jnp.diff(self.offsets)

    def padded(self, rows: Any, length: int) -> Array:
        """The first `length` words of some texts, one text a line, with -1 after its end.

        Example:
            >>> Texts.of(["To be, or not to be", "Be!"]).padded(np.arange(2), 4).tolist()
            [[3, 0, 2, 1], [0, -1, -1, -1]]
        """
        return self.between(take(self.offsets, rows), take(self.offsets, rows + 1), length)

    def between(self, first: Array, end: Array, length: int) -> Array:
        """`padded`, for any stretches of `words`."""
        places = first[..., None] + jnp.arange(length, dtype=jnp.int32)
        return jnp.where(places < end[..., None], take(self.words, places), -1)

    def in_vocabulary(self, vocabulary: Ids) -> Texts:
        """The same texts by the word numbers of others. Words that those lack are left out."""
        if vocabulary == self.vocabulary:
            return self
        words = vocabulary.find(self.vocabulary)[np.asarray(self.words)]
        if not (known := words >= 0).any():
            raise InputError(
                f"No word of these texts, {self.vocabulary!r}, was seen in fitting, "
                f"{vocabulary!r}. Cut both into words in the same way."
            )
        rows, sentences = (
            np.repeat(np.arange(len(x) - 1), np.diff(np.asarray(x)))[known]
            for x in (self.offsets, self.sentences)
        )
        return self._of_words(rows, sentences, words[known], len(self.offsets) - 1, vocabulary)

    def anonymous(self) -> Texts:
        """The same arrays with numbers for words, so that new words compile nothing."""
        return dataclasses.replace(self, vocabulary=Ids(range(len(self.vocabulary))))

    def __repr__(self) -> str:
        return f"Texts({self.words.shape[-1]:,} words, {len(self.vocabulary):,} distinct)"


def _unnested(table: Any, column: str) -> Any:
    return table.filter(table[column].list.len() > 0).explode(column)


def _words(tokens: Any) -> list[str]:
    if isinstance(tokens, str):
        raise InputError("`tokenizer` must give a list of words, as `str.split` does.")
    return list(map(str, tokens))


def stop_list(stop_words: Iterable[str]) -> list[str]:
    """Some words in lower case, or scikit-learn's for "english"."""
    if not isinstance(stop_words, str):
        return [word.lower() for word in stop_words]
    if stop_words != "english":
        raise InputError(f"`stop_words` must be 'english' or a list of words, got {stop_words!r}.")
    return list(ENGLISH_STOP_WORDS)


def texts_in_order(texts: Any, ids: Ids) -> tuple[Ids, list[str]]:
    """The ids, followed by any new ones among the texts', and a text for each."""
    if hasattr(texts, "columns") or isinstance(texts, str):
        raise InputError("Give a mapping from ids to texts. For a table, use `read_texts`.")
    if hasattr(texts, "items"):
        by_row = list(getattr(texts, "index", [None])) == list(range(len(texts)))
        if by_row and set(ids) != set(range(len(ids))):
            raise InputError(
                "The index of these texts only counts them, and the nodes have other ids. Give "
                "`.tolist()` for texts by row, or `.to_dict()` for texts by id."
            )
        texts = dict(texts.items())
        new = [node for node in texts if node not in ids]
        if len(ids) and len(new) == len(texts):
            raise InputError(
                f"No text is a node's. Their ids look like {Ids(new)!r} and the nodes' like "
                f"{ids!r}. Give both one type and spelling."
            )
        ids = Ids([*ids, *new]) if new else ids
        texts = [texts.get(node) for node in ids]
    elif len(texts := list(texts)) != len(ids):
        raise InputError(
            f"There are {len(ids)} nodes but {len(texts)} texts. Give one text per row, or a "
            "mapping from ids to texts."
        )
    for node, text in zip(ids, texts, strict=True):
        if not isinstance(text, str | None):
            raise InputError(f"The text of {node!r} is {text!r:.40}. Give a string, or None.")
    return ids, [text or "" for text in texts]
