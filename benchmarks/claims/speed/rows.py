"""What is timed, and the targets. A test checks that every command, page and method has a row here."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from benchmarks.claims.speed.campaigns import (
    ASKED_BEFORE,
    ASSAY_RECORD,
    FAILED,
    FILE,
    NOTHING,
    OBJECTIVES,
    PATTERN_RECORD,
    PENDING,
    POOL,
    QUICK,
    RATES,
    RAW_ASSAY,
    SLIP_RECORD,
    SLIPPED,
    SPARE,
    SPECTRUM_RECORD,
    STUDIED,
    TIER,
    UNCACHED,
    UNTRIED,
    WORKED,
    Setup,
    long_sheet,
    made_up,
)
from benchmarks.claims.speed.jobs import Command, Method, Page, Serving
from coflab.loop.round_settings import Settings
from coflab.web.pages.settings import PARTS

MEGABYTES = 700  # The most for any command, or the server, on the built-in library.
NEW_MONOMER = "Nc1ccc(-c2cc(Cl)c(-c3ccc(N)cc3)cc2Br)cc1"


class Row(NamedTuple):
    """A job, the campaign that it is timed on, and what it may take."""

    job: Command | Method | Page | Serving
    setup: Setup
    # The most CPU time, as a multiple of `import botorch`: for any number of values, or for some.
    target: float | Mapping[int, float] | None = None
    megabytes: int | None = None

    @property
    def title(self) -> str:
        """The job and its campaign, in Markdown."""
        return f"`{self.job}` ({self.setup.title})"

    def target_at(self, values: int) -> float | None:
        """Return the target with this many values, if there is one."""
        return self.target.get(values) if isinstance(self.target, Mapping) else self.target


def command(line: str, on: Setup = WORKED, target: float | Mapping[int, float] | None = None) -> Row:
    """Return the row of a command."""
    return Row(Command([line]), on, target, MEGABYTES)


def method(name: str, /, *arguments: object, on: Setup = WORKED, **options: object) -> Row:
    """Return the row of a call of `Campaign`."""
    return Row(Method(name, arguments, options), on)


def get(path: str, after: Sequence[Page] = (), **query: object) -> Page:
    """Return a request for a page."""
    return Page("GET", _address(path, **query), after=after)


def post(address: str, after: Sequence[Page] = (), **fields: object) -> Page:
    """Return the sending of a form."""
    return Page("POST", address, fields, after)


def visit(setup: Setup, *pages: Page) -> list[Row]:
    """Return the rows of requests that are made in turn on one campaign. Each also works alone."""
    return [Row(page, setup) for page in pages]


def after_a_result(address: str, value: int) -> Page:
    """Return a request for a page that was up to date until a result was entered, just before."""
    result = post("/bench/entry", kind="value", id=1, value=value, sample=f"repeat {value}", confirm=1)
    return Page("GET", address, after=[get(address), result], remark="after a new result")


def _address(path: str, **query: object) -> str:
    return f"{path}?{urlencode(query)}" if query else path


# The targets with 3,000 values, which hold wherever the values come from.
_CHOOSING, _VALIDATING, _REPORTING = {3000: 2.5}, {3000: 3}, {3000: 5}
_LISTING, _RECORDING = {3000: 0.5}, {3000: 0.35}

COMMANDS = [
    command("propose --n 8", RATES, {30: 1.5, **_CHOOSING}),
    command("screen", RATES, {30: 1.5, **_CHOOSING}),
    command("validate", RATES, {30: 1.5, **_VALIDATING}),
    command("suggest", ASKED_BEFORE, {30: 1.7, **_CHOOSING}),
    command("report --html report.html", RATES, {30: 2.5, **_REPORTING}),
    command("history", RATES, {30: 0.3, **_LISTING}),
    command(f"record {UNTRIED} 500", RATES, {30: 0.3, **_RECORDING}),
    command("status", RATES, {30: 0.3, **_RECORDING}),
    command("propose --n 8", UNCACHED, {30: 1.8}),
    command("suggest", RATES),
    command("propose --n 8", OBJECTIVES),
    # A lab is likeliest to reach thousands of values through the literature and quick tests.
    command("propose --effort 8", QUICK, _CHOOSING),
    command("screen", QUICK, _CHOOSING),
    command("validate", QUICK, _VALIDATING),
    command("report --html report.html", QUICK, _REPORTING),
    command("history", QUICK, _LISTING),
    command(f"record {UNTRIED} 500", QUICK, _RECORDING),
    command("status", QUICK, _RECORDING),
    command("propose --n 8", WORKED, _CHOOSING),
    command("propose --assays 6"),
    command("report"),
    command(f"report --figures figures --cof {STUDIED}"),
    Row(Serving([]), RATES, megabytes=MEGABYTES),
    command("sheet"),
    command("plate --sheet plate.xlsx", QUICK),
    command(f"cycles {UNTRIED} 500 480 450"),
    command(f"fail {PENDING} --outcome amorphous"),
    command(f"retry {FAILED}"),
    command(f"pick {UNTRIED}"),
    command(f"cancel {PENDING}"),
    command(f"claim {PENDING}"),
    command(f"bands {UNTRIED} --gap 2.3"),
    command(f"pxrd {UNTRIED} pattern.csv"),
    command(f"uvvis {UNTRIED} spectrum.csv"),
    command("import more.csv"),
    command("import results.csv"),  # The campaign's own sheet, again.
    command(f"import tests.csv --tier {TIER}", QUICK),
    command("template"),
    command(f"amend {SLIPPED} 500"),
    command(f"confirm {SLIPPED}"),
    command(f"retract {SLIPPED} --reason mistyped"),
    command("export export.xlsx"),
    command("backup"),
    command("restore backup.db"),
    command(f"show {STUDIED}"),
    command(f"structure {UNTRIED} --cif cof.cif"),
    command(f"predict {UNTRIED}"),
    command("explain"),
    command(f"explain {UNTRIED}"),
    command("plan 5000"),
    command(f"add '{NEW_MONOMER}' TFB"),
    command(f"name {STUDIED} Ours-1"),
    command("linkages"),
    command("rules"),
    command(f"exclude {UNTRIED}"),
    command("recipes"),
    command("calibration --slope 0.002"),
    command("objectives", OBJECTIVES),
    command("objectives add BET"),
    command("objectives remove BET", OBJECTIVES),
    command("tiers", QUICK),
    command("tiers add film --cost 0.2"),
    command(f"tiers remove {TIER}", QUICK),
    command("conditions"),
    command("conditions vary ph 4 7"),
    command("monomers"),
    command(f"monomers add '{NEW_MONOMER}'"),
    command("stock"),
    command("stock set TAPT --status shelf"),
    command("stock remove TAPB"),
    command("stock import bottles.csv"),
    command("pool add candidates.csv", POOL),
    command("--help", NOTHING),
    command("init", NOTHING),
    command("propose --n 8", NOTHING),
    command("demo --rounds 1", NOTHING),
    command(
        "replay finished.csv --target rate --smiles amine --smiles aldehyde --rounds 2 --seeds 1", NOTHING
    ),
]

METHODS = [
    method("propose", 8, on=RATES),
    method("propose", effort=8, on=QUICK),
    method("propose_typed", Settings(), on=RATES),
    method("propose_assays_typed", Settings(assays=6)),
    method("record", UNTRIED, 500),
    method("record", UNTRIED, 25, tier=TIER, on=QUICK),
    method("record_cycles", UNTRIED, [500, 480, 450]),
    method("fail", PENDING, outcome="amorphous"),
    method("import_file", "more.csv"),
    method("status"),
    method("report"),
    method("report", figures="figures", cofs=STUDIED),
    method("open", FILE),
    method("opening_notes"),
    method("sheet"),
    method("plate", on=QUICK),
    method("discard_plate", 1, on=QUICK),
    method("pick", UNTRIED),
    method("retry", FAILED),
    method("bands", UNTRIED, gap=2.3),
    method("pxrd", UNTRIED, "pattern.csv"),
    method("uvvis", UNTRIED, "spectrum.csv"),
    method("amend", SLIPPED, 500),
    method("confirm", SLIPPED),
    method("retract", SLIPPED, reason="mistyped"),
    method("export", "export.xlsx"),
    method("template"),
    method("backup"),
    method("restore", FILE, backup="backup.db"),
    method("show", STUDIED),
    method("structure", UNTRIED),
    method("predict", UNTRIED),
    method("validate", on=RATES),
    method("explain"),
    method("plan", 5000),
    method("conditions"),
    method("vary", "ph", 4, 7),
    method("recipes"),
    method("calibration", slope=0.002),
    method("add", NEW_MONOMER, "TFB"),
    method("name", STUDIED, "Ours-1"),
    method("linkages"),
    method("rules"),
    method("exclude", UNTRIED),
    method("add_monomers", NEW_MONOMER),
    method("add_candidates", "candidates.csv", on=POOL),
    method("set_stock", "TAPT", status="shelf"),
    method("remove_stock", "TAPB"),
    method("import_stock", "bottles.csv"),
    method("change_shelf_typed", ["TAPT"], ["TAPB"]),
    *(
        row
        for typed in ("", "_typed")  # These come in two forms, with the same arguments.
        for row in (
            method(f"claim{typed}", PENDING),
            method(f"cancel{typed}", PENDING),
            method(f"history{typed}"),
            method(f"screen{typed}", on=RATES),
            method(f"suggest{typed}", on=RATES),
            method(f"objectives{typed}", on=OBJECTIVES),
            method(f"add_objective{typed}", "BET"),
            method(f"remove_objective{typed}", "BET", on=OBJECTIVES),
            method(f"tiers{typed}", on=QUICK),
            method(f"add_tier{typed}", "film", 0.2),
            method(f"remove_tier{typed}", TIER, on=QUICK),
            method(f"monomers{typed}"),
            method(f"stock{typed}"),
        )
    ),
    method("create", FILE, on=NOTHING),
    method("replay", "finished.csv", "rate", smiles=["amine", "aldehyde"], rounds=2, seeds=1, on=NOTHING),
]

_PAPER = get("/paper", cof=STUDIED)
_SHEET = post("/import", file="more.csv")
_BACKUP = post("/restore", file="backup.db")
_TESTS = post("/bench/tests", file="tests.csv")
_RECORD = f"/record/{ASSAY_RECORD}"
# Whatever stores something comes last in its visit, since the next page may have to fit the model again.
PAGES = [
    *visit(
        WORKED,
        *map(
            get, ["/", "/start", "/start/shelf", "/start/results", "/who", "/report.css", "/static/site.css"]
        ),
        *map(get, ["/batch", "/batch/assays", "/bench", "/bench/sheet", "/import", "/restore", "/history"]),
        *map(get, ["/explore", "/explore/heat-map", "/explore/map", "/new", "/new/ideas", "/progress"]),
        *map(get, ["/progress/trust", "/report", "/copy/export", "/copy/backup", "/literature.xlsx"]),
        *map(get, ["/settings", *(f"/settings/{part}" for part in PARTS if part != "shelf")]),
        get("/batch", n=8, max_new_monomers=2),
        get("/batch/adjust", keep=UNTRIED, toggle=UNTRIED),
        get("/bench/entry", **{"for": PENDING}),  # type: ignore[arg-type]
        get("/explore", [get("/explore")], page=2),
        get("/explore", [get("/explore")], q="TAPB"),
        get("/explore", [get("/explore")], substructure="c1ccsc1"),
        get("/monomer", monomer="TAPB"),
        get("/structure.svg", smiles=NEW_MONOMER),
        *(get(f"/cof{part}", id=UNTRIED) for part in ("", "/why", "/structure")),
        *(get(f"/cof/{file}", id=UNTRIED) for file in ("layer.svg", "pattern.svg", "structure.cif")),
        get("/sample", id=STUDIED),
        get(_RECORD),
        get(f"/scan/{PATTERN_RECORD}.svg"),
        get(f"/scan/{SPECTRUM_RECORD}.svg"),
        get("/report/save", [get("/report")]),
        _PAPER,
        get("/paper/paper.zip", [_PAPER], cof=STUDIED),
        _SHEET,
        get("/import/KEY", [_SHEET]),
        post("/import/KEY/answers", [_SHEET], decimal="point"),
        _BACKUP,
        get("/restore/preview", [_BACKUP], upload="KEY"),
        post("/restore/seen"),
        post("/who", who="A chemist"),
        post("/bench/fit", **RAW_ASSAY),  # type: ignore[arg-type]
        post(f"{_RECORD}/fit", version=1),
        post("/batch", [get("/batch")]),
        post("/batch/assays", [get("/batch/assays")]),
        post("/bench", form="claim", id=PENDING),
        post("/bench/entry", kind="value", id=PENDING, value=500),
        post(_RECORD, version=1, note="Filtered twice."),
        post(f"/record/{SLIP_RECORD}/confirm", version=1),
        post(f"/record/{SPECTRUM_RECORD}/retract", version=1, reason="mislabelled"),
        post("/sample/pxrd", id=UNTRIED, file="pattern.csv"),
        post("/sample/uvvis", id=UNTRIED, file="spectrum.csv"),
        post("/cof", form="exclude", id=SPARE),
        post("/start/shelf", names="TAPT"),
        post("/settings/plan", do="plan", experiments=5000),
        post("/new", form="adopt", monomer=NEW_MONOMER),
        post("/import/KEY", [_SHEET]),
        post("/restore/preview?upload=KEY", [_BACKUP, get("/restore/preview", upload="KEY")]),
    ),
    Row(after_a_result("/explore", 501), RATES, 0.1),
    *visit(RATES, after_a_result("/batch", 502), after_a_result("/cof?id=2", 503)),
    *visit(OBJECTIVES, get("/explore/front")),
    *visit(
        QUICK,
        *map(get, ["/batch", "/progress/quick-tests", "/bench/plates", "/bench/tests"]),
        *map(get, ["/bench/plates/1", "/bench/plates/1.xlsx"]),
        _TESTS,
        get("/bench/tests/KEY", [_TESTS], tier=TIER),
        post(f"/bench/tests/KEY?tier={TIER}", [_TESTS]),
        post("/bench/plates/1", concentration="10 mM"),
        post("/bench/plates", tier=TIER),
        post("/bench/tests/cancel", tier=TIER),
    ),
    *visit(NOTHING, post("/start", library="built-in"), post("/demo"), get("/demo", [post("/demo")])),
]

_START = Command(["init --monomers monomers.csv", "import results.csv", "propose --n 8"])
_MILLION_FILES, _MILLION = made_up(1000)
_TEN_MILLION_FILES, _TEN_MILLION = made_up(3163)
_MAIN_PAGES = ["/batch", "/explore", "/explore/map", "/cof?id=1", "/bench", "/progress", "/progress/trust"]

USUAL = {"commands": COMMANDS, "methods": METHODS, "pages": PAGES}
GROUPS = USUAL | {
    "server": [Row(Serving([*_MAIN_PAGES, "/report"], results=2), RATES, megabytes=MEGABYTES)],
    "objectives": [
        command("propose --n 8", OBJECTIVES._replace(title="three objectives, 100 COFs", values=100), 2)
    ],
    "import": [
        Row(Command(["import results.csv"]), long_sheet(10_000)),
        Row(Command(["import results.csv"]), long_sheet(100_000), 4),
    ],
    "ten-thousand": [Row(_START, made_up(100)[0])],
    "million": [
        Row(_START, _MILLION_FILES),
        Row(Command(["propose --n 8"]), _MILLION),
        Row(Command(["screen --top 100"]), _MILLION, 5),
        Row(Command(["report --html report.html"]), _MILLION, 10),
        # The list comes last, since it goes on ranking after it has answered.
        *visit(_MILLION, get("/batch"), after_a_result("/batch", 501), after_a_result("/explore", 502)),
    ],
    "ten-million": [
        Row(_START, _TEN_MILLION_FILES, 15, 2048),
        Row(Command(["propose --n 8"]), _TEN_MILLION, 5),
        Row(Command(["screen --top 100"]), _TEN_MILLION),
        Row(Command(["report --html report.html"]), _TEN_MILLION),
    ],
}
