"""`import iwlab`, also beside a user's files that are named like our packages."""

import os
import subprocess
import sys

import pytest

import iwlab
from analysis import notebook, surprisals
from iwproject import errors
from stimuli import reading
from stimuli.science import articles, design
from tests.servers import ROOT

ADVICE = "rename it, then restart Python or the notebook's kernel."


def python(folder, *arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("DJANGO_", "IWLAB_"))}
    environment["PYTHONPATH"] = str(ROOT)
    return subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)


def complaint(culprit, package):
    return f"ImportError: {culprit} hides iwlab's own package '{package}'; {ADVICE}"


def test_the_names_are_those_of_the_documented_modules():
    assert {name: getattr(iwlab, name) for name in iwlab.__all__} == {
        "Article": articles.Article,
        "Design": design.Design,
        "Filters": articles.Filters,
        "Measurement": notebook.Measurement,
        "Refusal": errors.Refusal,
        "measure": notebook.measure,
        "read": reading.read,
        "surprisal": surprisals.surprisal,
    }


def test_read_takes_a_path_as_a_string_and_any_encoding(tmp_path):
    (tmp_path / "a.txt").write_bytes("It’s a café.".encode("gbk"))
    path = str(tmp_path / "a.txt")
    assert [article.text for article in iwlab.read(path, encoding="gbk")] == ["It’s a café."]
    with pytest.raises(iwlab.Refusal, match=r"a\.txt is not text in ascii"):
        list(iwlab.read(path, encoding="ascii"))
    with pytest.raises(iwlab.Refusal, match="no encoding named “chinese windows”"):
        list(iwlab.read(path, encoding="chinese windows"))


@pytest.mark.parametrize("package", ["analysis", "stimuli", "modelruns", "humanstudy", "iwproject"])
def test_a_file_that_hides_a_package_is_named_and_not_run(tmp_path, package):
    (tmp_path / f"{package}.py").write_text("print('It ran.')")
    (tmp_path / "script.py").write_text("import iwlab")
    result = python(tmp_path, "script.py")
    assert (result.stdout, result.stderr.splitlines()[-1]) == ("", complaint(tmp_path / f"{package}.py", package))


def test_a_script_that_is_itself_called_analysis_runs_only_once(tmp_path):
    (tmp_path / "analysis.py").write_text("print('It ran.')\nimport iwlab")
    result = python(tmp_path, "analysis.py")
    assert result.stdout == "It ran.\n"
    assert result.stderr.splitlines()[-1] == complaint(tmp_path / "analysis.py", "analysis")


def test_a_users_package_is_named_by_its_folder(tmp_path):
    (tmp_path / "stimuli").mkdir()
    (tmp_path / "stimuli" / "__init__.py").touch()
    result = python(tmp_path, "-c", "import iwlab")
    assert result.stderr.splitlines()[-1] == complaint(tmp_path / "stimuli", "stimuli")


def test_a_module_that_a_notebook_imported_earlier_still_hides_ours_after_it_is_renamed(tmp_path):
    (tmp_path / "analysis.py").touch()
    result = python(tmp_path, "-c", "import analysis, os; os.rename('analysis.py', 'mine.py'); import iwlab")
    assert result.stderr.splitlines()[-1] == complaint(tmp_path / "analysis.py", "analysis")


def test_plain_folders_and_the_name_of_a_package_that_the_api_does_not_use_do_no_harm(tmp_path):
    for folder in ("analysis", "stimuli", "iwlab"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "notebook.py").write_text("raise SystemExit('It ran.')")
    (tmp_path / "workbench.py").write_text("raise SystemExit('It ran.')")
    result = python(tmp_path, "-c", "import iwlab, sys; print(iwlab.measure.__module__, 'django' in sys.modules)")
    assert result.stdout == "analysis.notebook False\n", result.stderr
