"""Reports, as headless Chromium shows them."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

# A page of the test's own loads the report into a frame, and describes what the browser made of it.
PROBE = """<!DOCTYPE html><iframe src="report.html" width="1200" height="800"></iframe><pre></pre>
<script>
onload = () => {
  const page = frames[0].document, all = (query) => [...page.querySelectorAll(query)];
  const sticksOut = (text) => {
    const [a, b] = [text, text.closest("figure > svg")].map((e) => e.getBoundingClientRect());
    return Math.max(b.left - a.left, a.right - b.right, b.top - a.top, a.bottom - b.bottom) > 1;
  };
  document.querySelector("pre").textContent = JSON.stringify({
    text: page.body.textContent,
    charts: all("figure > svg").length,
    active: all("script, img, iframe, link, [onerror], [src]").length,
    links: all("[href]").map((link) => link.getAttribute("href")),
    cut_off: all("svg text").filter(sticksOut).map((text) => text.textContent),
    too_wide: page.documentElement.scrollWidth > 1200,
  });
};
</script>"""


@pytest.fixture
def browse(sepset):
    """Runs a command with --report, and checks what every report must be."""
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")

    def run(arguments):
        sepset(f"{arguments} --report report.html --charts charts")
        Path("probe.html").write_text(PROBE)
        flags = "--headless --no-sandbox --disable-background-networking --user-data-dir=profile"
        command = [chromium, *flags.split(), "--allow-file-access-from-files", "--dump-dom"]
        url = Path("probe.html").resolve().as_uri()
        dom = subprocess.run([*command, url], capture_output=True, check=True, timeout=120).stdout
        page = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", dom.decode(), re.S)[1]))
        assert page["charts"] > 0
        assert (page["active"], page["cut_off"], page["too_wide"]) == (0, [], False)
        assert all(link.startswith("data:") for link in page["links"])
        saved = [unquote(link.split(",", 1)[1]) for link in page["links"] if "svg" in link[:20]]
        assert len(saved) == page["charts"]
        for number, svg in enumerate(saved, 1):
            assert svg == Path(f"charts/chart-{number}.svg").read_text(encoding="utf-8")
            assert ElementTree.fromstring(svg).tag == "{http://www.w3.org/2000/svg}svg"
        return page["text"]

    return run


def test_a_comparison_shows_tokens_as_text(browse):
    tokens = ["<script>document.write(6*7)</script>", "=1+1", "<img/src=x>", "a&amp;b", "地名"]
    # Only a chain can tell the labels apart, since each word has both.
    sentences = [
        "".join(f"{token} {label}\n" for token in [first, *tokens * 2])
        for first, label in [("a", "<b>"), ("a", "<b>"), ("b", "</td>")] * 6
    ]
    Path("train.txt").write_text("\n".join(sentences), encoding="utf-8")
    text = browse("compare train.txt --folds 2 --learning-curves=2")
    for token in [*tokens, "<b>", "</td>", "Where the models disagree"]:
        assert token in text


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ("label-bias --runs 2", "the least possible"),
        ("mixed-order --sources 2 --sequences 50", "HMM against CRF"),
        ("casino --games 10", "the true posterior"),
        ("optimisers --algorithms lbfgs,dual --tolerance 1e-3", "Passes over the data"),
    ],
)
def test_experiments_on_sequences_are_drawn(browse, arguments, text):
    assert text in browse(f"experiment {arguments}")


def test_the_inference_experiment_has_charts_along_what_varies(browse):
    text = browse("experiment inference --sizes 9,16 --couplings 0.5,2 --runs 2 --sweeps 50")
    for title in ["Error of log Z by coupling", "Time by size", "Treewidth", "mini-buckets"]:
        assert title in text


def test_a_study_shows_its_names_as_text(browse):
    title, name = "<script>document.write(6*7)</script>", "<img/src=x>"
    methods = [{"method": "bp", "name": name}, "tree", {"method": "gibbs", "sweeps": [10, 100]}]
    keys = {"title": title, "graphs": {"family": "grid", "size": 3}, "methods": methods}
    Path("study.json").write_text(json.dumps(keys))
    text = browse("experiment study study.json")
    for words in [title, name, "gibbs (sweeps 100)", "not a tree"]:
        assert words in text


def test_the_structures_experiment_has_a_report(browse):
    text = browse("experiment structures --size 9 --samples 50,500 --test-samples 2000 --runs 2")
    for words in ["Divergence from the true field", "True edges found", "chow-liu"]:
        assert words in text
