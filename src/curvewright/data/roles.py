"""Default roles for a table's columns."""

import re

from curvewright.data.table import Column, Role, Table


def is_tolerance(column: Column) -> bool:
    return "toler" in column.name.lower()


def guess_roles(table: Table) -> tuple[Role, ...]:
    roles = [Role.NONE] * len(table.columns)
    free = []
    for index, column in enumerate(table.columns):
        if not column.is_numeric:
            roles[index] = Role.NONE if Role.LABEL in roles else Role.LABEL
        elif column.name == "sigma_x":
            roles[index] = Role.SIGMA_X
        elif re.match(r"sigma|σ|err|dy|tol", column.name):
            roles[index] = Role.SIGMA_Y
        else:
            free.append(index)
    xs = [i for i in free if re.fullmatch(r"x\d", table.columns[i].name)] or free[:1]
    for index in xs:
        roles[index] = Role.X
    for index in [i for i in free if i not in xs][:1]:
        roles[index] = Role.Y
    return tuple(roles)
