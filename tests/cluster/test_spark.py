"""Every job on a real Spark cluster of two executors. It needs the Python package and pyspark."""

import os
import random
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from extsort_mr import spark
from extsort_mr._command import executable

os.environ.update(SPARK_LOCAL_IP="127.0.0.1")

BINARY = executable()
MASTER = "local-cluster[2,1,1024]"
# The test starts many JVMs, none of which lives long enough to gain from an optimizing compiler.
QUICK_JVM = "extraJavaOptions=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SETTINGS = [
    "spark.ui.enabled=false",
    "spark.locality.wait=0",
    f"spark.driver.{QUICK_JVM}",
    f"spark.executor.{QUICK_JVM}",
]
INDEX = "index --field text --keyword site --number year --store-records"
JOBS = [
    "sort -k2",
    "sort --by year:r --by site",
    "shuffle --seed 3",
    "dedup --key site --key year",
    "count -n 2",
    "cooccur --window 1",
]

# Stands in for the binary. If the file `armed` is there, the part's task that removes it kills the
# executor that it runs under, and then carries on as a straggler beside its own retry.
SABOTEUR = """#!/bin/sh
if [ "$2" = run ] && [ "${{3#*-write-}}" != "$3" ] && rm armed 2>/dev/null; then
  executor=$$
  until [ "$(cat /proc/$executor/comm)" = java ]; do executor=$(cut -d' ' -f4 /proc/$executor/stat); done
  grep -q CoarseGrainedExecutorBackend /proc/$executor/cmdline && touch killed && kill -9 "$executor"
fi
exec {binary} "$@"
"""


class Cluster(unittest.TestCase):
    def setUp(self):
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))
        rng = random.Random(1)
        words = lambda: " ".join(f"w{int(rng.paretovariate(0.3)) % 9999}" for _ in range(20))  # noqa: E731
        record = '{{"id":"d{}","site":"s{}","year":{},"text":"{}"}}\n'.format
        records = (record(n, rng.randrange(200), 1990 + rng.randrange(30), words()) for n in range(6_000))
        (self.dir / "corpus.jsonl").write_text("".join(records))

    def local(self, line):
        return subprocess.run([BINARY, *shlex.split(line)], cwd=self.dir, stdout=subprocess.PIPE, check=True).stdout

    def test_each_job_outlives_an_executor(self):
        saboteur = self.dir / "saboteur #1"
        saboteur.write_text(SABOTEUR.format(binary=shlex.quote(str(BINARY))))
        saboteur.chmod(0o755)

        def parts(job, out):
            (self.dir / "armed").touch()
            arguments = [*job.split(), "corpus.jsonl", "--partitions", "2", "-o", out]
            spark.run(context, spark.Job(arguments, self.dir / f"{out}.work", "512K", self.dir, saboteur))
            (self.dir / "killed").unlink()
            return [part.read_bytes() for part in sorted((self.dir / out).glob("part-*"))]

        with spark.connect(MASTER, SETTINGS) as context:
            for number, job in enumerate(JOBS):
                with self.subTest(job):
                    first, second = parts(job, f"out{number}")
                    self.assertTrue(first and second and first + second == self.local(f"{job} corpus.jsonl"))
            self.assertEqual(len(parts(INDEX, "segments")), 2)
        self.local(f"{INDEX} corpus.jsonl -o local.idx")
        search = "search {} 'w3 w7 site:s5' --filter year:>=2000 -k 100 --json".format
        hits = self.local(search("local.idx"))
        self.assertTrue(hits and hits == self.local(search("segments")))

    def module(self, line):
        options = ["--master", "local[2]", "--work", "work", "--task-size", "512K"]
        options += [f"--conf={setting}" for setting in SETTINGS]
        command = [sys.executable, "-m", "extsort_mr.spark", *options, "--", *line.split(), "-o", "cluster"]
        # The driver must not take whichever Python is on the PATH.
        (self.dir / "python3").write_text("#!/bin/sh\nexit 1\n")
        (self.dir / "python3").chmod(0o755)
        env = {name: value for name, value in os.environ.items() if name != "PYSPARK_PYTHON"}
        env["PATH"] = f"{self.dir}:{env['PATH']}"
        return subprocess.run(command, cwd=self.dir, env=env, capture_output=True, text=True, check=False)

    def test_the_module_writes_the_local_bytes_and_empties_its_directory(self):
        done = self.module(f"--mem 32M {INDEX} corpus.jsonl")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.local(f"{INDEX} corpus.jsonl -o local")
        self.assertTrue((self.dir / "local").read_bytes() == (self.dir / "cluster").read_bytes())
        self.assertEqual(list((self.dir / "work").iterdir()), [])

    def test_the_module_passes_on_a_tasks_error(self):
        (self.dir / "corpus.tsv").write_text("d1\tfine\nno tab\n")
        failed = self.module("index corpus.tsv")
        self.assertEqual(failed.returncode, 2)
        self.assertIn("extsort_mr.spark: exit status 2: extsort-mr: corpus.tsv:2", failed.stderr)


if __name__ == "__main__":
    unittest.main()
