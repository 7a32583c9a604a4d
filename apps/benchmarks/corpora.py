"""Prepares the benchmarks' inputs as plain files in a scratch folder."""

import gzip
from dataclasses import dataclass
from pathlib import Path

TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Task:
    data: Path
    template: Path | None = None  # Without one: the file's own features, or the built-in ones.


@dataclass(frozen=True)
class Corpora:
    folder: Path
    scratch: Path

    def plain(self, name: str, copies: int = 1) -> Path:
        """The file `name` or `name`.gz, unzipped, and repeated so many times."""
        path = self.scratch / f"{copies}-{name.replace('/', '-')}"
        path.write_bytes((self._read(name).rstrip(b"\n") + b"\n\n") * copies)
        return path

    def chunking(self, split: str, copies: int = 1) -> Task:
        template = self.folder / "conll2000/chunking.template"
        return Task(self.plain(f"conll2000/{split}.txt", copies), template)

    def segmentation(self, name: str) -> Path:
        """A CoNLL-U file's characters, each labelled with its place in its word."""
        path = self.scratch / "segmentation.txt"
        with path.open("w", encoding="utf-8") as out:
            for line in self._read(name).decode().splitlines():
                number, *fields = line.split("\t")
                if not line:
                    out.write("\n")
                elif number.isdigit():
                    out.writelines(_bmes_rows(fields[0].replace(" ", "")))
        return path

    def _read(self, name: str) -> bytes:
        plain, zipped = self.folder / name, self.folder / f"{name}.gz"
        if plain.exists():
            return plain.read_bytes()
        if zipped.exists():
            return gzip.decompress(zipped.read_bytes())
        raise SystemExit(f"Neither {plain} nor {zipped.name} exists.")


def _bmes_rows(word: str) -> list[str]:
    labels = "S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E"
    return [f"{character}\t{label}\n" for character, label in zip(word, labels, strict=True)]
