"""Reading a fitted model by name."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from skltext.ffm._encoding import Encoder, TransformerEncoder, encode
from skltext.ffm._frames import is_pandas, take_rows
from skltext.ffm._model import LINEAR, Model
from skltext.ffm._targets import Targets

# field_interactions looks at no more rows than this, nor than fill so many floats.
_SAMPLE_ROWS, _SAMPLE_FLOATS = 10_000, 2**24


class InspectionMixin:
    """The weights in the units of the output, computed when asked for."""

    _encoder: Encoder
    _model: Model
    _targets: Targets
    _check_input: Any

    def _fitted(self) -> Self:
        check_is_fitted(self)
        return self

    def _per_output(self, weights: np.ndarray) -> np.ndarray:
        """Drop the second axis, that of the outputs, if there is only one."""
        return weights[:, 0] if self._model.n_outputs == 1 else weights

    def _linear(self, features: Any) -> np.ndarray:
        weights = self._model.blocks(self._model.weights[features])[..., LINEAR]
        return self._per_output(weights.astype(np.float64) * self._targets.scale)

    def _latent(self, features: Any) -> np.ndarray:
        scale = np.sqrt(self._model.pair_scale * self._targets.scale)
        return self._per_output(self._model.latent(features) * scale)

    @property
    def column_kinds_(self) -> dict[Any, Any]:
        """The kind of each raw column, in the form of the `column_kinds` parameter."""
        return self._fitted()._encoder.column_kinds

    @property
    def fields_(self) -> Any:
        """The fitted clone of the ColumnTransformer given as `fields`."""
        encoder = self._fitted()._encoder
        if not isinstance(encoder, TransformerEncoder):
            raise AttributeError("fields_ exists only when fields is a ColumnTransformer.")
        return encoder.transformer

    @property
    def field_names_(self) -> np.ndarray:
        """The name of each field."""
        return np.array(self._fitted()._encoder.field_names, object)

    @property
    def feature_names_(self) -> np.ndarray:
        """The name of each of the model's features, such as ``"site=news"``."""
        return np.array(self._fitted()._encoder.feature_names(), object)

    @property
    def intercept_(self) -> Any:
        """The bias."""
        return self._fitted()._linear([-1])[0] + self._targets.offset

    @property
    def linear_weights_(self) -> np.ndarray:
        """The linear weight of each feature."""
        return self._fitted()._linear(slice(-1))

    @property
    def latent_vectors_(self) -> np.ndarray:
        """Each feature's vector towards each field."""
        return self._fitted()._latent(slice(None))

    def get_weights(self, feature: str) -> Bunch:
        """Look up one feature by name.

        Parameters
        ----------
        feature : str
            One of `feature_names_`, such as ``"site=news"``.

        Returns
        -------
        weights : Bunch
            ``linear`` is its linear weight, and ``latent`` a dict from each field's name to the
            feature's vector towards that field. With more than two classes, both have one entry
            per class.
        """
        found = np.flatnonzero(self.feature_names_ == feature)
        if not len(found):
            raise KeyError(
                f"The model has no feature {feature!r}; see feature_names_. A rare value has none "
                "of its own, and neither has a hashed one."
            )
        vectors = np.moveaxis(self._latent(found)[0], -2, 0)
        latent = dict(zip(self.field_names_, vectors, strict=True))
        return Bunch(linear=self._linear(found)[0], latent=latent)

    def field_interactions(self, X: Any) -> Any:
        """Measure how strongly each pair of fields interacts on the rows of `X`.

        The strength is the root mean square of the pair's term in the score, in log-odds or in the
        target's units, without the part that either field explains alone. The diagonal is zero.

        Parameters
        ----------
        X : table, array or sparse matrix of shape (n_samples, n_features)
            Typical rows. At most 10,000 of them, evenly spaced, are used.

        Returns
        -------
        strengths : DataFrame or ndarray of shape (n_fields, n_fields)
            Symmetric, in the order of `field_names_`; a labelled DataFrame if `X` is a pandas one.
        """
        X, model, names = self._fitted()._check_input(X), self._model, self.field_names_
        n_fields = model.n_fields
        n_rows = min(X.shape[0], _SAMPLE_ROWS, max(100, _SAMPLE_FLOATS // (n_fields**2 * model.k)))
        rows = encode(
            self._encoder, take_rows(X, np.linspace(0, X.shape[0] - 1, n_rows, dtype=int))
        )
        used, columns = np.unique(rows.features, return_inverse=True)
        lines = np.repeat(np.arange(n_rows), np.diff(rows.starts)) * n_fields + rows.fields
        adder = sparse.csr_array((rows.values, (lines, columns)), (n_rows * n_fields, len(used)))
        squares = np.zeros((n_fields, n_fields))
        for latent in model.latent(used).swapaxes(0, 1):
            sums = adder @ latent.reshape(len(used), n_fields * model.k)
            sums = sums.reshape(n_rows, n_fields, n_fields, model.k)
            sums -= sums.mean(axis=0)
            squares += (np.einsum("nfgk,ngfk->nfg", sums, sums) ** 2).mean(axis=0)
        np.fill_diagonal(squares, 0)
        scale = model.pair_scale * self._targets.scale
        strengths = scale * np.sqrt(squares / model.n_outputs)[: len(names), : len(names)]
        if is_pandas(X):
            import pandas as pd

            return pd.DataFrame(strengths, names, names)
        return strengths
