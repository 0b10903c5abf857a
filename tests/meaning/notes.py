"""Notes on two topics, and new ones that share no telling word with them."""

import numpy as np
import polars as pl

ENCODER = "Xenova/all-MiniLM-L6-v2"
TOPICS = {
    "animal": "dog cat horse sheep goat rabbit tiger wolf bear monkey deer fox",
    "vehicle": "car truck bus train tractor van taxi scooter tram ferry jeep bicycle",
}
FORMS = [
    "we saw a {} near the old bridge",
    "there is a {} behind the school today",
    "my neighbour took a picture of the {}",
    "a {} went past our house this morning",
    "the children were talking about that {}",
]
NEW = pl.DataFrame(
    {
        "note": [FORMS[0].format(word) for word in ("leopard", "motorcycle", "squirrel", "minibus", "zebra", "sedan")],
        "size": [0.0] * 6,
        "label": ["animal", "vehicle"] * 3,
    }
)


def notes():
    rows = [(form.format(word), topic) for form in FORMS for topic, words in TOPICS.items() for word in words.split()]
    sizes = np.random.default_rng(0).normal(size=len(rows)).round(3)
    return pl.DataFrame(rows, ["note", "label"], orient="row").insert_column(1, pl.Series("size", sizes))
