"""Growing a batch of trees together, one depth at a time.

Each node holds a histogram of its rows by class and level, from which every question's gain follows without
sorting. Only the smaller child is counted: its sibling is what remains of the parent.
"""

from typing import NamedTuple

import numpy as np

from seatcast.engine.opinion.survey.trees.features import Questions

MOST_DEPTH = 200
# Gains are worked out this many at a time, so that they stay in the processor's cache.
GAINS_AT_ONCE = 100_000
TIE_BREAK = 1e-4


class Training(NamedTuple):
    questions: Questions
    values: np.ndarray
    """By row and feature."""
    slots: np.ndarray
    """By row and column: the place in a histogram by class and level."""
    classes: int


class Layer(NamedTuple):
    """The nodes at one depth. The next layer holds a "no" and then a "yes" child for each that splits."""

    tree: np.ndarray
    question: np.ndarray
    """-1 at a leaf."""
    counts: np.ndarray
    """By node and class."""


def prepare(questions: Questions, codes: np.ndarray, outcome: np.ndarray, classes: int) -> Training:
    slots = questions.slots(codes) + outcome.astype(np.intp)[:, None] * questions.starts[-1]
    return Training(questions, questions.values(codes), slots, classes)


def grow(rng: np.random.Generator, training: Training, bags: np.ndarray, node_size: float) -> list[Layer]:
    """Grow a tree on each row of `bags`, splitting every mixed node of more than `node_size` rows."""
    questions = training.questions
    trees, bag_size = bags.shape
    tree, row, node = np.arange(trees), bags.ravel(), np.arange(trees).repeat(bag_size)
    histograms = _count(training, row, node, trees)
    layers = []
    for depth in range(MOST_DEPTH + 1):
        counts = histograms[:, :, : questions.starts[1]].sum(axis=2)
        sizes = counts.sum(axis=1)
        question, said_yes = np.full(len(sizes), -1), np.zeros(len(sizes))
        if depth < MOST_DEPTH:
            mixed = np.flatnonzero((sizes > node_size) & (counts.max(axis=1) < sizes))
            question[mixed], said_yes[mixed] = _best_questions(rng, questions, histograms, counts, mixed)
        splits = question >= 0
        layers.append(Layer(tree, question, counts))
        if not splits.any():
            break

        if not splits.all():
            stays = np.flatnonzero(splits[node])
            row, node = row[stays], (splits.cumsum() - 1).take(node[stays])
        yes = _answer(training, question[splits], row, node)
        yes_is_smaller = (2 * said_yes < sizes)[splits]
        few = np.flatnonzero(yes == yes_is_smaller[node])
        smaller = _count(training, row[few], node[few], len(yes_is_smaller))
        histograms = _children(histograms[splits], smaller, yes_is_smaller)
        tree, node = tree[splits].repeat(2), 2 * node + yes
    return layers


def _count(training: Training, row: np.ndarray, node: np.ndarray, nodes: int) -> np.ndarray:
    """Histograms by node, class and level."""
    width = training.classes * training.questions.starts[-1]
    places = training.slots.take(row, axis=0)
    places += (node * width)[:, None]
    counts = np.bincount(places.ravel(), minlength=nodes * width)
    return counts.astype(np.float32).reshape(nodes, training.classes, -1)


def _children(parents: np.ndarray, smaller: np.ndarray, yes_is_smaller: np.ndarray) -> np.ndarray:
    children = np.empty((2 * len(parents), *parents.shape[1:]), np.float32)
    place = 2 * np.arange(len(parents)) + yes_is_smaller
    children[place] = smaller
    children[place ^ 1] = parents - smaller
    return children


def _answer(training: Training, question: np.ndarray, row: np.ndarray, node: np.ndarray) -> np.ndarray:
    questions, values = training.questions, training.values
    low, span = questions.low[question], (questions.high - questions.low)[question]
    value = values.take(row * values.shape[1] + questions.feature[question].take(node))
    return (value - low.take(node)).view(np.uint32) <= span.view(np.uint32).take(node)


def _best_questions(
    rng: np.random.Generator,
    questions: Questions,
    histograms: np.ndarray,
    counts: np.ndarray,
    nodes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's question that most lowers the squared error (-1 if none does), and its count of yes."""
    best, said_yes = np.empty(len(nodes), np.intp), np.empty(len(nodes))
    classes, asked = counts.shape[1], len(questions.feature)
    step = max(GAINS_AT_ONCE // (asked * classes), 8)
    # Area predictors often cut a node alike, and the first listed must not take all the credit.
    luck = 1 + TIE_BREAK * rng.random((2 * step, asked), np.float32)
    for start in range(0, len(nodes), step):
        chunk = nodes[start : start + step]
        by_class = np.ascontiguousarray(histograms[chunk].swapaxes(0, 1))
        by_class[0] = by_class.sum(axis=0)
        yes = questions.count_yes(by_class)
        size = counts[chunk].sum(axis=1, keepdims=True)
        excess = yes[1:]
        excess -= yes[0] * (counts[chunk, 1:] / size).T[:, :, None]
        gain = np.square(excess[0]) if classes == 2 else _squared_length(excess)
        balance = size - yes[0]
        balance *= yes[0]
        gain /= np.maximum(balance, 1, out=balance)
        gain *= luck[rng.integers(step) :][: len(chunk)]
        winner = gain.argmax(axis=1)
        chosen = np.arange(len(chunk)), winner
        divides = (gain[chosen] > 0) & (yes[0][chosen] < size[:, 0])
        best[start : start + step] = np.where(divides, winner, -1)
        said_yes[start : start + step] = yes[0][chosen]
    return best, said_yes


def _squared_length(excess: np.ndarray) -> np.ndarray:
    """The sum of squares over all classes. The first, which is left out, balances the others."""
    return np.square(excess.sum(axis=0)) + np.einsum("cnq,cnq->nq", excess, excess)
