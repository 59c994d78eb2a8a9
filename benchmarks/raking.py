"""Raking a million rows to four margins, beside R's `survey::rake`.

python -m benchmarks.raking [PATH_OF_RSCRIPT]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import best_seconds, report
from seatcast.engine.arrays.scaling import Margin, rake

ROWS = 1_000_000
LEVELS = (2, 6, 5, 35)
# Only the call to `rake` is timed. Its default tolerance, one person, is looser than Seatcast's.
R_SCRIPT = """
suppressMessages(library(survey))
folder <- commandArgs(TRUE)[1]
read <- function(name, kind) readBin(file.path(folder, name), kind, 1e8)
names <- paste0("m", 0:3)
people <- data.frame(lapply(setNames(names, names), function(name) factor(read(name, "integer"))), w = 1)
targets <- lapply(names, function(name) {
  setNames(data.frame(levels(people[[name]]), nrow(people) * read(paste0(name, ".target"), "double")),
           c(name, "Freq"))
})
design <- svydesign(~1, weights = ~w, data = people)
seconds <- system.time(raked <- rake(design, lapply(names, reformulate), targets, list(maxit = 100)))
writeBin(as.double(weights(raked)), file.path(folder, "weights"))
cat(seconds[["elapsed"]])
"""


def make_margins(rng):
    """Traits that go together, so that raking takes several passes."""
    status = rng.normal(size=ROWS)
    return [
        Margin(
            np.digitize(status / 2 + rng.normal(size=ROWS), np.linspace(-2, 2, size + 1)[1:-1]).astype(
                np.int32
            ),
            rng.dirichlet(np.full(size, 20)),
        )
        for size in LEVELS
    ]


def rake_in_r(rscript, margins):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number, margin in enumerate(margins):
            margin.level.tofile(folder / f"m{number}")
            margin.target.tofile(folder / f"m{number}.target")
        (folder / "rake.R").write_text(R_SCRIPT)
        seconds = subprocess.check_output([rscript, folder / "rake.R", folder], text=True)
        return float(seconds), np.fromfile(folder / "weights")


def main(rscript="Rscript"):
    margins = make_margins(np.random.default_rng(0))
    theirs, weights = rake_in_r(rscript, margins)
    report("Raking a million rows", best_seconds(lambda: rake(margins)), "survey::rake", theirs)
    raked = rake(margins)
    print(f"Largest relative difference between the weights: {np.abs(weights / raked.weights - 1).max():.1e}")


if __name__ == "__main__":
    main(*sys.argv[1:])
