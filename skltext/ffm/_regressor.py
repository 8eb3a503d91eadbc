"""The field-aware factorization machine for quantities."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from skltext.ffm._base import BaseFFM
from skltext.ffm._targets import Quantity


class FFMRegressor(RegressorMixin, BaseFFM):
    """Field-aware factorization machine for a real target of any scale.

    The model and its input are those of :class:`FFMClassifier`; the loss is the squared error.

    Parameters
    ----------
    n_components : int, default=4
        The length of each latent vector.
    learning_rate : float, default=0.08
        The size of the first AdaGrad steps.
    alpha : float, default=0.007
        The L2 penalty on the latent vectors that a row uses. It is relaxed as the training loss
        approaches zero.
    max_iter : int, default=100
        The largest number of epochs; without early stopping, the exact number.
    early_stopping : bool, default=True
        Stop when the loss on `X_val`, or on held-out rows, no longer falls, and keep the best
        epoch. Fewer than 100 rows are not split, and are trained for at most 30 epochs.
    validation_fraction : float or "auto", default="auto"
        The share of the rows to hold out when there is no `X_val`. "auto" is 0.1, and up to 0.3 on
        small data that is refitted.
    n_iter_no_change : int or "auto", default="auto"
        Stop after so many epochs without improvement. "auto" is 4, and up to 20 on small data.
    tol : float, default=1e-4
        The relative fall in the validation loss that counts as an improvement.
    refit : bool, default=True
        After held-out rows have shown the best number of epochs, train for so many on all rows.
        There is no refit with `warm_start`.
    fields : array-like of shape (n_features,) or ColumnTransformer, default=None
        With None, each column of a table or dense array is a field, and a sparse matrix is a single
        field. An array gives the field of each column of a numeric matrix. With a
        ColumnTransformer, each transformer's output is one field, and passed-through columns are
        raw fields.
    column_kinds : dict, default=None
        From a column's name or position to "categorical", "numeric", "datetime", "multi-valued",
        ``("multi-valued", separator)`` or "drop". Other columns' kinds follow from their values.
    min_frequency : int, default=2
        Values of a raw column in fewer rows share one feature with unseen values.
    n_bins : int or "auto", default="auto"
        The number of quantile bins of a numeric column. "auto" grows from 3 to 32 with the rows.
    n_buckets : int, default=None
        Hash the values, or the columns of a matrix, into so many features. With None, `fit` keeps
        a vocabulary, and `partial_fit` hashes a table's values into ``2**18``.
    warm_start : bool, default=False
        Let `fit` continue from the present weights, with the present vocabulary.
    n_jobs : int, default=None
        The number of threads; -1 is all cores. With several, results vary slightly between runs.
    random_state : int, RandomState instance or None, default=None
        Decides the first weights, the held-out rows and the order of the steps.
    verbose : int, default=0
        Show the epochs and their losses on standard error.

    Attributes
    ----------
    column_kinds_ : dict
        The kind of each raw column. Empty and constant columns are "drop".
    fields_ : ColumnTransformer
        The fitted clone of `fields`, if that is a ColumnTransformer.
    field_names_ : ndarray of shape (n_fields,)
        The name of each field.
    feature_names_ : ndarray of shape (n_model_features,)
        The name of each value, knot or column that has weights.
    intercept_ : float
        The bias.
    linear_weights_ : ndarray of shape (n_model_features,)
        The linear weights.
    latent_vectors_ : ndarray of shape (n_model_features, n_fields, n_components)
        Each feature's vector towards each field.
    n_iter_ : int
        The number of epochs run, without those of the refit. A call to `partial_fit` adds one.
    best_iter_ : int
        The epoch that was kept, counted from one; 0 if no epoch improved on a warm start. After a
        refit, its number of epochs.
    train_loss_ : list of float
        The mean squared error met during each epoch.
    validation_loss_ : list of float
        The mean squared error on the validation rows after each epoch.
    n_features_in_ : int
        The number of columns of `X`.
    feature_names_in_ : ndarray of str
        The names of the columns of `X`, if they are all strings.

    Examples
    --------
    >>> from skltext import FFMRegressor
    >>> X = [[user, film] for user in ("ann", "bo") for film in ("noir", "farce")] * 100
    >>> y = [5, 1, 2, 4] * 100
    >>> model = FFMRegressor(random_state=0).fit(X, y)
    >>> model.predict([["ann", "noir"], ["bo", "noir"]]).round()
    array([5., 2.])
    """

    _target_type = Quantity

    def _fit_targets(self, y: np.ndarray, weights: np.ndarray, classes: Any) -> Quantity:
        return Quantity(y, weights)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on one chunk of rows, once.

        The first chunk decides the columns' kinds and bins, and the first with targets that
        vary decides their scale.

        Parameters
        ----------
        X : table, array or sparse matrix of shape (n_samples, n_features)
            The chunk.
        y : array-like of shape (n_samples,)
            Its targets.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._partial_fit(X, y, sample_weight, None)

    def predict(self, X: Any) -> Any:
        """Predict the target.

        Parameters
        ----------
        X : table, array or sparse matrix of shape (n_samples, n_features)
            Rows like those given to `fit`. A Dask DataFrame gives a lazy Series or DataFrame.

        Returns
        -------
        targets : ndarray of shape (n_samples,)
            The predictions.
        """
        return self._predict(X, "predict")
