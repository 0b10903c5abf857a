"""The least role that each route needs. One that is not listed is open only to an admin of the whole service."""

import re

from chowline_schemas.keys import Role

# These hold no user's data. A browser cannot send the key until it has the console or the reference.
OPEN_PATHS = re.compile(r"/|/docs(/assets(/.*)?)?|/openapi\.json|/favicon\.ico|/console/.*|(/v2)?/health/(live|ready)")

ROUTE_ROLES: dict[str, Role] = {
    # These must tell nothing of the training rows beyond what predictions and their warnings tell.
    "POST /models/{model}/predict": "predict",
    "POST /models/{model}/screen": "predict",
    "POST /models/{model}/clean": "predict",
    "GET /models/{model}/identity": "predict",
    "POST /models/{model}/invocations": "predict",
    "GET /models/{model}/ping": "predict",
    "GET /models/{model}/version": "predict",
    "GET /v2": "predict",
    "GET /v2/": "predict",
    "GET /v2/models/{model}": "predict",
    "GET /v2/models/{model}/ready": "predict",
    "POST /v2/models/{model}/infer": "predict",
    "GET /v2/models/{model}/versions/{version}": "predict",
    "GET /v2/models/{model}/versions/{version}/ready": "predict",
    "POST /v2/models/{model}/versions/{version}/infer": "predict",
    "GET /caller": "predict",
    # Reading, and deciding.
    "GET /datasets": "review",
    "GET /datasets/{dataset_id}": "review",
    "GET /datasets/{dataset_id}/rows": "review",
    "GET /datasets/{dataset_id}/ids": "review",
    "GET /datasets/{dataset_id}/type-check": "review",
    "GET /jobs": "review",
    "GET /jobs/{job_id}": "review",
    "GET /models": "review",
    "GET /models/{model}": "review",
    "GET /models/{model}/pin": "review",
    "GET /models/{model}/history": "review",
    "GET /models/{model}/insights": "review",
    "GET /models/{model}/chow": "review",
    "POST /models/{model}/evaluate": "review",
    "GET /models/{model}/comparison": "review",
    "GET /models/{model}/findings": "review",
    "GET /models/{model}/plots": "review",
    "GET /models/{model}/audit": "review",
    "GET /models/{model}/rows": "review",
    "GET /models/{model}/cleaned": "review",
    "GET /models/{model}/cells": "review",
    "GET /models/{model}/typed": "review",
    "GET /models/{model}/rules": "review",
    "GET /models/{model}/review": "review",
    "GET /models/{model}/decisions": "review",
    "GET /models/{model}/decisions/unmatched": "review",
    "PATCH /models/{model}/decisions": "review",
    "GET /text-models": "review",
    "POST /rule-sentences": "review",
    "GET /metric-definitions": "review",
    "GET /metrics": "review",
    # Making models, choosing what serves, and taking a model away as a file.
    "POST /datasets": "train",
    "GET /datasets/{dataset_id}/file": "train",
    "POST /jobs": "train",
    "POST /models/{model}/jobs": "train",
    "POST /jobs/{job_id}/cancel": "train",
    "POST /models/{model}/retrain": "train",
    "PUT /models/{model}/rules": "train",
    "PUT /models/{model}/pin": "train",
    "DELETE /models/{model}/pin": "train",
    "PUT /models/{model}/threshold": "train",
    "DELETE /models/{model}/threshold": "train",
    "GET /models/{model}/file": "train",
    "GET /models/{model}/onnx": "train",
    # Deleting, and keys.
    "DELETE /models/{model}": "admin",
    "DELETE /jobs/{job_id}": "admin",
    "DELETE /datasets/{dataset_id}": "admin",
    "GET /datasets/{dataset_id}/traces": "admin",
    "GET /datasets/{dataset_id}/consequences": "admin",
    "POST /keys": "admin",
    "GET /keys": "admin",
    "DELETE /keys/{name}": "admin",
}

# A key that is limited to some names may use a route whose path names one of its own models, jobs or tables.
# These name none, and are open to it as well: each keeps to its `Reach`, or tells of no model.
OPEN_TO_LIMITED_KEYS = {
    "GET /v2",
    "GET /v2/",
    "GET /caller",
    "GET /text-models",
    "POST /rule-sentences",
    "GET /metric-definitions",
    "GET /datasets",
    "POST /datasets",
    "GET /jobs",
    "POST /jobs",
    "GET /models",
}
# And these are closed to it, since other names may share the table.
CLOSED_TO_LIMITED_KEYS = {
    "DELETE /datasets/{dataset_id}",
    "GET /datasets/{dataset_id}/traces",
    "GET /datasets/{dataset_id}/consequences",
}
