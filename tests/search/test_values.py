"""With many classes, sums take like classes together; the value must be that of the plain sum."""

import pytest
from flint import fmpq

from symloss.algebra import terms as tm
from symloss.algebra.terms import Entry, Index, IsZero, P, Y
from symloss.search.core.values import entries, value

I, J, COUNT = Index("i"), Index("j"), 40  # noqa: E741
POINT = [fmpq(1, 2), fmpq(1, 8), *[fmpq(3, 8 * (COUNT - 2))] * (COUNT - 2)]
CLASSES = list(enumerate(POINT, 1))


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (tm.total((IsZero(I - Y) - Entry(P, I)) ** 2, I), sum((int(i == 7) - x) ** 2 for i, x in CLASSES)),
        (
            tm.total(Entry(P, J) * tm.total((IsZero(I - J) - Entry(P, I)) ** 2, I), J),
            1 - sum(x**2 for x in POINT),
        ),
        (tm.total(I * Entry(P, I), I), sum(i * x for i, x in CLASSES)),
        (tm.ClassSum.of(I, Entry(P, I), tm.IsPositive(Y - I)), sum(POINT[:6])),
        (tm.ClassProduct.of(I, Entry(P, I), 1 - IsZero(I - Y)), POINT[2] ** (COUNT - 3) / 16),
    ],
)
def test_a_sum_over_many_classes(term, expected):
    assert value(term, {tm.N: COUNT, Y: 7, P: POINT}) == expected


def test_many_classes_keep_apart_those_that_a_term_names_by_number():
    vector = tm.If(tm.IsPositive(tm.EACH - 3), tm.Entry(tm.P, tm.EACH), tm.IsZero(tm.EACH - 2))
    point = {tm.N: 100, tm.P: [fmpq(1, 100)] * 100}
    assert entries(vector, point) == [0, 1, 0, *[fmpq(1, 100)] * 97]
    assert value(tm.total(vector), point) == fmpq(197, 100)
