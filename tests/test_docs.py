"""The examples in the docs, the docstrings and examples/ run."""

import doctest
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import foldwise
from support import run_python

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_pages(page):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\(([^):#]+)[)#]", text):
        assert (page.parent / link).exists()
    run_python("\n".join(re.findall(r"(?s)```python\n(.*?)```", text)))


def test_the_reference_is_up_to_date():
    writer = runpy.run_path(str(ROOT / "docs/write_reference.py"))
    assert writer["PAGE"].read_text("utf-8") == writer["page"](), "run docs/write_reference.py"


PUBLIC = {
    name: getattr(module, name)
    for module in (foldwise, foldwise.metrics)
    for name in module.__all__
}


@pytest.mark.parametrize("name", PUBLIC)
def test_docstrings(name):
    public = PUBLIC[name]
    if getattr(public, "__module__", "").startswith("foldwise"):
        names = {"foldwise": foldwise, "np": np}
        example = doctest.DocTestParser().get_doctest(public.__doc__, names, name, None, 0)
        assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize(
    ("script", "says", "draws"),
    [
        ("demo", "held-out rows", ["digits.png"]),
        ("one_split_or_five", "95% interval", ["one_split_or_five.png"]),
        ("three_linear_models", "The coefficients of 'both'", []),
    ],
)
def test_examples(script, says, draws, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = run_python(
        f"import runpy; runpy.run_path({str(ROOT / 'examples' / script)!r} + '.py')"
    )
    assert (says in output, "False" in output) == (True, False)
    assert [each.name for each in tmp_path.iterdir()] == draws
