"""Fails unless a changelog names each break in the reports of cargo-semver-checks: CHANGELOG REPORT..."""

import re
import sys
from pathlib import Path

# How a report names an item, and how the changelog must. A break of any other form fails as it stands.
FORMS = [
    (r"field (\w+) of struct (\w+)", r"`\2::\1`"),
    (r"variant (\w+)::\w+ \d+ -> \d+", r"`\1` as a number"),
    (r"type (\w+) is no longer (\w+)", r"`\1` is not `\2`"),
    (r"(?:struct|enum|trait|function) (?:\w+::)*(\w+),", r"`\1`"),
    (r"(?:variant )?(\w+::\w+),", r"`\1`"),
]


def wording(line: str) -> str:
    """The words with which the changelog lists one break."""
    matches = ((re.match(pattern, line), template) for pattern, template in FORMS)
    return next((match.expand(template) for match, template in matches if match), line)


def breaks(report: str) -> set[str]:
    """Each break in one crate's report."""
    if "Summary" not in report:
        sys.exit(f"cargo-semver-checks did not finish:\n{report}")
    lists = re.findall(r"^Failed in:\n((?:  \S.*\n)+)", report, re.MULTILINE)
    return {wording(line.strip()) for lines in lists for line in lines.splitlines()}


def main() -> None:
    changelog, *reports = (Path(name).read_text(encoding="utf-8") for name in sys.argv[1:])
    found = set[str]().union(*map(breaks, reports))
    unlisted = sorted(words for words in found if words not in changelog)
    if unlisted:
        sys.exit("the changelog does not list:\n  " + "\n  ".join(unlisted))
    print(f"the changelog lists all {len(found)} breaks")


if __name__ == "__main__":
    main()
