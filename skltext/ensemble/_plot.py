"""The picture of a fitted stack: scores by fold, and how the models' errors correlate."""

from typing import Any

import numpy as np

from skltext._utils.extras import import_extra

_MOST_MODELS_WITH_NUMBERS = 12


def plot_report(
    scores: dict[str, np.ndarray], correlation: np.ndarray, metric: str, axes: Any
) -> Any:
    """Draw on a pair of axes, or on a new figure, and return the figure."""
    pyplot = import_extra("matplotlib.pyplot", extra="plot", needed_by="StackingEnsembler.plot")
    names = list(dict.fromkeys(scores["model"].tolist()))
    if axes is None:
        height = max(3.5, 1.5 + 0.45 * len(names))
        _, axes = pyplot.subplots(1, 2, figsize=(6 + height, height), layout="constrained")
    left, right = axes
    _draw_scores(left, names, scores, metric)
    _draw_correlation(right, names, correlation)
    return left.figure


def _draw_scores(ax: Any, names: list[str], scores: dict[str, np.ndarray], metric: str) -> None:
    labelled = set()
    for position, name in enumerate(names):
        own = scores["model"] == name
        values, level = scores["score"][own], scores["level"][own][0]
        values = values[np.isfinite(values)]
        if not len(values):
            where = ax.get_yaxis_transform()
            ax.text(
                0.5, position, "no score", color="gray", ha="center", va="center", transform=where
            )
            continue
        label = None if level in labelled else f"level {level}"
        labelled.add(level)
        ax.plot(values, [position] * len(values), "o", color=f"C{level}", alpha=0.5, label=label)
        ax.plot(values.mean(), position, "|", color="black", markersize=18, markeredgewidth=2)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_xlabel(f"{metric} (higher is better)", parse_math=False)
    ax.set_title("Out-of-fold scores and their mean")
    ax.grid(axis="x", alpha=0.3)
    if len(labelled) > 1:
        ax.legend()


def _draw_correlation(ax: Any, names: list[str], correlation: np.ndarray) -> None:
    lowest = float(np.nanmin(correlation, initial=0))
    image = ax.imshow(correlation, vmin=lowest, vmax=1, cmap="Blues")
    ticks = range(len(names))
    ax.set_xticks(ticks, names, rotation=40, ha="right", rotation_mode="anchor", parse_math=False)
    ax.set_yticks(ticks, names, parse_math=False)
    ax.set_title("Correlation of errors")
    ax.figure.colorbar(image, ax=ax)
    if len(names) <= _MOST_MODELS_WITH_NUMBERS:
        for (row, column), value in np.ndenumerate(correlation):
            color = "white" if value > lowest + 0.6 * (1 - lowest) else "black"
            text = "–" if np.isnan(value) else f"{value:.2f}"
            ax.text(column, row, text, color=color, ha="center", va="center", fontsize="small")
