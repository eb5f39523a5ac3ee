"""The recipes in examples/ci, with their commands run as they are written."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import yaml
from junitparser import JUnitXml

from tests.support import EXAMPLES, ROOT, running_server

RECIPES = EXAMPLES / "ci"
STEPS = yaml.safe_load((RECIPES / "github-actions.yml").read_text())["jobs"]["gate"]["steps"]
GITHUB = {step["name"]: step["run"] for step in STEPS if "run" in step}
GITLAB = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())["model-gate"]


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "breast_cancer.csv", "predictions.csv")
    shutil.copy(RECIPES / "gate.toml", "gate.toml")


def spoil_the_model():
    pd.read_csv("predictions.csv").assign(y_pred="malignant").to_csv("predictions.csv", index=False)


def shell(script, programs=Path(sys.executable).parent, **variables):
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", **variables}
    return subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, text=True)


def test_github_fails_a_bad_model_and_shows_why():
    spoil_the_model()
    assert shell(GITHUB["Judge the model"]).returncode == 1
    assert shell(GITHUB["Show the verdict"], GITHUB_STEP_SUMMARY="summary").returncode == 0
    assert Path("summary").read_text().startswith("## FAIL")
    assert all(Path(name).is_file() for name in STEPS[-1]["with"]["path"].split())


def test_gitlab_passes_a_good_model_and_reports_its_checks():
    done = shell("\n".join(GITLAB["script"]))
    assert done.returncode == 0, done.stderr
    (suite,) = JUnitXml.fromfile(GITLAB["artifacts"]["reports"]["junit"])
    assert [case.is_passed for case in suite] == [True] * 5
    assert all(Path(name).is_file() for name in GITLAB["artifacts"]["paths"])


def test_the_recipes_hold_the_same_checks():
    config = tomllib.loads((RECIPES / "gate.toml").read_text())
    assert json.loads((RECIPES / "gate.json").read_text()) == config.pop("gate") | config


@pytest.mark.toolchain
def test_curl_alone():
    command = f"sh '{RECIPES}/curl.sh' predictions.csv '{RECIPES}/gate.json'"
    token = {"TALLYMARK_TOKEN": "a-token-for-this-test"}
    with running_server(environment=token) as running:
        good = shell(command, TALLYMARK_URL=running.url, **token)
        refused = shell(command, TALLYMARK_URL=running.url, TALLYMARK_TOKEN="")
        spoil_the_model()
        bad = shell(command, TALLYMARK_URL=running.url, **token)
    assert (good.returncode, good.stdout[:7]) == (0, "## PASS")
    assert (bad.returncode, bad.stdout[:7]) == (22, "## FAIL")
    assert (refused.returncode, json.loads(refused.stdout)["code"]) == (22, "unauthorized")


@pytest.mark.toolchain
def test_actionlint_accepts_the_workflow():
    done = subprocess.run(["actionlint", RECIPES / "github-actions.yml"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.toolchain
def test_the_install_step_gives_a_working_gate(tmp_path):
    assert GITLAB["before_script"] == [GITHUB["Install tallymark"]]
    subprocess.run([sys.executable, "-m", "venv", "fresh"], check=True)
    variables = {"TALLYMARK_SOURCE": f"git+{ROOT.as_uri()}", "PIP_CONSTRAINT": str(ROOT / "constraints.txt")}
    done = shell("\n".join(GITLAB["before_script"] + GITLAB["script"]), tmp_path / "fresh" / "bin", **variables)
    assert done.returncode == 0, done.stderr
    assert Path("fresh/bin/tallymark").is_file()
