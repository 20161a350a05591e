"""The examples, the docs' code, and the package as it is installed elsewhere."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from importlib.metadata import metadata
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parent.parent
EXAMPLES = {
    "random_agent.py": r"\d+ instructions, score 0\.\d\d",
    "aec_loop.py": r"\d instructions, score 1.00",
    "deaf_builders.py": r"guess: score 0\.3.*\nfrom_memory: score 0\.4",
    "own_library.py": r"9 entries: [4-6]\.\d\d instructions",
    "own_search.py": r"\d instructions, score 1.00",
    "sb3_in_ten_lines.py": r"2\.\d\d instructions, (9\d|100)% of test scenes",
    "pace_and_sb3.py": r"pace-plus: 2.00 instructions, 100% of scenes",
    "two_learners.py": r"last 500 episodes: (9\d|100)% built",
}
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text()]


@pytest.mark.parametrize("example", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_example(example, python, tmp_path):
    assert re.search(EXAMPLES[example], python(ROOT / "examples" / example, cwd=tmp_path))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_in_the_docs_runs(page, tmp_path, monkeypatch, capsys):
    """A page's blocks run in order. A comment of the form `# -> text` is what that line must print."""
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(?!--8<--)(.*?)```", page.read_text(), re.S))
    exec(code, {"__name__": "docs"})
    assert capsys.readouterr().out.splitlines() == re.findall(r"# -> (.*)", code)


def test_the_tutorial_ends_with_your_own_agent_on_the_table_that_it_shows(python, tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    (script,) = [block for block in re.findall(r"```python\n(.*?)```", page, re.S) if "__main__" in block]
    (tmp_path / "mine.py").write_text(script)
    printed = [line for line in python("mine.py", cwd=tmp_path).splitlines() if re.match(r"\| \d", line)]
    shown = re.findall(r"^\| \d.*", page, re.M)
    assert [line[: len(start)] for line, start in zip(printed, shown, strict=True)] == shown != []


def test_the_commands_in_the_docs_have_real_options(cli, capsys):
    text = "\n".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    commands = re.findall(r"^architect-builder ([^#\n]*)", text, re.M)
    assert commands
    for command in (command for command in commands if "whole-shapes" not in command):  # that one is not installed
        with pytest.raises(SystemExit, match="0"):
            cli(*command.split(), "--help")


def test_the_docs_build(python, tmp_path):
    python("-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path, cwd=ROOT)
    assert "shortest_program" in (tmp_path / "api/index.html").read_text()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_when_installed_elsewhere(source, python, tmp_path):
    project, site = tmp_path / "project", tmp_path / "site"
    for name in ("architect_builder", "baselines"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    for name in ("pyproject.toml", "setup.cfg", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, project)
    if source == "wheel":
        shipped = {
            path.relative_to(base).as_posix()
            for base in (project, project / "baselines")
            for path in base.glob("architect_builder*/**/*.*")
        }
        python("-m", "build", "--no-isolation", project)
        (target,) = project.glob("dist/*.whl")
        assert shipped <= set(zipfile.ZipFile(target).namelist())
    else:
        for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm test"):
            subprocess.run(["git", *command.split()], cwd=project, check=True)
        target = f"git+{project.as_uri()}"
    python("-m", "pip", "install", "-q", "--no-index", "--no-deps", "--no-build-isolation", "--target", site, target)
    shutil.rmtree(project)
    # Without its site hooks, Python finds the dependencies but not the editable checkout.
    where = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": f"{site}{os.pathsep}{sysconfig.get_path('purelib')}"}}
    script = "import gymnasium as g, architect_builder as a; g.make('ArchitectBuilder-v0').reset(); print(a.__file__)"
    assert python("-S", "-c", script, **where).startswith(str(site))
    assert "instruction_accuracy" in python(
        "-S", site / "bin/architect-builder", "train", "pace", "--steps", 1, "--epochs", 1, **where
    )


def test_we_ask_for_no_python_that_a_dependency_refuses():
    ours = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
    allowed = list(ours.filter(f"3.{minor}" for minor in range(30)))
    for package in ("pettingzoo", "gymnasium", "stable-baselines3"):
        assert list(SpecifierSet(metadata(package)["Requires-Python"]).filter(allowed)) == allowed


def test_an_unsuitable_python_leaves_nothing_in_the_way(tmp_path):
    def make(python):
        command = ["make", "-s", f"PYTHON={python}", f"VENV={venv}", f"{venv}/.made"]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    venv, old = tmp_path / "venv", tmp_path / "python3.9"
    lie = "import sys; sys.version_info = (3, 9); exec(sys.argv[2])"
    old.write_text(f'#!/bin/sh\nexec {sys.executable} -c "{lie}" "$@"\n')
    old.chmod(0o755)
    assert ("needs Python 3.14" in make(old).stderr, venv.exists()) == (True, False)
    (venv / "bin").mkdir(parents=True)  # as such a Python used to leave it
    (venv / "pyvenv.cfg").touch()
    shutil.copy(old, venv / "bin/python")
    assert make(sys.executable).returncode == 0
    assert (venv / "bin/python").resolve() == Path(sys.executable).resolve()
