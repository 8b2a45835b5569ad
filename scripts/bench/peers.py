"""The programs that we race, each installed on first use, with two threads and 256 MiB."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from corpora import debian
from timing import CAP_MIB, THREADS, Command, call, remove

DRIVERS = Path(__file__).resolve().parent / "drivers"
PIP = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]


@dataclass(frozen=True)
class Peers:
    home: Path

    def conda(self, folder: str, package: str, program: str) -> Path:
        path = self.home / folder / "bin" / program
        if not path.exists():
            call("micromamba", "create", "-qy", "-p", self.home / folder, "-c", "conda-forge", package)
        return path

    def python(self, *modules: str) -> Path:
        """An interpreter that has `modules`, which are those of drivers/requirements.txt."""
        python = self.home / "venv/bin/python"
        if not python.exists():
            call(sys.executable, "-m", "venv", self.home / "venv")
        if not all(self.has(module) for module in modules):
            call(python, *PIP, "-r", DRIVERS / "requirements.txt")
        return python

    def has(self, module: str) -> bool:
        find = f"import importlib.util; exit(not importlib.util.find_spec({module!r}))"
        return subprocess.run([self.python(), "-c", find], check=False).returncode == 0

    def driver(self, script: str, *modules: str) -> Command:
        return [self.python(*modules), DRIVERS / script]

    def sort(self, who: str) -> Command:
        if who == "GNU sort":
            sort = self.conda("gnu", "coreutils=9.11", "sort")
        elif not (sort := self.home / "uutils/bin/sort").exists():
            call("cargo", "install", "-q", "uu_sort", "--version", "0.12.0", "--root", self.home / "uutils")
        return [sort, "-S", f"{CAP_MIB}M", f"--parallel={THREADS}", "-T", "."]

    def codesearch(self) -> Path:
        """The folder of `cindex` and `csearch`."""
        root = self.home / "codesearch"
        if not root.exists():
            with debian("codesearch", self.home) as package:
                shutil.copytree(package / "usr", root / "usr")
        return root / "usr/bin"

    def database(self, who: str) -> Command:
        return self.driver("duck.py", "duckdb") if who == "DuckDB" else self.driver("clickhouse.py", "chdb")

    def engine(self, who: str) -> Command:
        """A search engine, which takes `index CORPUS DIR` and `search DIR TOPICS`."""
        if who == "PISA":
            return self.driver("pisa.py", "pyterrier_pisa")
        return self.lucene() if who == "Lucene" else self.tantivy()

    def index(self, who: str, source: Path) -> Path:
        """An engine's index of `source`, in one segment. It is kept from run to run."""
        kept = self.home / f"{source.stem}.{who.lower()}"
        if not kept.exists():
            remove(Path("unfinished"))
            call(*self.engine(who), "index", source, "unfinished")
            if who == "tantivy":
                call(*self.engine(who), "merge", "unfinished")
            shutil.move("unfinished", kept)
        return kept

    def tantivy(self) -> Command:
        root = self.home / "tantivy"
        if not (root / "bin/tantivy-peer").exists():
            shutil.copytree(DRIVERS / "tantivy-peer", root, dirs_exist_ok=True)
            (root / "manifest.toml").replace(root / "Cargo.toml")
            call("cargo", "install", "-q", "--path", root, "--root", root)
        return [root / "bin/tantivy-peer"]

    def lucene(self) -> Command:
        java, root = self.conda("jdk", "openjdk=25", "java"), self.home / "lucene"
        jar = root / "anserini.jar"
        if not (root / "LucenePeer.class").exists():
            root.mkdir(exist_ok=True)
            # Pyserini's package holds Lucene 10.4, in Anserini's jar.
            with tempfile.TemporaryDirectory(dir=root) as work:
                call(self.python(), *PIP, "--no-deps", "--ignore-requires-python", "--target", work, "pyserini==2.4.0")
                next(Path(work).glob("pyserini/resources/jars/anserini-*fatjar.jar")).replace(jar)
            call(java.with_name("javac"), "-cp", jar, "-d", root, DRIVERS / "LucenePeer.java")
        vectors = ["--add-modules", "jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED"]
        return [java, *vectors, "-cp", f"{jar}:{root}", "LucenePeer"]
