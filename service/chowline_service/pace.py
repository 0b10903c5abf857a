"""Which predictions are quick enough for the event loop, where they take half the time that they would in a thread."""

ALWAYS_QUICK_BYTES = 32 * 2**10
NEVER_QUICK_BYTES = 2**19  # bounds the harm of a wrong guess
QUICK_SECONDS = 0.004
FORM_BYTES = 6  # enough of a body to tell `rows`, `columns` and `inputs` apart
MOST_KEPT = 256


class Pace:
    """Guesses a JSON body's time from that of the last large one of its form, for the same model."""

    def __init__(self) -> None:
        self._seconds_a_byte: dict[tuple[str, bytes], float] = {}

    def is_quick(self, model_id: str, body: bytes) -> bool:
        if not body.startswith(b"{") or len(body) > NEVER_QUICK_BYTES:
            return False
        if len(body) <= ALWAYS_QUICK_BYTES:
            return True
        known = self._seconds_a_byte.get((model_id, body[:FORM_BYTES]))
        return known is not None and known * len(body) <= QUICK_SECONDS

    def record(self, model_id: str, body: bytes, seconds: float) -> None:
        if len(body) > ALWAYS_QUICK_BYTES:
            if len(self._seconds_a_byte) >= MOST_KEPT:
                self._seconds_a_byte.clear()
            self._seconds_a_byte[model_id, body[:FORM_BYTES]] = seconds / len(body)
