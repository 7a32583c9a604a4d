"""Benchmarks the linear-chain CRF against python-crfsuite, and prints a Markdown table.

Our time is the whole process, from a plain file to the saved model, as the median of five runs.
CRFsuite's is one train() call on the output of `sepset features`, already loaded.

Needs GNU time, requirements.txt, and SEPSET_DATA set to the folder that holds sequences/.
"""

import argparse
import os
import shutil
import tempfile
from importlib import metadata
from pathlib import Path

from cases import CASES, Bench
from corpora import Corpora
from machine import describe_machine
from ours import Sepset
from peer import Crfsuite
from process import run
from table import HEADER

HERE = Path(__file__).resolve().parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="cases:\n" + "\n".join(f"  {name:12}{case.__doc__}" for name, case in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="what to run (default: all)")
    parser.add_argument(
        "--program",
        type=Path,
        default=HERE.parents[1] / "build/release/bin/sepset",
        help="the program to measure (default: build/release/bin/sepset)",
    )
    arguments = parser.parse_args()
    for name in arguments.cases:
        if name not in CASES:
            parser.error(f"there is no case {name!r}; choose from {', '.join(CASES)}")
    return arguments


def describe_versions(program: Path) -> str:
    """Also finds whatever is missing, before any time is spent."""
    if shutil.which("time") is None:
        raise SystemExit("GNU time is missing. Install it: apt-get install time")
    if not program.is_file():
        raise SystemExit(f"{program} does not exist. Build it, or name another with --program.")
    try:
        peer = metadata.version("python-crfsuite")
    except metadata.PackageNotFoundError:
        raise SystemExit(f"The peer is missing: pip install -r {HERE}/requirements.txt") from None
    return f"{run([program, '--version']).output.strip()} against python-crfsuite {peer}"


def main() -> None:
    arguments = parse_arguments()
    data = os.environ.get("SEPSET_DATA")
    if not data:
        print("Skipped the benchmarks: set SEPSET_DATA to the folder that holds sequences/.")
        return

    program = arguments.program.resolve()
    print(f"{describe_versions(program)}, on {describe_machine()}.\n\n{HEADER}", flush=True)
    for name in arguments.cases or CASES:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            corpora = Corpora(Path(data) / "sequences", scratch)
            for row in CASES[name](Bench(corpora, Sepset(program, scratch), Crfsuite(scratch))):
                print(row.markdown(name), flush=True)


if __name__ == "__main__":
    main()
