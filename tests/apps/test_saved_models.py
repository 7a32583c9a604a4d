"""A model of every format version opens, and tags as it did when it was saved."""

from pathlib import Path

import pytest

SAVED = sorted((Path(__file__).parent / "saved").glob("*.model"))


def cells(text):
    return text.replace("/", " ").split()


@pytest.mark.parametrize("model", SAVED, ids=lambda path: path.stem)
def test_a_saved_model_tags_as_before(sepset, model):
    expected = model.with_suffix(".tagged").read_text(encoding="utf-8")
    rows = "".join(" ".join(line.split()[:2]) + "\n" for line in expected.splitlines())
    tagged = sepset(["tag", model, "--marginals"], rows)
    for new, old in zip(cells(tagged), cells(expected), strict=True):
        assert new == old or float(new) == pytest.approx(float(old), abs=2e-6)
