"""A cell that holds several labels."""


def names_in(cell: str, separator: str) -> list[str]:
    return [name for part in cell.split(separator) if (name := part.strip())]
