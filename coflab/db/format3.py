"""What a file of format 2 needs to become one of format 3."""

import json


def block_from(
    first: int, amine_start: int, amines: int, aldehyde_start: int, aldehydes: int
) -> dict[str, object]:
    """A rectangle of amines × aldehydes, with its monomers listed by id."""
    choices = [
        [f"{letter}{position + 1}" for position in range(start, start + count)]
        for letter, start, count in (("A", amine_start, amines), ("B", aldehyde_start, aldehydes))
    ]
    return {"first": first, "route": "imine", "choices": json.dumps(choices), "ratio": "[]"}
