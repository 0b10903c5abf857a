"""What `auto` tries."""

from chowline.core.problem import Problem

FEWEST_FLEXIBLE_ROWS = 50
MOST_TREE_CELLS = 3000  # columns × outputs: each output grows its own trees, and each tree scans every column
MOST_NETWORK_SPARSE = 1000  # every step of the network updates a weight for every column


def hypotheses_to_try(problem: Problem) -> list[str]:
    if problem.spec.hypothesis != "auto":
        return [problem.spec.hypothesis]
    dense = problem.x.dense.shape[1]
    names = ["linear"]
    if len(problem.y) < FEWEST_FLEXIBLE_ROWS or not problem.x.width:
        return names
    # On words alone a linear model is hard to beat.
    flexible_gains = dense > 0 or problem.x.width <= MOST_NETWORK_SPARSE
    if flexible_gains and dense * (problem.classes if problem.classes > 2 else 1) <= MOST_TREE_CELLS:
        names.append("trees")
    if problem.x.width - dense <= MOST_NETWORK_SPARSE:
        names.append("network")
    return names


def losses_to_try(problem: Problem) -> list[str]:
    if problem.spec.loss != "auto":
        return [problem.spec.loss]
    if problem.classes:
        return ["logistic"]
    return ["huber", "squared"] if problem.spec.filter else ["squared"]
