"""The reliability diagram: how often rows with a given score turn out positive."""

from tallymark.render.plots.canvas import BLUE, MUTED, ORANGE, Canvas, Caption
from tallymark.render.plots.captions import number
from tallymark.schemas.results import Comparison, Report, Sweep

_SIDE = 3.0


def draw(canvas: Canvas, result: Report | Sweep | Comparison) -> Caption:
    models = (
        {"candidate, ": result.candidate, "baseline, ": result.baseline}
        if isinstance(result, Comparison)
        else {"": result}
    )
    axes = canvas.unit_square(0, 0, _SIDE, _SIDE)
    axes.plot([0, 1], [0, 1], color=MUTED, lw=1, dashes=(3, 2))
    for (name, model), (colour, marker) in zip(models.items(), ((BLUE, "o"), (ORANGE, "s")), strict=False):
        bins = model.calibration or []
        scores, rates = [each.mean_score for each in bins], [each.observed_rate for each in bins]
        largest = max(each.support for each in bins)
        label = f"{name}ece {number(model.metrics.get('ece'))}"
        axes.plot(scores, rates, color=colour, lw=1, marker=marker, ms=3.5, mew=0, label=label)
        sizes = [220 * (each.support / largest) for each in bins]
        axes.scatter(scores, rates, sizes, color=colour, marker=marker, alpha=0.3, lw=0, clip_on=False)
    if result.task == "binary":
        axes.set(xlabel="Mean score", ylabel="Share that are positive")
    else:
        axes.set(xlabel="Mean score of the predicted class", ylabel="Share that are right")
    canvas.legend([axes], 0, -0.12 - 0.1 * len(models), columns=1)
    return Caption("Calibration", "Honest probabilities lie on the diagonal. A halo's area shows the rows in its bin.")
