import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.opinion.trend.settings import PULL_RANGE, SIZE_RANGE, TrendSettings
from seatcast.platform.validation import to_json
from tests.engine.opinion.trend.campaigns import DAY, before, fit

NAMES = ["A", "B", "C", "D"]
AREAS = st.sampled_from([None, None, "N", "S", "W", "Main"])
COUNTS = st.dictionaries(
    st.sampled_from([*NAMES, "CD", "others"]), st.sampled_from([0, 1e-6, 1, 40, 500, 1e8]), min_size=1
)
POLLS = st.builds(
    lambda days, length, counts, **rest: Poll(
        start_date=before(days + length), end_date=before(days), counts=counts, **rest
    ),
    days=st.sampled_from([0, 0, 1, 30, 400, 1500, 9000]),
    length=st.sampled_from([0, 3, 366]),
    counts=COUNTS.filter(lambda c: any(c.values()) and not ("CD" in c and c.keys() & {"C", "D"})),
    pollster=st.sampled_from([None, "P", "Q"]),
    area=AREAS,
    kind=st.sampled_from(["poll", "poll", "exit"]),
)
VOTES = st.dictionaries(st.sampled_from([*NAMES, "Local"]), st.sampled_from([0, 1, 900]))
PARTY = {
    "previous_percent": st.sampled_from([None, 0, 30, 100]),
    "stands_in": st.sampled_from([None, None, ["N"], []]),
}
ELECTIONS = st.fixed_dictionaries(
    {
        "date": st.sampled_from([DAY, before(-5000), None]),
        "parties": st.tuples(*(st.fixed_dictionaries({"id": st.just(name), **PARTY}) for name in NAMES)),
        "districts": st.tuples(
            *(st.fixed_dictionaries({"id": st.just(id), "seats": st.just(1), "votes": VOTES}) for id in "NSW")
        ),
        "groups": st.just({"CD": ["C", "D"]}),
        "regions": st.just({"Main": ["N", "S"]}),
        "poll_area": AREAS,
    }
)
SIZES, PULLS = st.sampled_from(SIZE_RANGE), st.sampled_from(PULL_RANGE)
SETTINGS = st.just(TrendSettings()) | st.builds(
    TrendSettings,
    daily_move=SIZES,
    house_effect=SIZES,
    poll_noise=SIZES,
    drift=SIZES,
    previous_pull=PULLS,
    duel_pull=PULLS,
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=100)
@given(st.lists(POLLS, min_size=1, max_size=6), ELECTIONS, SETTINGS)
def test_any_polls_give_proper_shares_or_a_refusal(polls, election, sizes):
    try:
        opinion = fit(polls, model=Trend(settings=sizes), **election)
    except InvalidInput:
        return
    shares = opinion.sampler.shares(np.random.default_rng(0).standard_normal(opinion.sampler.noise_shape(8)))
    assert shares.sum(1) == pytest.approx(1)
    assert opinion.mean.sum(1) == pytest.approx(1)
    assert opinion.mean.min() >= 0
    assert b"null" not in to_json(opinion.report["trend"].parties)
    assert all(0 <= row.weight < 1.001 for row in opinion.report["poll_weights"])
