"""The same rows as other programs save them, on every way in."""

import csv
import io
import json

import httpx
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics as sk

import tallymark
from tallymark.cli.app import run
from tests.formats.writers import as_parquet

RANDOM = np.random.default_rng(0)
CLASSES = ["café", "dog", "owl"]
SCORES = RANDOM.dirichlet(np.ones(3), 24).round(3)
TRUE, PREDICTED = np.array(CLASSES)[RANDOM.integers(0, 3, 24)].tolist(), np.array(CLASSES)[SCORES.argmax(1)].tolist()
FRAME = pd.DataFrame({"y_true": TRUE, "y_pred": PREDICTED})
ROWS = FRAME.to_dict("records")
MATRIX = pd.crosstab(FRAME.y_true, FRAME.y_pred)
BY_NUMBER = {"header": False, "y_true": "1", "y_pred": "-1"}


def saved(write, *arguments, **options):
    sink = io.BytesIO()
    write(sink, *arguments, **options)
    return sink.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def sparks_csv():
    text, noted = io.StringIO(), ([true, 'said "yes", then', guess] for true, guess in FRAME.values)
    writer = csv.writer(text, doublequote=False, escapechar="\\")
    writer.writerows([["y_true", "note", "y_pred"], *noted])
    return text.getvalue()


def vector(scores, *, sparse):
    if sparse:
        return {"type": 0, "size": 3, "indices": [0, 1, 2], "values": scores}
    return {"type": 1, "size": None, "indices": None, "values": scores}


TABLE = [list(FRAME), *FRAME.values.tolist()]
NESTED = [{"gold": {"label": true}, "output": {"label": guess}} for true, guess in FRAME.values]
DOTTED = {"y_true": "gold.label", "y_pred": "output.label"}
# The file's name, its content, and its options.
LABELLED = {
    "pandas with its index": ("a.csv", FRAME.to_csv(), {}),
    "pandas' JSON": ("a.json", FRAME.to_json(), {}),
    "no header": ("a.csv", FRAME.to_csv(index=False, header=False), BY_NUMBER),
    "blanks": ("a.txt", "".join(f"{true}  0 {guess}\n" for true, guess in FRAME.values), BY_NUMBER),
    "blanks and tabs": ("a.txt", FRAME.to_csv(sep="\t", index=False).replace("\t", " 0\t"), {"separator": "space"}),
    "R's write.table": ("a.txt", FRAME.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_ALL), {}),
    "Windows text": ("a.csv", FRAME.to_csv(sep=";").encode("cp1252"), {"encoding": "cp1252"}),
    "Excel's Unicode text": ("a.txt", FRAME.to_csv(sep="\t").encode("utf-16"), {"encoding": "utf-16"}),
    "types under the header": ("a.csv", FRAME.to_csv(index=False).replace("\n", "\nstr,str\n", 1), {"skip_lines": [2]}),
    "Spark's CSV": ("a.csv", sparks_csv(), {"escape_char": "\\"}),
    "a workbook": ("a.xlsx", workbook(Notes=[["Run 7"]], Rows=[["Results"], [], *TABLE]), {}),
    "one of two sheets": ("a.xlsx", workbook(Old=TABLE[:3], New=TABLE), {"sheet": "new"}),
    "npz": ("a.npz", saved(np.savez_compressed, y_true=TRUE, y_pred=PREDICTED, n=24), {}),
    "nested lines": ("a.jsonl", lines(NESTED), DOTTED),
    "structs": ("a.parquet", as_parquet(pa.Table.from_pylist(NESTED)), DOTTED),
    "rows under a key": ("a.json", json.dumps({"model": "m", "samples": ROWS}), {}),
    "one of two keys": ("a.json", json.dumps({"train": ROWS[:3], "test": ROWS}), {"record_path": "test"}),
    "merged cells": ("a.xlsx", saved(FRAME.reset_index().set_index(["y_true", "index"]).sort_index().to_excel), {}),
    "a matrix": ("a.csv", MATRIX.to_csv(), {"layout": "matrix"}),
    "with margins": ("a.csv", pd.crosstab(FRAME.y_true, FRAME.y_pred, margins=True).to_csv(), {"layout": "matrix"}),
    "caret's matrix": ("a.csv", MATRIX.T.to_csv(), {"layout": "matrix_transposed"}),
}
MAPS = [dict(zip(CLASSES[::-1], row[::-1], strict=True)) for row in SCORES.tolist()]
VECTORS = [vector(row, sparse=place % 2) for place, row in enumerate(SCORES.tolist())]
SCORED = {
    "prob_*": (
        "a.csv",
        pd.DataFrame(MAPS).add_prefix("prob_").assign(y_true=TRUE).to_csv(),
        {"y_score": "prob_*"},
    ),
    "maps": ("a.jsonl", lines({"y_true": true, "y_score": each} for true, each in zip(TRUE, MAPS, strict=True)), {}),
    "Spark's vectors": ("a.parquet", as_parquet({"y_true": TRUE, "y_score": VECTORS}), {}),
    "npz of scores": ("a.npz", saved(np.savez, y_true=TRUE, y_score=SCORES), {}),
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


@pytest.fixture(params=["http", "command", "python"])
def judge(request, api, tmp_path, capsysbinary):
    def over_http(route, path, options):
        parts = {"predictions": (path.name, path.read_bytes(), "application/octet-stream")}
        reply = api.post(f"/{route}", files=parts, params=options)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def by_command(route, path, options):
        flags = [
            f"--no-{key}" if value is False else f"--{key.replace('_', '-')}={np.ravel(value)[0]}"
            for key, value in options.items()
        ]
        status = run([route, str(path), "--format=json", *flags])
        printed = capsysbinary.readouterr()
        assert status == 0, printed.err
        return json.loads(printed.out)

    def in_python(route, path, options):
        return getattr(tallymark, route)(data=path, **options).model_dump()

    def ask(route, name, content, options):
        (tmp_path / name).write_bytes(as_bytes(content))
        way = {"http": over_http, "command": by_command, "python": in_python}[request.param]
        return way(route, tmp_path / name, options)

    return ask


@pytest.mark.parametrize("origin", LABELLED)
def test_labels(judge, origin):
    result = judge("confusion", *LABELLED[origin])
    assert (result["labels"], result["warnings"]) == (CLASSES, [])
    assert result["matrix"] == sk.confusion_matrix(TRUE, PREDICTED).tolist()


@pytest.mark.parametrize("origin", SCORED)
def test_scores(judge, origin):
    found = judge("report", *SCORED[origin])["metrics"]
    assert found["roc_auc_macro"] == pytest.approx(sk.roc_auc_score(pd.get_dummies(TRUE), SCORES))


def test_four_counts(judge):
    result = judge("confusion", "a.csv", "site,TP,FP,FN,TN\nx,5,1,2,9\ny,3,0,1,4\n", {"layout": "counts"})
    assert result["matrix"] == [[13, 1], [3, 8]]


def post(api, options=None, **parts):
    files = {part: (name, as_bytes(content), "application/octet-stream") for part, (name, content) in parts.items()}
    return api.post("/report", files=files, params=options)


@pytest.mark.parametrize(
    ("origin", "option"),
    [
        ("no header", "header"),
        ("Windows text", "encoding"),
        ("Excel's Unicode text", "encoding"),
        ("Spark's CSV", "escape_char"),
        ("one of two sheets", "sheet"),
        ("one of two keys", "record_path"),
        ("a matrix", "layout"),
    ],
)
def test_a_file_that_needs_an_option_names_it_first(api, origin, option):
    problem = post(api, predictions=LABELLED[origin][:2]).json()
    assert problem["options"][0].partition("=")[0] == option, problem


def test_two_arrays_are_the_truth_and_the_scores(api):
    reply = post(api, truth=("t.npy", saved(np.save, TRUE)), predictions=("p.npy", saved(np.save, SCORES)))
    assert reply.json()["metrics"]["accuracy"] == sk.accuracy_score(TRUE, PREDICTED)


def test_kaggles_layout(api):
    solution, submission = "id,target\n1,0\n2,1\n3,1\n4,0\n", "id,target\n4,0.4\n3,0.35\n2,0.8\n1,0.1\n"
    options = {"y_true": "target", "y_score": "target"}
    reply = post(api, options, truth=("s.csv", solution), predictions=("p.csv", submission))
    assert reply.json()["metrics"]["roc_auc"] == 0.75


def test_a_truth_column_named_after_its_class(api):
    options = {"y_true": "fraud", "y_score": "p", "pos_label": "fraud"}
    reply = post(api, options, predictions=("a.csv", "fraud,p\nok,0.1\nfraud,0.8\nfraud,0.35\nok,0.4\n"))
    assert reply.json()["metrics"]["roc_auc"] == 0.75


@pytest.mark.parametrize("form", ["parquet", "ipc"])
def test_an_unused_int128_is_skipped_or_named(api, form):
    frame = pl.from_pandas(FRAME).with_columns(key=pl.lit(2**100, pl.Int128))
    found = post(api, predictions=(f"a.{form}", saved(getattr(frame, f"write_{form}")))).json()
    assert found.get("rows") == len(TRUE) or "Int128" in found["detail"], found


class Trap:
    def __reduce__(self):
        return pytest.fail, ("A pickle was loaded.",)


@pytest.mark.parametrize(("name", "write"), [("a.npy", np.save), ("a.npz", np.savez)])
def test_a_pickle_is_never_loaded(api, name, write):
    trap = (name, saved(write, np.array([Trap()])))
    reply = post(api, truth=trap, predictions=trap)
    assert (reply.status_code, "pickle" in reply.json()["detail"]) == (400, True)


@pytest.mark.parametrize("origin", ["a workbook", "npz", "structs", "rows under a key", "nested lines"])
def test_a_file_that_is_cut_short_is_a_400(api, origin):
    name, content, options = LABELLED[origin]
    reply = post(api, options, predictions=(name, as_bytes(content)[:-7]))
    assert (reply.status_code, reply.json()["code"] in ("unreadable", "malformed_json")) == (400, True), reply.text


def test_a_sheet_of_two_far_corners_is_too_large(server):

    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y_true", "y_pred"
    reply = httpx.post(f"{server}/report", files={"predictions": ("a.xlsx", saved(book.save))}, timeout=120)
    assert reply.status_code == 413, reply.text


@pytest.mark.parametrize("shift", range(-2, 3))
def test_a_quoted_line_end_on_the_edge_of_a_block(api, shift):
    head = 'y_true,y_pred,note\r\n"a\r\nb","a\r\nb",x\r\n' + "c,c,x\r\n" * 37_000
    padding = "c,c," + "x" * (2**18 + shift - len(head) - len('c,c,\r\n"a\r')) + "\r\n"
    found = post(api, predictions=("a.csv", head + padding + '"a\r\nb","a\r\nb",x\r\n')).json()
    assert [(each["label"], each["tp"]) for each in found["classes"]] == [("a\r\nb", 2), ("c", 37_001)]
