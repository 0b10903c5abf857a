"""The default model and CatBoost, fitted in this process to a table of `tables.mixed`."""

import compileall

import polars as pl
from catboost import CatBoostClassifier

import chowline
import chowline_schemas
import chowline_service
import chowline_workers
from benchmarks.speed import tables
from chowline.tables.reading import read_table
from chowline.training import train
from chowline_schemas.training import TrainingSpec

TEST_ROWS = 20_000


def compile_sources():
    """As pip does on installing. A checkout may have no bytecode, and each command would then compile its sources."""
    for package in (chowline, chowline_schemas, chowline_service, chowline_workers):
        compileall.compile_dir(package.__path__[0], quiet=1)


def fit_default(frame, **spec):
    return train(read_table(tables.as_parquet(frame)), TrainingSpec(target="label", **spec))


def fit_catboost(frame, threads=1):
    """Its defaults, stopped early on a fifth of the rows."""
    x, y, held = frame.drop("label").to_pandas(), frame["label"].to_numpy(), len(frame) // 5
    levels = frame.drop("label").select(pl.col(pl.String)).columns
    model = CatBoostClassifier(
        cat_features=levels, early_stopping_rounds=40, thread_count=threads, silent=True, allow_writing_files=False
    )
    return model.fit(x[held:], y[held:], eval_set=(x[:held], y[:held]))


def error_rates(model, catboost):
    """In per cent, on new rows with no flipped label."""
    test = tables.mixed(TEST_ROWS, len(catboost.feature_names_), flipped=0, seed=9)
    answers = model.predict(test).predictions, catboost.predict(test.drop("label").to_pandas())
    return [100 * (each != test["label"].to_numpy()).mean() for each in answers]
