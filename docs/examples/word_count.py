#!/usr/bin/env python3
r"""Counts words. The reducer serves as the combiner too.

extsort-mr stream -files word_count.py -input corpus.txt -output counts \
    -mapper 'word_count.py map' -combiner 'word_count.py reduce' -reducer 'word_count.py reduce'
"""

import sys
from itertools import groupby
from operator import itemgetter


def mapper() -> None:
    words = 0
    for line in sys.stdin:
        for word in line.split():
            sys.stdout.write(f"{word}\t1\n")
            words += 1
    print(f"reporter:counter:corpus,words,{words}", file=sys.stderr)


def reducer() -> None:
    pairs = (line.split("\t") for line in sys.stdin)
    for word, group in groupby(pairs, key=itemgetter(0)):
        print(word, sum(int(count) for _, count in group), sep="\t")


if __name__ == "__main__":
    {"map": mapper, "reduce": reducer}[sys.argv[1]]()
