"""Running a sentence encoder with ONNX Runtime."""

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from chowline.core.threads import side_by_side
from chowline.errors import TextModelError

Vectors = NDArray[np.float16]  # more digits would only double what a table's vectors take

MOST_TOKENS = 256
MOST_CHARACTERS = 20 * MOST_TOKENS  # the rest of a longer text would be split into tokens only to be cut off
FEWEST_SHARED = 32  # texts that are worth starting threads for


class Runner:
    def __init__(self, name: str, graph: bytes, tokenizer: bytes, pooling: bytes) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            editable = Tokenizer.from_str(tokenizer.decode())
            editable.padding, editable.truncation = None, Truncation(max_length=MOST_TOKENS)
            self._tokenizer = editable.compile()
            self._takes_first = bool(pooling and json.loads(pooling).get("pooling_mode_cls_token"))
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self._session.disable_fallback()
            self._inputs = [each.name for each in self._session.get_inputs()]
            outputs = [each.name for each in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            self.length = len(self._vector("word " * MOST_TOKENS))
        except Exception as error:  # neither library has a base class for its errors
            reason = str(error).strip().partition("\n")[0]
            raise TextModelError(f"The text model `{name}` cannot be run as a sentence encoder: {reason}") from error

    def vectors(self, texts: Sequence[str]) -> list[Vectors]:
        """Each text runs alone and on one thread, so that its vector does not depend on its batch in any digit."""
        with side_by_side(len(texts) if len(texts) >= FEWEST_SHARED else 1) as each:
            return list(each(self._vector, texts))

    def _vector(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run([self._output], {name: known[name] for name in self._inputs})[0][0]
        if vector.ndim == 2:  # one for each token
            vector = vector[0] if self._takes_first else vector.mean(axis=0)
        return np.asarray(vector / (np.linalg.norm(vector) + 1e-12), np.float16)
