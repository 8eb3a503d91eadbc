"""The field-aware factorization machine for classes."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from skltext._utils.params import check_option
from skltext.ffm._base import BaseFFM
from skltext.ffm._targets import Classes


class FFMClassifier(ClassifierMixin, BaseFFM):
    """Field-aware factorization machine for binary and multiclass targets.

    The log-odds are a bias, plus a weight for each feature of the row, plus a term for each pair of
    them: the dot product of the vectors that each keeps for the other's field. It takes a raw table
    of ids, numbers, times, lists and gaps, or a matrix with a field for each column.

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
    class_weight : dict or "balanced", default=None
        A weight for each class, multiplied with `sample_weight`.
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
    classes_ : ndarray of shape (n_classes,)
        The labels.
    column_kinds_ : dict
        The kind of each raw column. Empty and constant columns are "drop".
    fields_ : ColumnTransformer
        The fitted clone of `fields`, if that is a ColumnTransformer.
    field_names_ : ndarray of shape (n_fields,)
        The name of each field.
    feature_names_ : ndarray of shape (n_model_features,)
        The name of each value, knot or column that has weights.
    intercept_ : float or ndarray of shape (n_classes,)
        The bias.
    linear_weights_ : ndarray of shape (n_model_features,)
        The linear weights. Beyond two classes, the second axis is the class.
    latent_vectors_ : ndarray of shape (n_model_features, n_fields, n_components)
        Each feature's vector towards each field. Beyond two classes, the second axis is the class.
    n_iter_ : int
        The number of epochs run, without those of the refit. A call to `partial_fit` adds one.
    best_iter_ : int
        The epoch that was kept, counted from one; 0 if no epoch improved on a warm start. After a
        refit, its number of epochs.
    train_loss_ : list of float
        The mean log-loss met during each epoch.
    validation_loss_ : list of float
        The mean log-loss on the validation rows after each epoch.
    n_features_in_ : int
        The number of columns of `X`.
    feature_names_in_ : ndarray of str
        The names of the columns of `X`, if they are all strings.

    Examples
    --------
    >>> from skltext import FFMClassifier
    >>> from skltext.datasets import make_clicks
    >>> X, y = make_clicks(20_000, n_fields=4, n_values=50, random_state=0)
    >>> model = FFMClassifier(random_state=0).fit(X[:15_000], y[:15_000])
    >>> model.predict_proba(X[15_000:]).shape
    (5000, 2)
    >>> model.score(X[15_000:], y[15_000:]) > 0.72
    True
    """

    _target_type = Classes
    _targets: Classes

    def __init__(
        self,
        n_components: int = 4,
        *,
        learning_rate: float = 0.08,
        alpha: float = 0.007,
        max_iter: int = 100,
        early_stopping: bool = True,
        validation_fraction: float | str = "auto",
        n_iter_no_change: int | str = "auto",
        tol: float = 1e-4,
        refit: bool = True,
        fields: Any = None,
        column_kinds: Mapping[Any, Any] | None = None,
        min_frequency: int = 2,
        n_bins: int | str = "auto",
        n_buckets: int | None = None,
        class_weight: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(
            n_components=n_components,
            learning_rate=learning_rate,
            alpha=alpha,
            max_iter=max_iter,
            early_stopping=early_stopping,
            validation_fraction=validation_fraction,
            n_iter_no_change=n_iter_no_change,
            tol=tol,
            refit=refit,
            fields=fields,
            column_kinds=column_kinds,
            min_frequency=min_frequency,
            n_bins=n_bins,
            n_buckets=n_buckets,
            warm_start=warm_start,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.class_weight = class_weight

    @property
    def classes_(self) -> np.ndarray:
        """The labels."""
        return self._fitted()._targets.classes

    def _fit_targets(self, y: np.ndarray, weights: np.ndarray, classes: Any) -> Classes:
        if not isinstance(self.class_weight, Mapping):
            check_option("class_weight, if not a dict,", self.class_weight, ("balanced", None))
        return Classes(y, weights, self.class_weight, classes)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Train on one chunk of rows, once.

        The first chunk decides the columns' kinds and bins.

        Parameters
        ----------
        X : table, array or sparse matrix of shape (n_samples, n_features)
            The chunk.
        y : array-like of shape (n_samples,)
            Its targets.
        classes : array-like of shape (n_classes,), default=None
            All labels that will occur. The first call needs them.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        if hasattr(self, "_model"):
            if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
                raise ValueError(f"classes={classes!r} differs from the model's {self.classes_!r}.")
        elif classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        elif self.class_weight == "balanced":
            raise ValueError(
                "class_weight='balanced' needs all of y, which partial_fit never sees. Give a dict."
            )
        return self._partial_fit(X, y, sample_weight, classes)

    def decision_function(self, X: Any) -> Any:
        """Compute the log-odds of the second class or, beyond two, a score for each class.

        Parameters
        ----------
        X : table, array or sparse matrix of shape (n_samples, n_features)
            Rows like those given to `fit`. A Dask DataFrame gives a lazy Series or DataFrame.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            The scores.
        """
        return self._predict(X, "decision_function")

    def predict_proba(self, X: Any) -> Any:
        """Compute the probability of each class.

        Parameters
        ----------
        X : table, array or sparse matrix of shape (n_samples, n_features)
            Rows like those given to `fit`. A Dask DataFrame gives a lazy Series or DataFrame.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return self._predict(X, "predict_proba")

    def predict(self, X: Any) -> Any:
        """Predict the most probable class.

        Parameters
        ----------
        X : table, array or sparse matrix of shape (n_samples, n_features)
            Rows like those given to `fit`. A Dask DataFrame gives a lazy Series or DataFrame.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The labels.
        """
        return self._predict(X, "predict")
