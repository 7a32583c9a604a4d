"""What every benchmark takes: the cases to run, and where the programs and the data are."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path


class CommandLine(argparse.ArgumentParser):
    def __init__(self, description: str | None, cases: Iterable[str]) -> None:
        self.cases = list(cases)
        super().__init__(
            description=description,
            epilog=f"cases: {', '.join(self.cases)}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        self.add_argument("cases", nargs="*", metavar="CASE", help="what to run (default: all)")
        self.add_argument(
            "--programs",
            type=Path,
            default=Path(__file__).resolve().parents[2] / "build/release/bin",
            help="the folder of the built programs (default: build/release/bin)",
        )

    def parse(self, program: str = "sepset") -> argparse.Namespace:
        """Fills in `cases`, and adds `program`, the path of the one that is measured."""
        arguments = self.parse_args()
        for name in arguments.cases:
            if name not in self.cases:
                self.error(f"there is no case {name!r}; choose from {', '.join(self.cases)}")
        arguments.cases = arguments.cases or self.cases
        arguments.programs = arguments.programs.resolve()
        arguments.program = arguments.programs / program
        if not arguments.program.is_file():
            self.error(f"{arguments.program} does not exist. Build it, or use --programs.")
        return arguments


def data_folder(name: str) -> Path:
    """Ends the run, without an error, if there are no data."""
    if not os.environ.get("SEPSET_DATA"):
        print(f"Skipped: set SEPSET_DATA to the folder that holds {name}/.")
        raise SystemExit
    return Path(os.environ["SEPSET_DATA"], name)
