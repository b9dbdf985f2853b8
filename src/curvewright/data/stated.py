"""The roles that a file's format gives to its columns, which need no guess."""

from typing import NamedTuple

from curvewright.data.table import Role, Table


class Stated(NamedTuple):
    """Columns by their places."""

    xs: list[int]
    curves: list[list[int]]
    """Y with its replicates, and then each further Y with its own."""
    sigmas: dict[int, int]
    """The column of uncertainties of each column that has one."""
    others: dict[int, Role]


def stated_in(table: Table) -> Stated | None:
    """None unless the table still has a stated X and a stated Y."""
    found = Stated([], [], {}, {})
    roles = [table.stated.get(column.name) for column in table.columns] if table.stated else []
    for place, role in enumerate(roles):
        if role == Role.X:
            found.xs.append(place)
        elif role in (Role.Y, Role.FURTHER_Y):
            found.curves.append([place])
        elif role == Role.REPLICATE and found.curves:
            found.curves[-1].append(place)
        elif role == Role.SIGMA_Y and found.curves:
            found.sigmas[found.curves[-1][0]] = place
        elif role == Role.SIGMA_X and found.xs:
            found.sigmas[found.xs[-1]] = place
        elif role is not None:
            found.others[place] = role
    return found if found.xs and Role.Y in roles else None
