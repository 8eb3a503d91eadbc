"""The StackingEnsembler estimator."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from skltext._utils.columns import column_names
from skltext._utils.state import VersionedState
from skltext.ensemble._composition import FINAL, NamedModelsMixin, final_or_default
from skltext.ensemble._fitted import model_input, predict_level
from skltext.ensemble._outputs import Output
from skltext.ensemble._plot import plot_report
from skltext.ensemble._rows import as_rows
from skltext.ensemble._setup import fit_stack


def _final_has(method: str) -> Callable[[Any], bool]:
    def check(stack: Any) -> bool:
        if hasattr(stack, "final_estimator_"):
            return hasattr(stack.final_estimator_, method)
        return hasattr(final_or_default(stack), method)

    return check


class StackingEnsembler(VersionedState, NamedModelsMixin, MetaEstimatorMixin, BaseEstimator):
    """Stack models in one or more levels, each trained on the out-of-fold predictions of the last.

    The stack is a classifier or a regressor: whichever ``final_estimator`` is, or, without one,
    whichever the first level is. X reaches the models as it is, be it raw text, token lists, a
    DataFrame or a sparse matrix. Pipelines that begin with equal steps share them.

    Parameters
    ----------
    estimators : list
        ``(name, estimator)`` or ``(name, estimator, columns)`` tuples, or a list of such lists,
        one for each level. Names are unique across levels, and an estimator may be ``"drop"``.
        ``columns`` follows the rules of ``ColumnTransformer``. A model of a later level sees them
        beside the outputs of the level below, in place of ``passthrough``.
    final_estimator : estimator, default=None
        Learns from the last level. By default a logistic or a ridge regression, which a
        grid can tune as ``final_estimator__C`` or ``final_estimator__alpha``.
    cv : int, splitter or list of (train, test) pairs, default=5
        The folds of all levels. An integer gives shuffled folds, stratified for classes.
    test_predictions : {"auto", "fold_average", "refit"}, default="auto"
        Predict new rows by the mean of the fold models, or by one model fitted on all rows.
        ``"auto"`` averages, unless the folds are ordered in time.
    stack_method : {"auto", "predict_proba", "decision_function", "predict"}, default="auto"
        What a classifier hands on. ``"auto"`` takes the first of these that it has.
    log_proba : bool, default=True
        Hand on the logs of all probabilities, clipped at 1e-7 and averaged as logs. False hands
        on what ``StackingClassifier`` does: probabilities, and of two classes only the second.
    passthrough : bool or columns, default=False
        Also give X, or these numeric columns of it, to later levels and the final estimator.
    scoring : str or callable, default=None
        The metric of ``scores_``. By default accuracy or R².
    score_final : bool, default=False
        Also fit the final estimator on each fold, to list it in ``scores_``.
    validation_fraction : float, default=0.1
        The share of a fold's training rows on which a model stops early, unless the model has a
        parameter of this name itself.
    memory : str, path or joblib.Memory, default=None
        A folder in which fold results are kept for later fits. It holds pickles, so use only a
        folder that you trust.
    n_jobs : int, default=None
        How many folds and models to fit at once, through joblib.
    random_state : int, RandomState or None, default=0
        Seeds the folds of an integer ``cv``, the rows for early stopping, and each model or step
        whose own ``random_state`` is None.
    verbose : bool or int, default=False
        Show a progress bar while fitting.

    Attributes
    ----------
    oof_predictions_ : dict of str to ndarray of shape (n_samples, n_outputs)
        What each model handed on for the training rows. NaN for rows that no fold predicts.
    scores_ : dict of str to ndarray
        The columns ``model``, ``level``, ``fold``, ``score`` and ``fit_time``, with a row for each
        model and fold. The score is NaN if the metric cannot use what the model hands on.
    error_correlation_ : ndarray of shape (n_models, n_models)
        How the out-of-fold errors of the models correlate, in the order of ``scores_``.
    estimators_ : dict of str to list
        Each model's fitted fold models, or its one refitted model. They know the classes as
        numbers from 0.
    final_estimator_ : estimator
        The fitted final estimator.
    test_predictions_ : str
        ``"fold_average"`` or ``"refit"``.
    classes_ : ndarray of shape (n_classes,)
        The labels, if the stack is a classifier.
    n_features_in_ : int
        The number of columns, if X was a table.
    feature_names_in_ : ndarray of str
        Their names, if X had string column names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.svm import SVC
    >>> from skltext import StackingEnsembler
    >>> X, y = load_iris(return_X_y=True)
    >>> stack = StackingEnsembler([("nb", GaussianNB()), ("svm", SVC(), [2, 3])]).fit(X, y)
    >>> stack.predict(X[[0, 50, 100]])
    array([0, 1, 2])
    >>> stack.oof_predictions_["nb"].shape
    (150, 3)
    """

    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": True}

    def __init__(
        self,
        estimators: Any,
        final_estimator: Any = None,
        *,
        cv: Any = 5,
        test_predictions: str = "auto",
        stack_method: str = "auto",
        log_proba: bool = True,
        passthrough: Any = False,
        scoring: Any = None,
        score_final: bool = False,
        validation_fraction: float = 0.1,
        memory: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool | int = False,
    ) -> None:
        self.estimators = estimators
        self.final_estimator = final_estimator
        self.cv = cv
        self.test_predictions = test_predictions
        self.stack_method = stack_method
        self.log_proba = log_proba
        self.passthrough = passthrough
        self.scoring = scoring
        self.score_final = score_final
        self.validation_fraction = validation_fraction
        self.memory = memory
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Any, y: Any, *, sample_weight: Any = None, groups: Any = None, **metadata: Any
    ) -> Self:
        """Fit the levels on the folds, and the final estimator on their predictions.

        Parameters
        ----------
        X : list, array, sparse matrix or DataFrame
            One row or document for each sample, in any form that the models take.
        y : array-like of shape (n_samples,)
            Labels or numbers.
        sample_weight : array-like of shape (n_samples,), default=None
            Reaches the last step of each model, or with metadata routing the steps that ask.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group stay in one fold. ``cv`` must be a group splitter.
        **metadata : dict
            With metadata routing, whatever else the models request for ``fit``.

        Returns
        -------
        self : StackingEnsembler
            The fitted stack.
        """
        X = as_rows(X)
        training = fit_stack(self, X, y, sample_weight, groups, metadata)
        for name in ("classes_", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        *self._levels, [self._final_model] = training.levels
        if self._width(X) is not None:
            validate_data(self, X, skip_check_array=True)
        if training.target.is_classes:
            self.classes_ = training.target.classes
        self._log_proba = training.log_proba
        self._metric = training.scoreboard.metric
        self.oof_predictions_ = training.oof_predictions
        self.scores_ = training.scoreboard.table()
        self.error_correlation_ = training.scoreboard.error_correlation()
        self.test_predictions_ = "refit" if self._levels[0][0].folds == [None] else "fold_average"
        [self.final_estimator_] = training.estimators.pop(FINAL)
        self.estimators_ = training.estimators
        return self

    def predict_each(self, X: Any) -> dict[str, np.ndarray]:
        """Return what each model hands on for new rows.

        Parameters
        ----------
        X : list, array, sparse matrix or DataFrame
            Rows in the form that ``fit`` got.

        Returns
        -------
        predictions : dict of str to ndarray of shape (n_samples, n_outputs)
            The same names and columns as ``oof_predictions_``.
        """
        levels = self._predict_levels(self._check_rows(X))
        return {name: values for level in levels for name, values in level.items()}

    def predict(self, X: Any) -> np.ndarray:
        """Predict a label or a number for each row.

        Parameters
        ----------
        X : list, array, sparse matrix or DataFrame
            Rows in the form that ``fit`` got.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The predictions.
        """
        features = self._final_input(X)
        predictions = self.final_estimator_.predict(features)
        if not hasattr(self, "classes_"):
            return predictions
        output, present = Output("predict", len(self.classes_)), self._final_model.present[0]
        return self.classes_[output.read_classes(self.final_estimator_, predictions, present)]

    @available_if(_final_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict the probability of each class.

        Parameters
        ----------
        X : list, array, sparse matrix or DataFrame
            Rows in the form that ``fit`` got.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``.
        """
        return self._final_output(X, "predict_proba")

    @available_if(_final_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the final estimator's score for each class.

        Parameters
        ----------
        X : list, array, sparse matrix or DataFrame
            Rows in the form that ``fit`` got.

        Returns
        -------
        scores : ndarray of shape (n_samples, n_classes) or (n_samples,)
            With two classes, only the score of the second.
        """
        scores = self._final_output(X, "decision_function")
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of a classifier, or the R² of a regressor.

        Parameters
        ----------
        X : list, array, sparse matrix or DataFrame
            Rows in the form that ``fit`` got.
        y : array-like of shape (n_samples,)
            The true labels or numbers.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        score : float
            Higher is better.
        """
        metric = accuracy_score if hasattr(self, "classes_") else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def plot(self, axes: Any = None) -> Any:
        """Draw ``scores_`` beside ``error_correlation_``. This needs matplotlib.

        Parameters
        ----------
        axes : pair of matplotlib Axes, default=None
            Where to draw. By default in a new figure.

        Returns
        -------
        figure : matplotlib.figure.Figure
            The figure that holds both plots.
        """
        check_is_fitted(self)
        return plot_report(self.scores_, self.error_correlation_, self._metric, axes)

    def _check_rows(self, X: Any) -> Any:
        # Both of scikit-learn's checks gather the tags of every step, which takes as long as
        # predicting a row, so they only run if something is amiss.
        if not hasattr(self, "estimators_"):
            check_is_fitted(self)
        X = as_rows(X)
        width, names = self._width(X), column_names(X) or []
        expected = getattr(self, "n_features_in_", None), [*getattr(self, "feature_names_in_", ())]
        if width is None or (width, names) == expected:
            return X
        readers = [model.columns for model in self._levels[0]]
        readers += [m.columns for level in self._levels[1:] for m in level if m.columns]
        readers += [self._final_model.columns] if self._final_model.columns else []
        # As in ColumnTransformer, a table of which only named columns are read may have others.
        if not (names and all(columns and columns.names for columns in readers)):
            validate_data(self, X, skip_check_array=True, reset=False)
        return X

    def _width(self, X: Any) -> int | None:
        """The number of columns. Lists in a list are tokens, unless a model picks columns."""
        if isinstance(X, list | tuple) and any(model.columns for model in self._levels[0]):
            return len(X[0]) if X and isinstance(X[0], list | tuple | np.ndarray) else None
        shape: tuple[int, ...] = getattr(X, "shape", ())
        return shape[1] if len(shape) == 2 else None

    def _predict_levels(self, X: Any) -> list[dict[str, np.ndarray]]:
        outputs: list[dict[str, np.ndarray]] = []
        for models in self._levels:
            below = outputs[-1] if outputs else {}
            outputs.append(
                predict_level(models, X, below, log_proba=self._log_proba, n_jobs=self.n_jobs)
            )
        return outputs

    def _final_input(self, X: Any) -> Any:
        X = self._check_rows(X)
        return model_input(X, self._final_model.columns, self._predict_levels(X)[-1])

    def _final_output(self, X: Any, method: str) -> np.ndarray:
        features = self._final_input(X)
        output = Output(method, len(self.classes_))
        return output.predict(self.final_estimator_, features, self._final_model.present[0])
