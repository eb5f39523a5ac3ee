"""Models from files, and what a tally keeps for buckets and costs."""

import json
from pathlib import Path

import pytest


@pytest.fixture
def runs(cli):
    for folder, rows in (("day=1", "1,0\n2,1\n3,0\n"), ("day=2", "3,1\n2,1\n1,0\n")):
        Path(folder).mkdir()
        Path(folder, "out.csv").write_text(f"id,y_pred\n{rows}")
    Path("truth.csv").write_text("id,y_true\n1,0\n2,1\n3,1\n")


def answer(cli, *arguments):
    done = cli(*arguments, "--format", "json")
    assert done.status == 0, done.err
    return json.loads(done.out)


@pytest.mark.usefixtures("runs")
@pytest.mark.parametrize("truth", [["truth.csv"], ["--truth", "truth.csv"]])
def test_a_model_is_named_after_its_file_or_as_told(cli, truth):
    result = answer(cli, "leaderboard", *truth, "--model", "day=1/out.csv", "--model", "tuned=day=2/out.csv")
    assert [(model["name"], model["metrics"]["recall"]) for model in result["models"]] == [("tuned", 1), ("out", 0.5)]


@pytest.mark.usefixtures("runs")
def test_files_of_one_name_need_names_and_are_never_overwritten(cli):
    done = cli("leaderboard", "truth.csv", "--model", "day=1/out.csv", "--model", "day=2/out.csv")
    assert done.status == 2
    assert "Two models are named 'out'" in done.err
    named = ("--model", "a=day=1/out.csv", "--model", "b=day=2/out.csv")
    assert cli("leaderboard", "truth.csv", *named, "--output", "day=1/out.csv").status == 2


def test_files_that_each_hold_the_truth_must_agree(cli):
    for name, rows in (("a", "1,1\n0,1\n"), ("b", "1,1\n0,0\n"), ("c", "0,1\n0,0\n")):
        Path(f"{name}.csv").write_text(f"y_true,y_pred\n{rows}")
    assert answer(cli, "leaderboard", "--model", "a.csv", "--model", "b.csv")["models"][0]["name"] == "b"
    assert "the truth differs" in cli("leaderboard", "--model", "a.csv", "--model", "c.csv").err


def test_a_tally_and_a_server_keep_buckets_and_amounts(cli, server):
    rows = "".join(f"1,{row % 3 // 2},{row * 5},2026-01-{row + 1:02}\n" for row in range(20))
    Path("rows.csv").write_text(f"y_true,y_pred,amount,when\n{rows}")
    slices, prices = ("--slices", "when:week", "--slices", "amount:quartile"), ("--cost-fp", 1, "--cost-fn-by")
    expected = answer(cli, "report", "rows.csv", *slices, *prices, "amount")
    assert expected["metrics"]["cost"] == sum(row * 5 for row in range(20) if row % 3 < 2)
    assert answer(cli, "report", "rows.csv", *slices, *prices, "amount", "--url", server) == expected
    kept = ("--slices", "when:week", "--slices", "amount", "--cost-fn-by", "amount")
    assert cli("tally", "rows.csv", *kept, "--output", "tally.csv").status == 0
    assert answer(cli, "report", "tally.csv", *slices, "--cost-fp", 1) == expected
