"""The Brasília forecast in the engine alone, which needs no web stack: `python -m benchmarks.engine [DRAWS]`."""

import datetime
import resource
import sys
import time

from benchmarks.harness import best_seconds
from seatcast.engine.arrays.devices import find_hardware
from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.declared.polls import Poll
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.resolved.stages import Inputs
from seatcast.engine.run.forecast import forecast
from tests import brasilia


def main(draws):
    election = Election(
        rules="brazil-2010",
        parties=tuple(Party(id=id) for id in brasilia.SEATS),
        districts=(District(id="DF", seats=24),),
    )
    inputs = Inputs(election=election, as_of=datetime.date(2010, 10, 3), polls=(Poll(**brasilia.POLL),))
    start = time.perf_counter()
    forecast(inputs, Dirichlet(), Swing(), 1000)
    print(
        f"On {len(find_hardware().streams)} × {find_hardware().name}; first call {time.perf_counter() - start:.1f} s"
    )
    seconds = best_seconds(lambda: forecast(inputs, Dirichlet(), Swing(), draws))
    print(f"{draws:,} draws: {seconds:.3f} s, {draws / seconds / 1e6:.1f} million a second")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000_000)
