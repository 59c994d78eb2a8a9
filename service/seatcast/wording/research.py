"""Notices about fits and backtests."""

from seatcast.wording.templates import Wording

WORDINGS = {
    "parameters_unidentified": Wording(
        "This result does not identify {parameters}: it leaves over half of the prior's range open. Use "
        "the intervals, not the point estimates."
    ),
    "priors_not_read": Wording("`{geography}` has no {parameters}, so those `priors` change nothing."),
    "swept_parameter_given": Wording(
        "The sweep varies the eta of {party}, so the one in `geography` changes nothing. Give its values as "
        "`concentration`."
    ),
    "prior_too_narrow": Wording("The interval of {parameters} reaches the end of its prior. Widen `priors`."),
    "result_unusual_for_model": Wording(
        "Even at its best the model rarely gives a result like this one, and its intervals hold only if "
        "it is right. Set `simulated` beside `observed`, and compare the other models."
    ),
    "few_effective_draws": Wording(
        "The intervals rest on few draws. Raise `simulations`, or use the `sequential` method."
    ),
    "horizon_not_scored": Wording(
        "{election} is not scored at {days} days: no party of its result is known to have been polled by then."
    ),
}
