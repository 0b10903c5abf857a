"""Suppliers, annotators, batches and stretches of time whose labels are worse than the others'.

A row's suspicion is its posterior of being wrong. Its weight is

    s × p(y | x) / p(y | x, source),

where s is the share of the signal that survives the source's errors. The ratio is an importance weight, under which its
labels follow p(y | x) again. Dropping only the rows that disagree would make the model too sure of itself. The source's
column is hidden from the model.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix, blocks
from chowline.core.phrases import count, quote
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.plots import two_shares
from chowline.detection.rows.chance import BEYOND_CHANCE
from chowline.detection.rows.columns import Column, columns_named
from chowline.detection.rows.label_errors import LabelErrors, fit_errors, has_another_cause, honest_likelihood
from chowline.detection.rows.ridge import fit_ridge
from chowline.detection.rows.sample import RowSample
from chowline.detection.rows.second_opinion import FEWEST_OTHERS, SecondOpinion, ask_others
from chowline.detection.rows.source_search import MANY_PEERS, SIGMAS, SMALLEST_SOURCE, SuspectSources, find_suspects
from chowline.detection.rows.target_bins import TargetBins

MOST_COLUMNS_TRIED = 2
MOST_SOURCES = 20
LEAST_WRONG = 0.08  # of a source's labels, over and above the others'
SURPRISING = 0.9  # this quantile of the other rows' surprise is what the finding counts from
NATS_A_ROW, STARK = 0.1, 0.5  # by which errors explain labels better: enough to mention, and hardly ever honest
ANY_NOISE = 30.0
NOISE_MARGIN = 1.2


@dataclass(frozen=True)
class Source:
    low: float  # its level; or the first and last of its dates or row positions
    high: float
    errors: LabelErrors
    wrong_share: float
    convicted: bool
    support: str
    surprised: tuple[float, float]  # the share of surprising labels among its rows, and among the others


@dataclass(frozen=True)
class BadSources:
    sources: tuple[Source, ...] = ()
    column: str | None = None  # None for the order of the rows
    opinion: SecondOpinion | None = None
    rows: int = 0  # that were learned from

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "BadSources":
        if (sample := RowSample.of(batch, rng)) is None:
            return cls()
        found = []
        for suspects in find_suspects(batch, sample, rng)[:MOST_COLUMNS_TRIED]:
            suspected = np.any(suspects.groups, axis=0)
            if (~suspected).sum() < FEWEST_OTHERS:
                continue
            name = None if suspects.column is None else suspects.column.name
            hidden = [] if name is None else [name]
            opinion, held = ask_others(batch, sample.rows[~suspected], sample.rows[suspected], rng, hidden)
            if sources := tuple(_judged(batch, sample, suspects, opinion, held, rng)):
                found.append(cls(sources, name, opinion, len(batch)))
                if any(source.convicted for source in sources):
                    return found[-1]
        return found[0] if found else cls()

    def score(self, batch: Batch) -> list[Evidence]:
        if not self.sources:
            return []
        column = None if self.column is None else columns_named(batch, (self.column,))[0]
        if (values := batch.places if column is None else column.values(batch.x)) is None:
            return []
        members = (np.flatnonzero((values >= each.low) & (values <= each.high)) for each in self.sources)
        pairs = zip(self.sources, members, strict=True)
        return [self._evidence(batch, column, source, rows) for source, rows in pairs if len(rows)]

    def _posterior(self, batch: Batch, source: Source, rows: Ints) -> tuple[Floats, Floats]:
        """Each row's weight, and the chance that its label is wrong. A row with no label has none to be wrong."""
        assert self.opinion is not None
        trust, wrong = np.ones(len(rows)), np.zeros(len(rows))
        labelled = np.flatnonzero(~np.isnan(batch.y[rows]))
        for part in blocks(len(labelled), batch.x.dense.shape[1]):
            at, bins = labelled[part], self.opinion.bins
            probabilities, labels = self.opinion.probabilities(batch.x[rows[at]]), bins.of(batch.y[rows[at]])
            wrong[at] = source.errors.wrong(probabilities, labels, bins)
            trust[at] = source.errors.weights(probabilities, labels, bins)
        return trust, wrong

    def _evidence(self, batch: Batch, column: Column | None, source: Source, rows: Ints) -> Evidence:
        trust, wrong = self._posterior(batch, source, rows)
        where, share = _where(self.rows, column, source), f"{source.wrong_share:.0%}"
        these, target = f"the {count(len(rows), 'row')} {where}", quote(batch.target)
        if source.convicted:
            text = f"{target} is wrong in about {share} of {these}."
            action = "The labels that are probably wrong were set aside, and the others there count for less."
            action += "" if column is None else f" The model does not use {quote(column.name)}."
            reason = f"One of the rows {where}, in which about {share} of the labels are wrong"
        else:
            text = f"{target} is unusually hard to predict in {these}, and may be wrong there."
            action = "Kept, since these rows may honestly differ. Drop the finding if they should be like the rest."
            reason = f"One of the rows {where}, in which {target} is unusually hard to predict"
        return Evidence(
            kind="bad_source",
            key="order" if column is None else "stretch" if column.kind == "date" else column.spelling(source.low),
            columns=() if column is None else (column.name,),
            treatment="set_aside" if source.convicted else "disputed",
            rows=rows,
            suspicion=wrong,
            text=text,
            action=action,
            support=source.support,
            reasons=reason,
            trust=trust if source.convicted else None,
            hidden=(column.name,) if source.convicted and column is not None else (),
            plot=two_shares("Unlikely labels", ("These rows", "The others"), source.surprised),
        )


def _judged(
    batch: Batch,
    sample: RowSample,
    suspects: SuspectSources,
    opinion: SecondOpinion,
    held: Ints,
    rng: np.random.Generator,
) -> Iterator[Source]:
    bins = opinion.bins
    usual_probabilities, usual_labels = opinion.probabilities(batch.x[held]), bins.of(batch.y[held])
    usual_surprise = _surprise(usual_probabilities, usual_labels, opinion)
    threshold = np.quantile(usual_surprise, SURPRISING)
    for group in suspects.groups[:MOST_SOURCES]:
        if suspects.is_stretch and (group := _refined(sample, suspects.values, group, opinion)).sum() < SMALLEST_SOURCE:
            continue
        x, labels = sample.x[group], bins.of(sample.y[group])
        probabilities = opinion.probabilities(x)
        errors, likelihood = fit_errors(probabilities, labels, bins)
        wrong_share = float(errors.wrong(probabilities, labels, bins).mean())
        surprise = _surprise(probabilities, labels, opinion)
        gain = likelihood - _log_likelihood(probabilities, labels)
        over_rates = likelihood - honest_likelihood(probabilities, labels)
        # An honest level can have another variance. Only many peers show that classes are not just harder to tell.
        noisiest = 1 if suspects.peers >= MANY_PEERS else ANY_NOISE
        if bins.ordered:
            noisiest = NOISE_MARGIN * np.sqrt(max(1, surprise.mean() / usual_surprise.mean()))
        over_all = likelihood - _best_honest_likelihood(opinion, x, labels, noisiest)
        own_rule = _own_rule_sigmas(opinion.features.of(x), probabilities, labels, errors, bins, rng)
        # Among many levels that are given rows at random, one that differs is telling, and the more so the more it
        # differs. Anything else needs more, since neighbouring rows, or rows of one kind, can go astray together.
        is_plain = suspects.at_random and suspects.peers >= MANY_PEERS and not suspects.is_stretch
        # A quantity's noise never has quite the shape that the second opinion gives it, which is worth some nats too.
        margin = 3 if not is_plain else 2 if bins.ordered else 1 / 2 if gain > STARK * len(labels) else 1
        convicted = over_all > margin * BEYOND_CHANCE
        # Where two levels give opposite classes, nothing says which is right, or that either is wrong.
        if not bins.ordered and (suspects.peers < 2 or has_another_cause(probabilities, labels, likelihood)):
            convicted = False
        # A quantity can be spread in any way in rows of another kind, or in one of only two levels.
        if bins.ordered and (suspects.peers < 2 or not suspects.at_random) and over_all < STARK * len(labels):
            convicted = False
        disputed = over_rates > (0 if is_plain else max(BEYOND_CHANCE, NATS_A_ROW * len(labels))) and suspects.at_random
        is_clear = gain + max(over_all, 0) > 3 * BEYOND_CHANCE and wrong_share > LEAST_WRONG and own_rule < SIGMAS
        if not (is_clear and (convicted or disputed)):
            continue
        surprised = float((surprise > threshold).mean()), float((usual_surprise > threshold).mean())
        support = (
            f"A model of the other rows finds {surprised[0]:.0%} of these labels unlikely, against {surprised[1]:.0%} "
            f"elsewhere. An honest difference, such as another average or spread, {'does' if convicted else 'could'} "
            f"{'not ' * convicted}explain that."
        )
        values = suspects.values[group]
        yield Source(float(values.min()), float(values.max()), errors, wrong_share, convicted, support, surprised)


def _log_likelihood(probabilities: Floats, labels: Ints) -> float:
    return float(np.log(probabilities[np.arange(len(labels)), labels]).sum())


def _best_honest_likelihood(opinion: SecondOpinion, x: Matrix, labels: Ints, noisiest: float) -> float:
    """With other base rates and more noise. A quantity may just have another mean and slope, at a nat each."""
    noises = np.geomspace(1, noisiest, 6)
    accounts = [honest_likelihood(opinion.probabilities(x, noise), labels) for noise in noises]
    if opinion.bins.ordered:
        margins = opinion.margins(x)
        design = np.column_stack([margins, np.ones(len(labels))])
        shift = design @ np.linalg.lstsq(design, opinion.bins.normal_scores[labels, None] - margins)[0]
        accounts += [_log_likelihood(opinion.probabilities(x, noise, shift), labels) - 2 for noise in noises]
    return max(accounts)


def _surprise(probabilities: Floats, labels: Ints, opinion: SecondOpinion) -> Floats:
    """The squared error of a normal score, or the chance that is left for other classes."""
    if opinion.bins.ordered:
        scores = opinion.bins.normal_scores
        return np.asarray(np.square(scores[labels] - probabilities @ scores) + 1e-9)
    return np.asarray(1 - probabilities[np.arange(len(labels)), labels])


def _refined(sample: RowSample, values: Floats, stretch: Mask, opinion: SecondOpinion) -> Mask:
    """The run of rows, near the screen's, that the errors explain best."""
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    inside = np.flatnonzero(stretch[order])
    reach = max(SMALLEST_SOURCE, len(inside) // 4)
    near = order[max(0, inside[0] - reach) : inside[-1] + reach]
    probabilities, labels = opinion.probabilities(sample.x[near]), opinion.bins.of(sample.y[near])
    errors = fit_errors(probabilities[stretch[near]], labels[stretch[near]], opinion.bins)[0]
    gains = np.log(errors.likelihood_ratio(probabilities, labels))
    days, places = np.unique(values[near], return_inverse=True)
    running = np.append(0, np.cumsum(np.bincount(places, gains)))
    end = max(1, int((running - np.minimum.accumulate(running)).argmax()))
    return np.asarray((values >= days[running[:end].argmin()]) & (values <= days[end - 1]))


def _own_rule_sigmas(
    x: Matrix, probabilities: Floats, labels: Ints, errors: LabelErrors, bins: TargetBins, rng: np.random.Generator
) -> float:
    """How clearly the cells predict what the errors leave unexplained. Then the rows follow another rule."""
    residuals = bins.codes[labels] - probabilities @ errors.confusion @ bins.codes
    residuals -= residuals.mean(axis=0)
    agreement = (fit_ridge(x, residuals, rng).held_out * residuals).sum(axis=1)
    return float(agreement.sum() / (np.linalg.norm(agreement) or 1))


def _where(rows: int, column: Column | None, source: Source) -> str:
    if column is None:
        start, end = source.low / rows, (source.high + 1) / rows
        return f"that lie from {start:.0%} to {end:.0%} of the way down the table"
    if source.low == source.high:
        return f"where {column.phrase(source.low)}"
    return f"where {quote(column.name)} is from {column.spelling(source.low)} to {column.spelling(source.high)}"
