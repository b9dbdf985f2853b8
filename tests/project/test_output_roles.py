import numpy as np
import pytest

from curvewright.data.table import Column, Role, Table
from curvewright.errors import InputError
from curvewright.project.dataset import Dataset
from curvewright.project.edits.role_edits import set_role

X, Y, NONE, OUTPUT = Role.X, Role.Y, Role.NONE, Role.OUTPUT


def four_columns():
    table = Table(tuple(Column(name, np.arange(5.0) + at) for at, name in enumerate("tabc")))
    return Dataset.of("table", table, (X, Y, NONE, NONE))


@pytest.mark.parametrize(
    ("steps", "roles"),
    [
        ([(2, OUTPUT), (3, OUTPUT)], (X, Y, OUTPUT, OUTPUT)),
        ([(2, OUTPUT), (3, OUTPUT), (2, NONE)], (X, Y, NONE, OUTPUT)),
        ([(2, OUTPUT), (3, OUTPUT), (1, NONE)], (X, NONE, Y, OUTPUT)),
        ([(2, OUTPUT), (3, Role.REPLICATE)], (X, Y, OUTPUT, Role.REPLICATE)),
        ([(2, Role.FURTHER_Y), (2, OUTPUT)], (X, Y, OUTPUT, NONE)),
        ([(2, OUTPUT), (2, Role.FURTHER_Y)], (X, Y, Role.FURTHER_Y, NONE)),
        ([(2, Role.IMAGINARY), (3, Role.PHASE)], (X, Y, NONE, Role.PHASE)),
        ([(2, Role.PHASE), (3, OUTPUT)], (X, Y, NONE, OUTPUT)),
        ([(2, Role.PHASE), (2, Y)], (X, NONE, Y, NONE)),
        ([(2, Role.FURTHER_Y), (2, Role.RESPONSE)], (X, Y, Role.RESPONSE, NONE)),
    ],
)
def test_roles_beside_y(steps, roles):
    dataset = four_columns()
    for index, role in steps:
        dataset = set_role(dataset, index, role)
    assert dataset.roles == roles


def test_the_only_y_cannot_be_a_phase():
    with pytest.raises(InputError, match="First give another column the role Y"):
        set_role(four_columns(), 1, Role.PHASE)
