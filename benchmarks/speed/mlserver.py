"""MLServer as one process on loopback, from an environment of its own."""

import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import joblib

from tests.harness import Program, environment, free_port

PACKAGES = ("mlserver==1.7.1", "mlserver-sklearn==1.7.1")


def install(home: Path) -> None:
    if not (home / "bin/mlserver").exists():
        same = [f"{name}=={version(name)}" for name in ("catboost", "numpy")]  # so that it can open our pickles
        subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, home], check=True)
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", home, *PACKAGES, *same], check=True)


class MLServer(Program):
    """Serves fitted models by name, with its metrics on.

    This uses its scikit-learn runtime, since its CatBoost runtime gives no probabilities.
    """

    def __init__(self, directory: Path, home: Path, models: dict) -> None:
        install(home)
        super().__init__(directory, [home / "bin/mlserver", "start", "."], environment())
        ports = {f"{kind}_port": free_port() for kind in ("http", "grpc", "metrics")}
        self.url, self._names = f"http://127.0.0.1:{ports['http_port']}", list(models)
        settings = {"parallel_workers": 0, "debug": False, "host": "127.0.0.1", **ports}
        (directory / "settings.json").write_text(json.dumps(settings))
        for name, model in models.items():
            (folder := directory / name).mkdir()
            joblib.dump(model, folder / "model.joblib")
            about = {"implementation": "mlserver_sklearn.SKLearnModel", "parameters": {"uri": "./model.joblib"}}
            (folder / "model-settings.json").write_text(json.dumps({"name": name, **about}))

    def start(self) -> None:
        super().start()
        for name in self._names:
            self.await_output(f"Loaded model '{name}'")


def columns_request(frame) -> dict:
    """Its nearest thing to records: one tensor a column, which it turns into a pandas frame."""
    text = {"datatype": "BYTES", "parameters": {"content_type": "str"}}
    tensors = [
        {"name": column.name, "shape": [len(column), 1], "data": column.to_list()}
        | ({"datatype": "FP64"} if column.dtype.is_numeric() else text)
        for column in frame
    ]
    return {"inputs": tensors, "outputs": [{"name": "predict_proba"}], "parameters": {"content_type": "pd"}}
