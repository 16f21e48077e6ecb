"""Loading programs, their errors, and sending them to other processes."""

import doctest
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import othala

ROOT = Path(__file__).parents[2]


@pytest.fixture
def main(tmp_path):
    (tmp_path / "factor.fut").write_text("def factor = 2i32")
    (tmp_path / "main.fut").write_text('import "factor"\nentry scale (x: i32) = factor * x')
    return tmp_path / "main.fut"


def test_entry_points_are_methods():
    program = othala.compile("entry f' (xs: *[]f32) (k: i64) : f32 = xs[k]  entry g = 1i32")
    assert list(program) == ["f'", "g"]
    assert program["f'"].signature == "f' (xs: *[]f32) (k: i64) : f32"
    assert program.g() == 1
    with pytest.raises(AttributeError, match="it has f', g"):
        program.h()


def test_loading_again_picks_up_edits(main):
    before = othala.load(main)
    main.with_name("factor.fut").write_text("def factor = 3i32")
    assert (before.scale(5), othala.load(str(main)).scale(5)) == (10, 15)


def test_a_pickle_holds_the_sources(main):
    program = othala.load(main, threads=1)
    pickled = pickle.dumps((program, program.scale))
    shutil.rmtree(main.parent)
    script = "import pickle, sys; p, f = pickle.load(sys.stdin.buffer); print(p.scale(1), f(2))"
    assert subprocess.check_output([sys.executable, "-c", script], input=pickled) == b"2 4\n"


def test_errors_have_a_code_and_show_the_source():
    with pytest.raises(othala.CompileError, match="def main = missing") as rejected:
        othala.compile("def main = missing")
    assert rejected.value.code.startswith("type/")
    program = othala.compile("entry at (xs: []i32) (i: i64) = xs[i]")
    with pytest.raises(othala.RunError, match=r"index \[1\] is out of bounds") as failed:
        program.at([7], 1)
    assert pickle.loads(pickle.dumps(failed.value)).code == "run/index-out-of-bounds"
    assert program.at([7], 0) == 7


def test_bad_requests_raise_pythons_own_errors(tmp_path):
    with pytest.raises(FileNotFoundError):
        othala.load(tmp_path / "missing.fut")
    with pytest.raises(IsADirectoryError):
        othala.load(tmp_path)
    with pytest.raises(ValueError, match="threads"):
        othala.compile("", threads=0)


def test_the_compilers_warnings_are_pythons():
    with pytest.warns(othala.CompileWarning):
        othala.compile("def main = 1")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_documentation_is_right(monkeypatch, page):
    monkeypatch.chdir(ROOT)
    # The fence that closes an example is not part of its output.
    text = (ROOT / page).read_text().replace("```", "")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    guide = runner.run(doctest.DocTestParser().get_doctest(text, {}, page, None, 0))
    for outcome in [guide, doctest.testmod(othala)]:
        assert (outcome.failed, outcome.attempted > 0) == (0, True)


def test_the_dask_example_runs_on_a_local_cluster():
    output = subprocess.check_output(
        [sys.executable, ROOT / "examples/dask_blocks.py"], timeout=300
    )
    assert output == b"Every row has length 1: True\n"
