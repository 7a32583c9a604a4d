"""Runs the program as a user would, in a folder of the test's own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SENTENCES = [
    "Anna/N/B-PER Meyer/N/I-PER visits/V/O New/N/B-LOC York/N/I-LOC",
    "Bob/N/B-PER left/V/O Paris/N/B-LOC",
    "Paris/N/B-LOC likes/V/O Anna/N/B-PER",
]


class Sepset:
    def __init__(self, path):
        self.path = path

    def run(self, arguments, stdin="", **options):
        """`arguments` is a list, or a string to be split at blanks."""
        words = arguments.split() if isinstance(arguments, str) else map(str, arguments)
        data = stdin.encode() if isinstance(stdin, str) else stdin
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300} | options
        return subprocess.run([self.path, *words], input=data, check=False, **options)

    def __call__(self, arguments, stdin=""):
        result = self.run(arguments, stdin)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout.decode()

    def records(self, arguments, stdin=""):
        return [json.loads(line) for line in self(f"{arguments} --json", stdin).splitlines()]

    def json(self, arguments, stdin=""):
        (record,) = self.records(arguments, stdin)
        return record

    def error(self, arguments, stdin="", status=1, **options):
        result = self.run(arguments, stdin, **options)
        assert result.returncode == status, result.stderr.decode()
        return result.stderr.decode()

    def start(self, arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([self.path, *arguments.split()], text=True, **pipes | options)


def folder_or_file(variable, meaning):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name {meaning}")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def program():
    return folder_or_file("SEPSET_PROGRAM", "the built program")


@pytest.fixture(scope="session")
def data_folder():
    return folder_or_file("SEPSET_DATA", "the folder of data sets")


@pytest.fixture
def sepset(program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Sepset(program)


@pytest.fixture
def corpora(data_folder, sepset):
    """Links each corpus into the test's folder."""
    for corpus in (data_folder / "sequences").iterdir():
        Path(corpus.name).symlink_to(corpus)


@pytest.fixture
def names(sepset):
    """Writes names.txt and words.template, trains names.model on them, and gives the text."""
    text = "".join(s.replace(" ", "\n").replace("/", " ") + "\n\n" for s in SENTENCES)
    Path("names.txt").write_text(text)
    Path("words.template").write_text("U0:%x[0,0]\nU1:%x[0,1]\nB\n")
    sepset("train names.txt -o names.model --template words.template --l2 0.1")
    return text
