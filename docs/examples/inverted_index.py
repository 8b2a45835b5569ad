#!/usr/bin/env python3
r"""Inverts lines of `number<TAB>text` into lines of `term<TAB>number:tf;number:tf`.

This is value-to-key: the document's number is the second field of the key. The job partitions by
the first field and sorts by both, so postings reach the reducer in order and it holds none of them.

extsort-mr stream -files inverted_index.py -input corpus.tsv -output index -numReduceTasks 4 \
    -mapper 'inverted_index.py map' -reducer 'inverted_index.py reduce' \
    -D stream.num.map.output.key.fields=2 \
    -D mapreduce.partition.keypartitioner.options=-k1,1 \
    -D mapreduce.partition.keycomparator.options='-k1,1 -k2,2n' \
    -D mapreduce.job.output.key.comparator.class=KeyFieldBasedComparator \
    -partitioner KeyFieldBasedPartitioner
"""

import sys
from collections import Counter
from itertools import groupby
from operator import itemgetter


def mapper() -> None:
    for line in sys.stdin:
        document, text = line.split("\t", 1)
        for term, frequency in Counter(text.split()).items():
            sys.stdout.write(f"{term}\t{document}\t{frequency}\n")


def reducer() -> None:
    records = (line.split() for line in sys.stdin)
    for term, postings in groupby(records, key=itemgetter(0)):
        lead = f"{term}\t"
        for _, document, frequency in postings:
            sys.stdout.write(f"{lead}{document}:{frequency}")
            lead = ";"
        sys.stdout.write("\n")


if __name__ == "__main__":
    {"map": mapper, "reduce": reducer}[sys.argv[1]]()
