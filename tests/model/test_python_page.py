import re


def test_the_examples_run(pytestconfig, tmp_path, monkeypatch):
    page = (pytestconfig.rootpath / "docs" / "python.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["estimator"].flagged_[50]
    assert names["answer"].predictions.tolist() == ["yes"]
    assert names["predictions"].tolist() == names["model"].predict(names["x"][:3]).predictions.tolist()
