"""Probabilities in words. A simulation proves nothing certain, so both ends are left open."""

_PHRASES = (
    (0.99, "almost certain"),
    (0.9, "very likely"),
    (0.7, "likely"),
    (0.55, "more likely than not"),
    (0.45, "about as likely as not"),
    (0.3, "less likely than not"),
    (0.1, "unlikely"),
    (0.01, "very unlikely"),
)


def as_percent(probability: float) -> str:
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def grade(probability: float, draws: int) -> int:
    """From 0 for what is almost certain, one more for each weaker phrase."""
    # Thirty draws that all agree do not show odds of 99 to 1.
    doubt = 3 / (draws + 6)
    tempered = min(max(probability, doubt), 1 - doubt)
    return sum(tempered <= least for least, _ in _PHRASES)


def in_words(probability: float, draws: int) -> str:
    return [*(phrase for _, phrase in _PHRASES), "extremely unlikely"][grade(probability, draws)]


def with_figure(probability: float, draws: int) -> str:
    figure = as_percent(probability) if draws >= 300 else f"{round(probability * draws)} of {draws} draws"
    return f"{in_words(probability, draws)} ({figure})"
