"""Whether two TabSeparated results agree: exactly, except that floats may differ by a relative 1e-9."""
import itertools
import math

TOLERANCE = 1e-9


def fields_agree(first: str, second: str) -> bool:
    if first == second:
        return True
    # A float that happens to be whole is printed like an integer, so only two integers must be equal.
    if first.lstrip("-").isdigit() and second.lstrip("-").isdigit():
        return False
    try:
        return math.isclose(float(first), float(second), rel_tol=TOLERANCE)
    except ValueError:
        return False


def first_difference(first: str, second: str) -> str | None:
    for number, lines in enumerate(itertools.zip_longest(first.splitlines(), second.splitlines()), start=1):
        fields = [[] if line is None else line.split("\t") for line in lines]
        if len(fields[0]) != len(fields[1]) or not all(map(fields_agree, *fields)):
            return f"row {number} is {lines[0]!r} against {lines[1]!r}"
    return None
