"""Benchmarks the linear-chain CRF against python-crfsuite, and prints a Markdown table.

Our time is the whole process, from a plain file to the saved model, as the median of five runs.
CRFsuite's is one train() call on the output of `sepset features`, already loaded.

Needs GNU time, requirements.txt, and SEPSET_DATA set to the folder that holds sequences/.
"""

import shutil
import tempfile
from importlib import metadata
from pathlib import Path

from cases import CASES, Bench
from command_line import CommandLine, data_folder
from corpora import Corpora
from machine import describe_machine
from ours import Sepset
from peer import Crfsuite
from process import run
from table import HEADER

HERE = Path(__file__).resolve().parent


def describe_versions(program: Path) -> str:
    """Also finds whatever is missing, before any time is spent."""
    if shutil.which("time") is None:
        raise SystemExit("GNU time is missing. Install it: apt-get install time")
    try:
        peer = metadata.version("python-crfsuite")
    except metadata.PackageNotFoundError:
        raise SystemExit(f"The peer is missing: pip install -r {HERE}/requirements.txt") from None
    return f"{run([program, '--version']).output.strip()} against python-crfsuite {peer}"


def main() -> None:
    arguments = CommandLine(__doc__, CASES).parse()
    data = data_folder("sequences")
    program = arguments.program
    print(f"{describe_versions(program)}, on {describe_machine()}.\n\n{HEADER}", flush=True)
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            corpora = Corpora(data, scratch)
            for row in CASES[name](Bench(corpora, Sepset(program, scratch), Crfsuite(scratch))):
                print(row.markdown(name), flush=True)


if __name__ == "__main__":
    main()
