import numpy as np
import pytest

from chowline import TrainingSpec, read_table, train
from chowline.core.blas import steady_blas
from chowline.hypotheses.scaled import Scaled


def raise_the_invalid_flag_in_a_product():
    """Whether OpenBLAS raises it falsely depends on the processor and the stack, so this raises it for a real cause."""
    return np.full((2, 5), np.inf, np.float32) @ np.zeros((5, 1), np.float32)


def test_a_product_raises_no_alarm_during_a_fit():
    with pytest.warns(RuntimeWarning, match="matmul"):
        raise_the_invalid_flag_in_a_product()

    table = read_table(b"x,y\n" + b"".join(b"%d,%d\n" % (x, x > 20) for x in range(40)))
    products = []

    def progress(share, step):
        if 0.1 < share < 0.9:
            products.append(raise_the_invalid_flag_in_a_product())

    train(table, TrainingSpec(target="y"), progress)
    assert products


def test_other_invalid_values_still_raise_one():
    with steady_blas(), pytest.warns(RuntimeWarning, match="^invalid value encountered in sqrt$"):
        np.sqrt(-np.ones(1))


def test_a_product_that_really_is_invalid_fails_the_fit(monkeypatch):
    def invalid(self, x):
        return np.full((len(x), 2), np.inf, np.float32) @ np.zeros((2, 1), np.float32)

    monkeypatch.setattr(Scaled, "scores", invalid)
    with pytest.raises(FloatingPointError):
        train(read_table(b"x,y\n1,2\n2,5\n3,6\n"), TrainingSpec(target="y", task="regression"))
