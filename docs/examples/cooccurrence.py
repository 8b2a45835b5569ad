#!/usr/bin/env python3
r"""Prints `word<TAB>neighbour<TAB>count<TAB>the word's total` for words near each other on a line.

This is order inversion: each word's total has an empty neighbour, so it sorts ahead of the word's
pairs, and the reducer knows it before it sees them.

extsort-mr stream -files cooccurrence.py -input corpus.txt -output pairs -numReduceTasks 4 \
    -mapper 'cooccurrence.py map' -reducer 'cooccurrence.py reduce' -cmdenv WINDOW=2 \
    -D stream.num.map.output.key.fields=2 \
    -D mapreduce.partition.keypartitioner.options=-k1,1 \
    -partitioner KeyFieldBasedPartitioner
"""

import os
import sys
from itertools import groupby
from operator import itemgetter


def mapper() -> None:
    window = int(os.environ.get("WINDOW", "5"))
    for line in sys.stdin:
        words = line.split()
        for at, word in enumerate(words):
            neighbours = words[max(at - window, 0) : at] + words[at + 1 : at + 1 + window]
            sys.stdout.writelines(f"{word}\t{neighbour}\t1\n" for neighbour in neighbours)
            sys.stdout.write(f"{word}\t\t{len(neighbours)}\n")


def reducer() -> None:
    total = 0
    records = (line.split("\t") for line in sys.stdin)
    for (word, neighbour), group in groupby(records, key=itemgetter(0, 1)):
        count = sum(int(count) for _, _, count in group)
        if neighbour:
            print(word, neighbour, count, total, sep="\t")
        else:
            total = count


if __name__ == "__main__":
    {"map": mapper, "reduce": reducer}[sys.argv[1]]()
