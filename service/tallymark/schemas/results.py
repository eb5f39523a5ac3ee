"""What the operations answer. A field that does not apply is left out of the JSON, and an undefined value is null."""

from functools import partial
from operator import is_
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, WithJsonSchema, model_serializer

from tallymark.core.rows import Task
from tallymark.errors import Note

T = TypeVar("T")
Omitted = Annotated[T | None, Field(exclude_if=partial(is_, None))]

# A whole number, unless there are weights.
Amount = Annotated[int | float, WithJsonSchema({"type": "number"})]
Values = dict[str, float | None]
Verdict = Literal["pass", "fail", "inconclusive"]
SETTLING_OPTIONS = "The options that would settle it, likeliest first, each as name or name=value."
# The warnings which say that the data may have been misread. A strict gate fails on any of them.
DOUBTS = frozenset(
    {
        "disjoint_labels",
        "hard_scores",
        "label_order_assumed",
        "labels_not_in_truth",
        "lists_as_text",
        "one_hot_labels",
        "pos_label_unseen",
        "repeated_ids",
        "repeated_labels",
        "score_order_assumed",
        "scores_disagree",
        "scores_reversed",
        "similar_labels",
        "suspicious_labels",
        "suspicious_row",
        "unused_counts",
    }
)


class Shape(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Notice(Shape):
    code: str
    message: str
    options: Omitted[list[str]] = Field(None, description=SETTLING_OPTIONS)

    @classmethod
    def of(cls, code: str, note: str | Note) -> "Notice":
        options = list(note.options) if isinstance(note, Note) else []
        return cls(code=code, message=str(note), options=options or None)


class Result(Shape):
    task: Task
    rows: int
    pos_label: Omitted[str] = None
    threshold: Omitted[float] = Field(None, description="The threshold that turned scores into predictions.")
    confidence: Omitted[float] = Field(None, description="The level of the intervals.")
    warnings: list[Notice]


class Interval(Shape):
    low: float
    high: float
    method: str


class ClassCounts(Shape):
    """One class against the rest. The four counts are left out when there are no predictions to count."""

    label: str
    name: Omitted[str] = None
    support: Amount
    tp: Omitted[Amount] = None
    fp: Omitted[Amount] = None
    fn: Omitted[Amount] = None
    tn: Omitted[Amount] = None


class Cell(Shape):
    y_true: str
    y_pred: str
    count: Amount


class Confusion(Result):
    labels: Omitted[list[str]] = None
    normalize: Omitted[Literal["true", "pred", "all"]] = None
    matrix: Omitted[list[list[Amount]]] = Field(None, description="Rows are true classes, and columns predicted ones.")
    cells: Omitted[list[Cell]] = None
    top_confusions: Omitted[list[Cell]] = Field(None, description="The ten commonest mistakes, never normalised.")
    classes: list[ClassCounts]


class ClassReport(ClassCounts):
    metrics: Values
    intervals: dict[str, Interval]


class CalibrationBin(Shape):
    low: float
    high: float
    support: Amount
    mean_score: float
    observed_rate: float


class Scorecard(Shape):
    metrics: Values
    intervals: dict[str, Interval]
    classes: list[ClassReport]
    calibration: Omitted[list[CalibrationBin]] = Field(None, description="The non-empty bins, when ece is asked for.")


class SliceKey(Shape):
    column: str
    value: str


class Slice(SliceKey):
    rows: int
    skipped: bool = Field(description="True when it has fewer rows than min_support. Its metrics are then empty.")


class SliceReport(Scorecard, Slice):
    pass


class Mistake(Shape):
    id: Omitted[str] = None
    row: int
    y_true: str
    y_pred: str
    score: float = Field(description="For a binary task the score of pos_label, else that of the predicted class.")


class Report(Scorecard, Result):
    slices: Omitted[list[SliceReport]] = None
    worst: Omitted[list[Mistake]] = None


class OperatingPoint(Shape):
    threshold: float
    tp: Amount
    fp: Amount
    fn: Amount
    tn: Amount
    metrics: Values
    intervals: dict[str, Interval]


class CurvePoints(Shape):
    thresholds: list[float]
    tp: list[Amount]
    fp: list[Amount]
    fn: list[Amount]
    tn: list[Amount]
    metrics: dict[str, list[float | None]]


class ThresholdChoice(Shape):
    metrics: Values
    intervals: dict[str, Interval]
    best: OperatingPoint | None = Field(None, description="Null when no threshold meets the conditions.")
    safe: OperatingPoint | None = Field(None, description="With confidence and require. Null when none can be shown.")
    curve: Omitted[CurvePoints] = None

    @model_serializer(mode="wrap")
    def _null_only_if_sought(self, serialize: SerializerFunctionWrapHandler) -> Any:
        unsought = {"best", "safe"} - self.model_fields_set
        return {key: value for key, value in serialize(self).items() if key not in unsought}


class ClassSweep(ThresholdChoice):
    label: str
    name: Omitted[str] = None
    support: Amount


class Sweep(ThresholdChoice, Result):
    """A binary task has `best` and `curve` here. Any other has them in each of `classes`."""

    objective: str
    calibration: Omitted[list[CalibrationBin]] = None
    classes: Omitted[list[ClassSweep]] = None


class PairedTest(Shape):
    name: Literal["mcnemar_exact", "delong"]
    metric: str
    statistic: float | None
    p_value: float | None


class Paired(Shape):
    candidate: Scorecard
    baseline: Scorecard
    delta: Scorecard = Field(description="Candidate minus baseline.")
    fixed: Omitted[int] = Field(None, description="Rows that only the candidate gets right.")
    broken: Omitted[int] = Field(None, description="Rows that only the baseline gets right.")


class SliceComparison(Paired, Slice):
    pass


class Comparison(Paired, Result):
    tests: list[PairedTest]
    slices: Omitted[list[SliceComparison]] = None


class CheckResult(Shape):
    check: str
    label: Omitted[str] = None
    slice: Omitted[SliceKey] = None
    verdict: Literal["pass", "fail", "inconclusive", "skipped"] = Field(description="Skipped is under min_support.")
    value: float | None
    limit: float
    interval: Omitted[Interval] = Field(None, description="With confidence, the two one-sided bounds; else 95%.")
    reason: str
    rows_needed: Omitted[int] = Field(None, description="About how many rows in all would settle this check.")


class Gate(Result):
    verdict: Verdict
    checks: list[CheckResult]

    @property
    def doubts(self) -> list[Notice]:
        """The warnings which say that the data may have been misread."""
        return [notice for notice in self.warnings if notice.code in DOUBTS]

    def __bool__(self) -> bool:
        """True only for a pass, so that `assert gate(...)` means what it says."""
        return self.verdict == "pass"


class MetricInfo(Shape):
    name: str
    aliases: list[str]
    description: str
    formula: str
    range: list[float | None] = Field(description="The least and the greatest value. Null means no limit.")
    better: Literal["higher", "lower"]
    per_class: bool
    needs: Literal["labels", "scores", "probabilities"]
    option: Omitted[str] = None
    default: bool


class Catalog(Shape):
    metrics: list[MetricInfo]
