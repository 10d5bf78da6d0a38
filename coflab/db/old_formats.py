"""What a campaign file of format 1 or 2 needs in order to be migrated."""

import json

# By InChIKey. The old abbreviation is that of another compound in papers.
RENAMED = {
    "NOESMJBODNBEAM-UHFFFAOYSA-N": ("TAPPy", "TAP-pyridine"),
    "JDSHMPZPIAZGSV-UHFFFAOYSA-N": ("Tt", "Melamine"),
    "RPHKINMPYFJSCF-UHFFFAOYSA-N": ("TAB", "Ph-(NH2)3"),
    "JLNAABCOOXPFPR-UHFFFAOYSA-N": ("BPTA", "BP-(PhNH2)4"),
    "XKJBXSCILQAQMW-UHFFFAOYSA-N": ("TTF-TA", "TTF-NH2"),
    "YBRVSVVVWCFQMG-UHFFFAOYSA-N": ("MDA", "4,4'-MDA"),
    "XPAQFJJCWGSXGJ-UHFFFAOYSA-N": ("DABA", "DABAN"),
    "WDVSHHCDHLJJJR-UHFFFAOYSA-N": ("Acr", "Proflavine"),
    "CPNAVTYCORRLMH-UHFFFAOYSA-N": ("DPP", "DA-phenanthridine"),
    "PKWIYNIDEDLDCJ-UHFFFAOYSA-N": ("DAT", "DA-triazole"),
    "JVODNHZESHSUJN-UHFFFAOYSA-N": ("BT-DA", "BT-(PhNH2)2"),
    "UCTJKKQHECFBMA-UHFFFAOYSA-N": ("TFPPy", "TFP-pyridine"),
    "HHWUZMJLDIFWBD-UHFFFAOYSA-N": ("TFPP", "TFP-phosphine"),
    "GWMVJHHSKAJGSW-UHFFFAOYSA-N": ("BPTCA", "BP-(CHO)3"),
    "NAAGEIPGMZPBFY-UHFFFAOYSA-N": ("BTA", "BP-(CHO)4"),
    "YGHMZQVOFVDADV-UHFFFAOYSA-N": ("TPDA", "TerPh-(CHO)2"),
    "FKXMXNDETYDIBZ-UHFFFAOYSA-N": ("BDBA", "Diyne-(PhCHO)2"),
    "RXAXZMANGDHIJX-UHFFFAOYSA-N": ("BTDA", "2TDA"),
}
# The old shape gave a wrong net.
RESHAPED = {
    "XDTZQQXBFDIDSL-UHFFFAOYSA-N": "oblong",
    "LVPYYSKDNVAARK-UHFFFAOYSA-N": "rectangular",
    "XKJBXSCILQAQMW-UHFFFAOYSA-N": "oblong",
    "XQZATXQFEOWOEV-UHFFFAOYSA-N": "rhombic",
    "ZGLHKEJAGHMUHR-UHFFFAOYSA-N": "oblong",
    "YMUHRYZFAYRYCD-UHFFFAOYSA-N": "oblong",
    "RLELZGCAYDJDTI-UHFFFAOYSA-N": "oblong",
    "KNSVRJTTXGBOJR-UHFFFAOYSA-N": "rectangular",
    "HPVDCPGIWARHER-UHFFFAOYSA-N": "rectangular",
    "IUQFLKMWSWBJHE-UHFFFAOYSA-N": "other",
    "MYFMYUMBJOVSJX-UHFFFAOYSA-N": "linear",
    "LMMDAVGBDHGOCP-UHFFFAOYSA-N": "linear",
    "RXAXZMANGDHIJX-UHFFFAOYSA-N": "linear",
    "ORANPXFOQQUFFY-UHFFFAOYSA-N": "linear",
}


def tables_from(
    identity: str, library: str, maximize: int, simulated: int, roles: str, numeric: str
) -> dict[str, list[tuple[object, ...]]]:
    """The rows of each new table, from the one row that described a campaign."""
    is_pool = library == "pool"
    conditions = [] if is_pool else ["agent", "agent_fraction", "o2_fraction", "ph", "light", "loading"]
    parameters = {"molecule": json.loads(roles), "number": json.loads(numeric), "condition": conditions}
    return {
        "campaign": [(identity, library, simulated)],
        "objectives": [("value", "", maximize) if is_pool else ("rate", "µmol h⁻¹ g⁻¹", maximize)],
        "parameters": [(name, kind) for kind, names in parameters.items() for name in names],
        "linkages": [] if is_pool else [("imine",), ("β-ketoenamine",), ("hydrazone",), ("azine",)],
        "sheet_answers": [],
    }


def block_from(
    first: int, amine_start: int, amines: int, aldehyde_start: int, aldehydes: int
) -> dict[str, object]:
    """A rectangle of amines × aldehydes, with its monomers listed by id."""
    choices = [
        [f"{letter}{position + 1}" for position in range(start, start + count)]
        for letter, start, count in (("A", amine_start, amines), ("B", aldehyde_start, aldehydes))
    ]
    return {"first": first, "route": "imine", "choices": json.dumps(choices), "ratio": "[]"}
