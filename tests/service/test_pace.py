from chowline_service.pace import Pace

MATRIX, RECORDS = (start + bytes(100_000) for start in (b'{"columns"', b'{"rows"'))


def test_only_small_json_is_quick_at_first():
    assert [Pace().is_quick("a", body) for body in (b'{"rows": []}', b"\x1f\x8b", MATRIX)] == [True, False, False]


def test_a_large_body_is_judged_by_the_last_of_its_form_and_model():
    pace = Pace()
    pace.record("a", MATRIX, 0.0001)
    assert pace.is_quick("a", MATRIX)
    assert not pace.is_quick("a", RECORDS)
    assert not pace.is_quick("b", MATRIX)
    assert not pace.is_quick("a", MATRIX * 10)
    pace.record("a", MATRIX, 0.1)
    assert not pace.is_quick("a", MATRIX)
