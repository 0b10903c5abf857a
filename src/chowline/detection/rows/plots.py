"""The picture that findings about a set of rows share."""

from chowline_schemas.findings import Plot, Series


def two_shares(measure: str, names: tuple[str, str], shares: tuple[float, float]) -> Plot:
    """A bar for the suspect rows, and one for the rest."""
    bars = zip(names, shares, (True, False), strict=True)
    series = [Series(name=name, suspect=suspect, x=[name], y=[100 * share]) for name, share, suspect in bars]
    return Plot(kind="bars", x_axis="", y_axis=f"{measure} (%)", series=series)
