"""Jobs that write whole records to a file."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any, Unpack

from . import _options
from ._command import run_on
from ._options import StrPath
from ._sources import Layout, Source, Spooled, opened


def convert(source: Source, output: StrPath, **options: Unpack[_options.Records]) -> dict[str, Any]:
    """Writes the records in input order, and gives the figures of the run.

    The output's name says its format: `.jsonl`, `.csv`, `.tsv` or `.parquet`, and `.gz` or `.zst` compresses
    text. `where` is a query that keeps only some records, and `select` names the fields to keep. With
    `partitions=N`, the output is a directory of N files.
    """
    _options.check("convert", options, _options.Records)
    return run_on(source, "convert", {**options, "output": output})


def dedup(source: Source, output: StrPath, **options: Unpack[_options.Dedup]) -> dict[str, Any]:
    """Writes one record of each group of duplicates, in input order, and gives the figures of the run.

    Duplicates have the same text, or the same values in the fields `keys`, or with `near` a MinHash band in
    common. `keep` is `"first"`, `"last"`, `"longest"`, `"max:FIELD"` or `"min:FIELD"`. `spans=N`, `lines` and
    `paragraphs` cut repeats out of the texts instead. `against` is a source of reference documents, which
    win their groups and are not written. The output is as for `convert`.
    """
    _options.check("dedup", options, _options.Dedup)
    flags, against = {**options, "output": output}, options.get("against")
    if against is None or _are_paths(against):
        return run_on(source, "dedup", flags)
    directory = _options.working_directory()
    with contextlib.ExitStack() as stack:
        resources = {name: flags.get(name) for name in ("mem", "tmp")}
        reference = stack.enter_context(opened(against, resources))
        if isinstance(reference, Iterator):
            layout = Layout.of({**flags, "fields": options.get("against_fields")})
            reference = stack.enter_context(layout.spooled(reference, resources))
        if not isinstance(reference, Spooled):
            return run_on(source, "dedup", {**flags, "against": reference}, directory=directory)
        flags |= {"against": reference.path, "against_objects": reference.format}
        return run_on(source, "dedup", flags, spooled={"against": reference}, directory=directory)


def _are_paths(against: object) -> bool:
    """Whether a list of strings names files, rather than being texts. A mistyped name must not pass for a text."""
    if not isinstance(against, list | tuple | set) or not all(isinstance(it, str | os.PathLike) for it in against):
        return False
    texts = [it for it in against if isinstance(it, str) and re.search(r"\s", it) and not re.search(r"\.\w+$", it)]
    return bool(against) and all(map(os.path.exists, texts))


def shuffle(source: Source, output: StrPath, **options: Unpack[_options.Shuffle]) -> dict[str, Any]:
    """Writes the records in a random order that depends only on `seed`, and gives the figures of the run.

    `limit=N` writes the first N, which are a uniform sample. The output is as for `convert`.
    """
    _options.check("shuffle", options, _options.Shuffle)
    return run_on(source, "shuffle", {**options, "output": output})


def sort(source: Source, output: StrPath, **options: Unpack[_options.Sort]) -> dict[str, Any]:
    """Writes the records in the order of the fields `by`, stably, and gives the figures of the run.

    A field may have GNU sort's letters, as in `by=["site", "year:r"]`. The output is as for `convert`.
    Without `by`, it sorts the lines of files as GNU sort does, and takes its long options, such as
    `keys="3,3n"`, `field_separator="\\t"` and `unique=True`.
    """
    _options.check("sort", options, _options.Sort)
    if not options.get("by"):
        # Lines have no header unless they are said to, so there is nothing to deny.
        options["header"] = options.get("header") or None
    return run_on(source, "sort", {**options, "output": output})
