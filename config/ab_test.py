"""Writes ab_test.csv, the made-up log of an A/B test. Its arms convert at exactly 4%, 4.5% and 5%."""

import csv
import random
from collections import Counter
from pathlib import Path

VISITORS = {"Current page": (4600, 184), "Shorter form": (4800, 216), "Free shipping": (4600, 230)}
"""How many saw each variant, and how many of those bought."""
VISITORS_A_DAY = 1000

visits = [(variant, n < buyers) for variant, (visitors, buyers) in VISITORS.items() for n in range(visitors)]
random.Random(1).shuffle(visits)

with Path(__file__).with_suffix(".csv").open("w", newline="", encoding="utf-8") as file:
    rows = csv.writer(file, lineterminator="\n")
    rows.writerow(["# Made-up data from mabreport's config/ab_test.py. No real visitor is in it."])
    rows.writerow(["day", "variant", "visitors", "orders"])
    for day, first in enumerate(range(0, len(visits), VISITORS_A_DAY), start=1):
        seen = Counter(visits[first : first + VISITORS_A_DAY])
        rows.writerows([day, name, seen[name, False] + seen[name, True], seen[name, True]] for name in VISITORS)
