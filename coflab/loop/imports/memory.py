"""What a campaign remembers of how to read a file."""

import json
from dataclasses import asdict

from coflab.db.rows import SheetAnswers
from coflab.db.store import Store
from coflab.loop.desk import Desk
from coflab.sheets.table.reading import Answers, Asked, Reading


class Memory:
    def __init__(self, desk: Desk, sheet: str) -> None:
        self._sheet = sheet.casefold()
        with desk.file.reading() as store, desk.file.decoding():
            latest = dict(store.read(SheetAnswers))
            self._answers = Answers(**json.loads(latest.get(self._sheet, "{}")))

    def asked(self, now: Answers, forget: bool) -> Asked:
        return Asked(now, Answers() if forget else self._answers)

    def keep(self, store: Store, reading: Reading) -> None:
        if reading.answers != self._answers:
            store.append([SheetAnswers(self._sheet, json.dumps(asdict(reading.answers)))])
