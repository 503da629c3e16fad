"""Rewrites the list at the end of docs/functions.md from system.functions. Run it after adding a function."""
import json
from collections import defaultdict

from tests.integration.harness import output_of
from tests.support.server import ROOT

PAGE = ROOT / "docs" / "functions.md"
MARK = "<!-- tools/list-functions writes the rest of this page. -->\n"
# The families under each heading, by how their names begin. The last takes the rest.
HEADINGS = {
    "Numbers": ("arithmetic", "division", "math", "rounding", "bits"),
    "Comparisons, conditions and NULL": ("comparison", "logic", "conditional", "nulls", "extremes"),
    "Conversions": ("conversion", "reinterpret"),
    "Strings": ("string", "like", "regexp", "encoding", "readable"),
    "URLs, addresses and UUIDs": ("url", "address", "uuid"),
    "Dates and times": ("time",),
    "Arrays": ("array",),
    "Tuples and maps": ("tuple", "map"),
    "JSON": ("json",),
    "Hashes": ("hash",),
    "Dictionaries": ("dictionary",),
    "Aggregates": ("aggregate", "state"),
    "Others": ("",),
}
QUERY = ("SELECT name, alias_to, categories, description, example, example_result FROM system.functions "
         "ORDER BY lower(name), name FORMAT JSONEachRow")


def code(text: str) -> str:
    return f"`{text}`" if text else ""


def current_page() -> str:
    functions = [json.loads(line) for line in output_of("local", "-q", QUERY).splitlines()]
    rows = defaultdict(list)
    for function in functions:
        if function["alias_to"]:
            continue
        names = [function["name"], *(other["name"] for other in functions if other["alias_to"] == function["name"])]
        heading = next(each for each, families in HEADINGS.items() if function["categories"].startswith(families))
        example = " → ".join(code(text) for text in (function["example"], function["example_result"]) if text)
        cells = (", ".join(map(code, names)), function["description"], example)
        rows[heading].append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n")
    tables = (f"\n## {heading}\n\n| Function | Gives | Example |\n|---|---|---|\n{''.join(rows[heading])}"
              for heading in HEADINGS)
    return PAGE.read_text().partition(MARK)[0] + MARK + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(current_page())
