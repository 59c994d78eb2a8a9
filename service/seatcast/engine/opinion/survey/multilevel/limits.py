"""The largest regressions that the model takes on."""

from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.survey.data import SurveyData
from seatcast.engine.opinion.survey.multilevel.terms import MOST_COMPONENTS, MOST_TIME_STEPS

MAX_EFFECTS = 5000
MAX_AREA_VALUES = 10**8
MAX_WORK = 10**12
MAX_SAMPLED_WORK = 10**9
MAX_SAMPLED_ANSWERS = 300_000


def refuse_oversize(data: SurveyData, method: str) -> None:
    survey, choices = data.survey, len(data.choices)
    variables = [*data.frame.traits.values(), *data.predictors.groupings.values()]
    # Most effects can have an error of the survey beside them.
    levels = 2 * (sum(len(variable.levels) for variable in variables) + choices + MOST_COMPONENTS)
    levels += len(survey.source.levels) + min(len(survey.periods.labels), MOST_TIME_STEPS)
    effects, areas = levels * choices, len(data.frame.areas)
    respondents = max(len(sample.area) for sample in (survey, data.turnout_sample or survey))
    fix = "Merge levels of the traits or groupings, or report small parties as `other`"
    if effects > MAX_EFFECTS:
        fault = f"It would fit {effects:,} effects, and the limit is {MAX_EFFECTS:,}. {fix}."
    elif areas * choices * effects > MAX_AREA_VALUES:
        fault = f"Areas × choices × effects is over the limit of {MAX_AREA_VALUES:,}. {fix}."
    elif respondents * effects**2 > MAX_WORK:
        fault = f"Respondents × effects² is over the limit of {MAX_WORK:,}. {fix}."
    elif method == "nuts" and (effects + areas * choices) * effects**2 > MAX_SAMPLED_WORK:
        fault = (
            f"For `nuts`, (effects + areas × choices) × effects² is over {MAX_SAMPLED_WORK:,}. Use `laplace`."
        )
    elif method == "nuts" and respondents * choices > MAX_SAMPLED_ANSWERS:
        fault = f"`nuts` takes up to {MAX_SAMPLED_ANSWERS:,} respondents × choices. Use `laplace`."
    else:
        return
    raise InvalidInput("model", fault)
