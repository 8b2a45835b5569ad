"""The inputs, each made on first use."""

import gzip
import json
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from timing import call

HERE = Path(__file__).resolve().parent
GB = 1_000_000_000


@contextmanager
def whole(path: Path) -> Iterator[BinaryIO]:
    """A file that gets its name only when it is complete."""
    draft = path.with_name(path.name + ".part")
    try:
        with open(draft, "wb") as out:
            yield out
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def debian(package: str, scratch: Path) -> Iterator[Path]:
    """A Debian package, unpacked below `scratch`."""
    with tempfile.TemporaryDirectory(dir=scratch) as work:
        subprocess.run(["apt-get", "download", package], cwd=work, check=True)
        call("dpkg-deb", "-x", next(Path(work).glob("*.deb")), work)
        yield Path(work)


@dataclass(frozen=True)
class Corpora:
    home: Path
    #: The bytes of each synthetic input.
    size: int = GB

    def get(self, name: str) -> Path:
        """The input with this file name. Those that are not named here come from synth.rs."""
        real = {"kernel.txt": self.make_kernel, "kernel.jsonl": self.make_kernel, "gcide.tsv": self.make_dictionary}
        path = self.home / name if name in real else self.path(name)
        if path.exists():
            pass
        elif name in real:
            real[name]()
        elif name == "tokens.txt":
            self.make_tokens(path)
        else:
            self.synthesize(Path(name).stem, path)
        return path

    def path(self, name: str) -> Path:
        """Where something that depends on the size is kept."""
        return self.home / (name if self.size == GB else f"{self.size // 1_000_000}MB-{name}")

    def synthesize(self, kind: str, path: Path) -> None:
        synth, source = self.home / "synth", HERE / "synth.rs"
        if not synth.exists() or synth.stat().st_mtime < source.stat().st_mtime:
            call("rustc", "--edition=2021", "-O", source, "-o", synth)
        with whole(path) as out:
            subprocess.run([synth, kind, str(self.size)], stdout=out, check=True)

    def make_tokens(self, path: Path) -> None:
        """The passages' words alone, so that the databases need no tokenizer."""
        with open(self.get("passages.tsv"), "rb") as passages, whole(path) as out:
            out.writelines(line.partition(b"\t")[2].translate(None, b".,").lower() for line in passages)

    def make_kernel(self) -> None:
        """The text files of Linux 6.1: joined in kernel.txt, and one on each line of kernel.jsonl."""
        with (
            debian("linux-source-6.1", self.home) as package,
            tarfile.open(package / "usr/src/linux-source-6.1.tar.xz", "r|xz") as tar,
            whole(self.home / "kernel.txt") as lines,
            whole(self.home / "kernel.jsonl") as documents,
        ):
            for member in tar:
                file = tar.extractfile(member) if member.isfile() else None
                if file and b"\0" not in (text := file.read()):
                    lines.write(text)
                    document = {"id": member.name, "contents": text.decode(errors="replace")}
                    documents.write(json.dumps(document, ensure_ascii=False).encode() + b"\n")

    def make_dictionary(self) -> None:
        """The paragraphs of an English dictionary, numbered."""
        with debian("dict-gcide", self.home) as package, whole(self.home / "gcide.tsv") as out:
            text = gzip.decompress((package / "usr/share/dictd/gcide.dict.dz").read_bytes()).decode(errors="replace")
            paragraphs = filter(None, (" ".join(paragraph.split()) for paragraph in text.split("\n\n")))
            out.writelines(f"{number}\t{paragraph}\n".encode() for number, paragraph in enumerate(paragraphs))


@dataclass
class LargeInputs:
    """Inputs that take too much space to stay: each that is made here goes when another is asked for."""

    corpora: Corpora
    keep: bool = False
    made: Path | None = None

    def get(self, name: str) -> Path:
        path = self.corpora.path(name)
        if path != self.made:
            self.close()
            self.made = None if self.keep or path.exists() else path
        return self.corpora.get(name)

    def close(self) -> None:
        if self.made:
            self.made.unlink(missing_ok=True)
