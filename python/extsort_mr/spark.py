"""Runs index, sort, shuffle, dedup, count or cooccur on a Spark cluster.

    python -m extsort_mr.spark --master URL --work DIR -- --mem 2G index corpus --partitions 64 -o corpus.idx

This module only schedules. The `extsort-mr` command says which tasks are due, runs each of them under
its --mem, and commits the output. The inputs, DIR, the output and the current directory must have the
same paths on every machine. After a failure, the same command continues from DIR.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ._command import executable

if TYPE_CHECKING:
    from pyspark import SparkContext


@dataclass(frozen=True)
class Job:
    """What every call of `extsort-mr task` is told."""

    #: The command line, after the command's name.
    arguments: Sequence[str]
    work: Path
    task_size: str = "256M"
    directory: Path = field(default_factory=Path.cwd)
    #: The command, which is shipped to the executors.
    binary: Path = field(default_factory=executable)

    def command(self, binary: str, *part: str) -> list[str]:
        return [binary, "task", *part, "--work", str(self.work), "--", *self.arguments]

    def due(self) -> list[str]:
        """The next tasks. If there are none, the output has been committed."""
        command = self.command(str(self.binary), "next", "--task-size", self.task_size)
        planned = subprocess.run(command, cwd=self.directory, stdout=subprocess.PIPE, text=True, check=True)
        return planned.stdout.split()


def run(spark: "SparkContext", job: Job) -> None:
    """Runs `job` to its end, with one Spark stage for each batch of tasks."""
    from pyspark import SparkFiles

    # Executors get plain values, so they need not have this package.
    directory = str(job.directory)

    def run_task(command: list[str]) -> None:
        command = [SparkFiles.get(command[0]), *command[1:]]
        task = subprocess.run(command, cwd=directory, capture_output=True, check=False)
        if task.returncode != 0:
            raise RuntimeError(f"exit status {task.returncode}: {task.stderr.decode(errors='replace')}")

    # Spark reads a file's path as a URI, in which characters such as # mean something else. So it
    # gets a copy with a plain name, which no earlier job of this context has used.
    place = Path(tempfile.mkdtemp(prefix="extsort-mr-"))
    # An executor that starts later fetches every file again, so the copy lives as long as the context.
    weakref.finalize(spark, shutil.rmtree, place, ignore_errors=True)
    spark.addFile(str(shutil.copy(job.binary, place / place.name)))
    while tasks := job.due():
        commands = [job.command(place.name, "run", task) for task in tasks]
        spark.parallelize(commands, len(commands)).foreach(run_task)


def connect(master: str, settings: Iterable[str] = ()) -> "SparkContext":
    """`settings` are Spark's own, each KEY=VALUE."""
    from pyspark import SparkConf, SparkContext

    conf = SparkConf().setMaster(master).setAppName("extsort-mr").set("spark.log.level", "ERROR")
    for key, _, value in (setting.partition("=") for setting in settings):
        conf.set(key, value)
    # Spark's default is `python3` on the PATH, and its workers fail unless that has the driver's version.
    os.environ.setdefault("PYSPARK_PYTHON", conf.get("spark.pyspark.python") or sys.executable)
    return SparkContext(conf=conf)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m extsort_mr.spark", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--master", required=True, metavar="URL", help="the cluster, as Spark names it")
    parser.add_argument("--binary", type=Path, metavar="PATH", help="another extsort-mr than the package's own")
    parser.add_argument("--work", required=True, type=Path, metavar="DIR", help="where the tasks keep their work")
    parser.add_argument("--task-size", default=Job.task_size, metavar="SIZE", help="about how much a task reads")
    parser.add_argument("--conf", action="append", default=[], metavar="KEY=VALUE", help="a setting of Spark's")
    parser.add_argument("job", nargs="+", help="after --, the command line of extsort-mr")
    args = parser.parse_args()
    try:
        from py4j.protocol import Py4JJavaError
    except ImportError:
        parser.error("it needs pyspark: pip install 'extsort-mr[spark]'")
    try:
        job = Job(args.job, args.work.absolute(), args.task_size, binary=(args.binary or executable()).absolute())
        # A mistake in the job is reported before Spark takes its time to start.
        if job.due():
            with connect(args.master, args.conf) as spark:
                run(spark, job)
    except subprocess.CalledProcessError:
        return 2  # The binary has said why.
    except (OSError, Py4JJavaError) as error:
        lines = str(error).splitlines()
        reason = next((line for line in lines if line.startswith("RuntimeError: ")), str(error))
        print(f"extsort_mr.spark: {reason.removeprefix('RuntimeError: ')}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
