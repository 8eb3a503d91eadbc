"""Print the table of skltext against its peers, as Markdown.

Every function named ``compare_*`` in this package yields rows of the table.
"""

import argparse
import importlib
import pkgutil
from pathlib import Path

from threadpoolctl import threadpool_limits

HEADER = "| Job | Peer | skltext | Peer's figure | Ratio or difference |\n" + "| --- " * 5 + "|"


def comparisons():
    for found in pkgutil.iter_modules([Path(__file__).parent]):
        if not found.name.startswith("_"):
            module = importlib.import_module(f"{__package__}.{found.name}")
            for name, function in vars(module).items():
                if name.startswith("compare_"):
                    yield f"{found.name}.{name.removeprefix('compare_')}", function


def main():
    known = dict(comparisons())
    parser = argparse.ArgumentParser(description=__doc__, epilog="Names: " + ", ".join(known))
    parser.add_argument("names", nargs="*", help="run the comparisons whose names begin so")
    prefixes = tuple(parser.parse_args().names) or ("",)
    chosen = [function for name, function in known.items() if name.startswith(prefixes)]
    if not chosen:
        parser.error("no comparison has such a name; see --help")
    print(HEADER)
    for function in chosen:
        with threadpool_limits(1):
            for row in function():
                print(row, flush=True)


if __name__ == "__main__":
    main()
