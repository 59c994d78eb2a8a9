import os

from seatcast.platform.jobs.child import Pool
from seatcast.platform.jobs.growth import MOST_GAINED_BYTES
from seatcast.platform.jobs.kinds import Task
from tests.running import until

KEPT = []


class Patient:
    def carry_on(self, progress):
        return True


def keep(task, _):
    KEPT.append(b"x" * task.request)
    return os.getpid()


def test_a_child_that_has_grown_serves_until_a_warm_one_takes_its_place(tmp_path):
    pool = Pool(tmp_path, niceness=0)

    def run(gain=0):
        with pool.child() as child:
            was_warm = child.gauges.warm
            child.run(keep, Task("job", gain), 1, Patient())
            return child, was_warm

    try:
        first, _ = run()
        run()
        assert not first.gauges.overgrown
        run(MOST_GAINED_BYTES + 2**25)
        until(lambda: first.gauges.overgrown)
        assert run() == (first, True)

        until(lambda: pool.renew() or not first.process.is_alive())

        assert run() == (first.successor, True)
        assert pool.all == {first.successor}
    finally:
        pool.close()
