"""Retakes console.png from a real service. From the repository's root: python -m docs.images.console"""

import io
import tempfile
from pathlib import Path

from PIL import Image

from chowline_service.example.customers import ID_COLUMN, TARGET, example_tables
from tests.browser import chromium
from tests.harness import Service

with tempfile.TemporaryDirectory() as folder, Service(folder) as service, chromium() as browser:
    dataset = service.upload(example_tables()[0].table.write_csv())
    model = service.train(dataset, target=TARGET, id_column=ID_COLUMN, name="customers", hypothesis="auto")
    page = browser.new_page(viewport={"width": 1120, "height": 1400}, device_scale_factor=1.5, reduced_motion="reduce")
    page.goto(f"{service.url}/#/models/{model}")
    card = page.locator(".finding").nth(2).bounding_box()
    shot = page.screenshot(clip={"x": 0, "y": 0, "width": 1120, "height": card["y"] + card["height"] + 15})

Image.open(io.BytesIO(shot)).convert("RGB").quantize(128).save(Path(__file__).with_suffix(".png"), optimize=True)
