"""Australia, Ireland and France from the fit to the document, beside a Numba loop of the same model.

python -m benchmarks.ranked_speed [COUNTRY ...]
"""

import sys
import time
from dataclasses import replace
from functools import partial

from benchmarks import numba_countries, numba_transfers
from benchmarks.ranked_elections import SERIES, Held
from seatcast.engine.counting.transfers.model import fit_count
from seatcast.engine.geography.apart import set_apart
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.run.forecast import forecast

DRAWS, RESPONDENTS = 100_000, 2000


def timed(work):
    """Seconds on the clock, and on all cores together."""
    start = time.perf_counter(), time.process_time()
    result = work()
    return time.perf_counter() - start[0], time.process_time() - start[1], result


def compare(country):
    held = Held(country, SERIES[country][-1])
    inputs = held.inputs(runoffs=False)
    poll = replace(inputs.polls[-1], sample_size=RESPONDENTS, undecided=0)
    inputs = replace(inputs, polls=(poll,))
    # The peer knows only national polls, so the seats that vote apart, 31 in France, are left out of both.
    apart = set_apart(inputs.election, Dirichlet().fit(inputs)).uncovered
    districts = tuple(one for at, one in enumerate(inputs.election.districts) if at not in apart)
    inputs = replace(inputs, election=replace(inputs.election, districts=districts))
    opinion = Dirichlet().fit(inputs)
    spread = Swing().fit(inputs, opinion)
    model = numba_countries.unpack(inputs.election, opinion, spread, RESPONDENTS)
    peer = partial(
        numba_transfers.mean_seats, model, numba_transfers.unpack(fit_count(inputs, spread.ballot))
    )
    own = partial(forecast, inputs, Dirichlet(), Swing())
    own(100), peer(100)
    ours, theirs = (timed(partial(work, DRAWS)) for work in (own, peer))
    gap = max(
        abs(one.seats.mean - theirs[2][spread.ballot.names.index(one.id)]) for one in ours[2].odds.parties
    )
    cells = [f"{ours[at]:.2f} | {theirs[at]:.2f} | {theirs[at] / ours[at]:.1f}" for at in (0, 1)]
    return f"| {held.name} | {' | '.join(cells)} | {gap:.2f} |"


def main():
    print(
        "| Election | Seatcast, s | Numba, s | Ratio | The same in CPU time | | | Largest gap in mean seats |"
    )
    print("|---" * 8 + "|")
    for country in sys.argv[1:] or SERIES:
        print(compare(country), flush=True)


if __name__ == "__main__":
    main()
