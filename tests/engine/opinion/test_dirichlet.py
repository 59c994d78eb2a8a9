import datetime

import jax
import numpy as np
import pytest
from scipy import stats

from seatcast.engine.declared.election import District, Election, Party
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.dirichlet import Dirichlet, DirichletShares
from seatcast.engine.resolved.stages import Inputs

ELECTION = Election(
    rules="dhondt",
    parties=tuple(Party(id=id) for id in "ABC"),
    districts=(District(id="North", seats=2), District(id="South", seats=6), District(id="West", seats=2)),
    groups={"BC": ("B", "C")},
)
draw = jax.jit(DirichletShares.draw, static_argnums=2)


def fit(*polls, **options):
    return Dirichlet(**options).fit(Inputs(election=ELECTION, as_of=datetime.date(2020, 1, 1), polls=polls))


def shares(opinion):
    return np.asarray(draw(opinion.sampler, jax.random.key(1), 50_000))[0]


@pytest.mark.parametrize(
    ("prior", "posterior"), [(1, [31, 11, 1]), (0.2, [30.2, 10.2, 0.2]), ({"b": 50}, [31, 60, 1])]
)
def test_each_share_follows_its_beta_posterior(prior, posterior):
    polls = (Poll(counts={"A": 20, "B": 4, "C": 0}, blank=9), Poll(counts={"A": 10, "B": 6, "C": 0}))
    drawn = shares(fit(*polls, prior=prior))
    for row, count in enumerate(posterior):
        assert stats.kstest(drawn[row], "beta", (count, sum(posterior) - count)).pvalue > 0.001
    assert not drawn[-1].any()


def test_percent_with_blank_and_undecided_equals_the_same_counts():
    counts = fit(Poll(sample_size=1000, counts={"A": 400, "B": 300, "C": 100}, blank=50, undecided=100))
    percent = fit(Poll(sample_size=1000, percent={"A": 40, "B": 30, "C": 10}, blank=5, undecided=10))
    np.testing.assert_allclose(counts.mean, [np.array([401, 301, 101, 51]) / 854])
    np.testing.assert_allclose(percent.mean, counts.mean)
    assert percent.blank_ratio == pytest.approx(counts.blank_ratio) == pytest.approx(50 / 850)


def test_a_party_left_out_of_a_poll_is_not_zero_and_gains_no_certainty_from_it():
    asked = Poll(sample_size=1000, percent={"A": 50, "B": 35, "C": 10})
    alone, both = shares(fit(asked)), shares(fit(asked, Poll(sample_size=9000, percent={"A": 50, "B": 35})))
    assert both[2].mean() == pytest.approx(0.1, abs=0.002)
    assert both[2].std() == pytest.approx(alone[2].std(), rel=0.1)


def test_members_polled_apart_are_added_up_once_a_poll_reports_their_group():
    opinion = fit(Poll(counts={"A": 500, "BC": 500}), Poll(counts={"A": 300, "B": 400, "C": 300}))
    assert opinion.names == ("A", "BC", "others")
    np.testing.assert_allclose(opinion.mean, [[0.4, 0.6, 0]], atol=0.001)


def test_district_polls_make_up_the_nation_only_if_they_cover_it():
    polls = [
        Poll(area=area, counts={"A": a, "B": 1000 - a})
        for area, a in (("North", 900), ("South", 400), ("West", 400))
    ]
    opinion = fit(*polls)
    assert opinion.areas == (None, "North", "South", "West")
    assert shares(opinion)[0].mean() == pytest.approx(0.5, abs=0.001)
    with pytest.raises(InvalidInput, match="Add a national poll"):
        fit(*polls[:2])


def test_a_prior_for_a_party_that_no_poll_asks_about_is_named():
    prior = {"A": 2, "c": 5}
    [warning] = fit(Poll(counts={"A": 60, "B": 40}), prior=prior).warnings
    assert (warning.code, warning.values["options"]) == ("options_without_effect", ["prior.C"])
    assert not fit(Poll(counts={"A": 60, "BC": 40}), prior=prior).warnings
