import pickle
from dataclasses import FrozenInstanceError, field, replace

import pytest

from symloss.syntax.frozen import frozen


@frozen
class Interval:
    low: int
    high: int = 1
    origin: str = field(default="", compare=False, repr=False)


@frozen
class OpenInterval(Interval):
    pass


def test_instances_are_equal_by_class_and_compared_fields():
    assert {Interval(0), Interval(low=0, high=1, origin="typed")} == {Interval(0, 1)}
    assert Interval(0) not in (Interval(0, 2), OpenInterval(0), (0, 1))
    assert repr(OpenInterval(0, origin="typed")) == "OpenInterval(low=0, high=1)"


def test_an_instance_is_copied_and_never_changed():
    unit = pickle.loads(pickle.dumps(Interval(0)))
    for name in ("low", "high", "width"):
        with pytest.raises(FrozenInstanceError):
            setattr(unit, name, 5)
    with pytest.raises(FrozenInstanceError):
        del unit.low
    assert (unit, replace(unit, high=2)) == (Interval(0, 1), Interval(0, 2))
