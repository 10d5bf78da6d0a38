"""Solvents, catalysts and methods, with their spellings. Kinds and usual amounts are model-labelled.

Spellings are patterns for lower-case text, besides the name itself. The order is that of a written recipe.
"""

from typing import NamedTuple

from coflab.domain.recipes import SEALED

NO_SOLVENT = "no solvent"
NO_CATALYST = "no catalyst"

# The kinds of solvent.
AROMATIC = "aromatic"
ETHER = "ether"
ALCOHOL = "alcohol"
POLAR = "polar aprotic"

# The kinds of catalyst.
WEAK_ACID = "weak acid"
STRONG_ACID = "strong acid"
LEWIS_ACID = "Lewis acid"
BASE = "base"
METHODS = {
    "microwave": r"mw|uw|microwaved|microwave[- ](assisted|heating|reactor)",
    "sonication": r"sonochemical|ultrasound|ultrasonic",
    "mechanochemical": r"ball[- ]?mill(ed|ing)?|grinding|ground|mortar",
    "ionothermal": "",
    "interfacial": "",
    "hydrothermal": "",
    "solvothermal": r"solvothermally",
    "reflux": r"reflux(ed|ing)",
    SEALED: r"(flame[- ])?sealed( (pyrex|glass))?( tube| ampo?ule)?|(pyrex|schlenk|pressure) tube|ampo?ule",
    "autoclave": r"teflon[- ]lined autoclave",
    "tube furnace": "",
    "open vial": r"open (flask|vessel)",
    "closed vial": r"(capped|sealed) vial",
    "stirred": r"stirring",
}


class Solvent(NamedTuple):
    """A solvent's kind, and a pattern for its other spellings."""

    kind: str
    spelt: str = ""


class Catalyst(NamedTuple):
    """A catalyst, or any other reagent that is not a monomer, with its usual amount."""

    kind: str
    spelt: str = ""
    molar_mass: float | None = None
    equivalents: float | None = None  # The usual amount for each linking group.
    share: float | None = None  # For a neat liquid, the usual volume for each volume of solvent.


SOLVENTS = {
    "NMP": Solvent(POLAR, r"(n|1)-methyl-?(2-)?pyrrolid(in)?one"),
    "DMAc": Solvent(POLAR, r"dma|(n,n-)?dimethyl ?acetamide"),
    "DMF": Solvent(POLAR, r"(n,n-)?dimethyl ?formamide"),
    "DMSO": Solvent(POLAR, r"dimethyl ?sul(f|ph)oxide"),
    "DMI": Solvent(POLAR, r"1,3-dimethyl-2-imidazolidinone"),
    "mesitylene": Solvent(AROMATIC, r"mes|mesit|1,3,5-trimethylbenzene"),
    "o-DCB": Solvent(AROMATIC, r"(o-?|ortho-|1,2-)?(dcb|dichlorobenzene)"),
    "toluene": Solvent(AROMATIC, r"tol|phme"),
    "xylene": Solvent(AROMATIC, r"xylenes"),
    "chlorobenzene": Solvent(AROMATIC, r"phcl"),
    "1,2,4-trichlorobenzene": Solvent(AROMATIC, r"1,2,4-tcb"),
    "nitrobenzene": Solvent(AROMATIC, r"phno2"),
    "benzonitrile": Solvent(AROMATIC, r"phcn"),
    "anisole": Solvent(AROMATIC, r"phome"),
    "m-cresol": Solvent(ALCOHOL, r"meta-cresol"),
    "1,4-dioxane": Solvent(ETHER, r"(p-|1[.,]4[- ]?)?diox(ane?)?"),
    "THF": Solvent(ETHER, r"tetrahydrofuran"),
    "n-butanol": Solvent(ALCOHOL, r"(n-?|1-)?(buoh|butanol|butyl alcohol)|butan-1-ol"),
    "tert-butanol": Solvent(ALCOHOL, r"(t-?|tert-)(buoh|butanol|butyl alcohol)"),
    "n-hexanol": Solvent(ALCOHOL, r"(1-)?hexanol"),
    "benzyl alcohol": Solvent(ALCOHOL, r"bnoh"),
    "isopropanol": Solvent(ALCOHOL, r"ipa|i-?proh|2-propanol|isopropyl alcohol"),
    "ethanol": Solvent(ALCOHOL, r"etoh"),
    "methanol": Solvent(ALCOHOL, r"meoh|ch3oh"),
    "ethylene glycol": Solvent(ALCOHOL),
    "acetonitrile": Solvent(POLAR, r"mecn|acn|ch3cn"),
    "acetone": Solvent(POLAR),
    "ethyl acetate": Solvent(ETHER, r"etoac"),
    "chloroform": Solvent("chlorinated", r"chcl3"),
    "dichloromethane": Solvent("chlorinated", r"dcm|ch2cl2"),
    "1,2-dichloroethane": Solvent("chlorinated", r"dce|dichloroethane"),
    "water": Solvent("water", r"h2o"),
    NO_SOLVENT: Solvent("none", r"solvent[- ]?(free|less)|without solvent"),
}
CATALYSTS = {
    "NaClO2": Catalyst("oxidant", r"sodium chlorite", 90.44, 11),
    "NaBH4": Catalyst("reductant", r"sodium borohydride", 37.83, 38),
    "S8": Catalyst("oxidant", r"(elemental )?sul(f|ph)ur"),
    "air as the oxidant": Catalyst("oxidant"),
    "acetic acid": Catalyst(WEAK_ACID, r"acoh|hoac|hac|ch3cooh|ch3co2h", 60.05, share=0.1),
    "formic acid": Catalyst(WEAK_ACID, r"hcooh|hco2h", 46.03, share=0.1),
    "benzoic anhydride": Catalyst(WEAK_ACID, r"bz2o", 226.23, 1),
    "benzoic acid": Catalyst(WEAK_ACID, r"phcooh|phco2h", 122.12, 1),
    "terephthalic acid": Catalyst(WEAK_ACID, "", 166.13, 1),
    "trifluoroacetic acid": Catalyst(STRONG_ACID, r"tfa|cf3cooh|cf3co2h", 114.02, share=0.2),
    "triflic acid": Catalyst(STRONG_ACID, r"tfoh|hotf|cf3so3h|trifluoromethanesulfonic acid", 150.08, 0.5),
    "PTSA": Catalyst(STRONG_ACID, r"p-?tsa|(p-?)?tsoh|(p-)?toluenesul(f|ph)onic acid", 172.2, 3),
    "HCl": Catalyst(STRONG_ACID, r"hydrochloric acid"),
    "Sc(OTf)3": Catalyst(LEWIS_ACID, r"scandium( ?\(iii\))? triflate", 492.16, 0.02),
    "BF3·OEt2": Catalyst(LEWIS_ACID, r"bf3[·.* -]?(oet2|et2o)", 141.93, 1),
    "ZnCl2": Catalyst(LEWIS_ACID, r"zinc chloride", 136.3, 2.5),
    "P2O5": Catalyst(LEWIS_ACID, r"phosphorus pentoxide", 141.94),
    "KOH": Catalyst(BASE, r"potassium hydroxide", 56.11, 1),
    "NaOH": Catalyst(BASE, r"sodium hydroxide", 40.0, 1),
    "Cs2CO3": Catalyst(BASE, r"ca?esium carbonate", 325.82, 1.5),
    "K2CO3": Catalyst(BASE, r"potassium carbonate", 138.21, 1.5),
    "NaOEt": Catalyst(BASE, r"etona|sodium ethoxide", 68.05, 1),
    "KOtBu": Catalyst(BASE, r"t-?buok|potassium tert-butoxide", 112.21, 1),
    "DBU": Catalyst(BASE, "", 152.24, 2),
    "piperidine": Catalyst(BASE, "", 85.15, 2),
    "pyrrolidine": Catalyst(BASE, "", 71.12, share=0.1),
    "dimethylamine": Catalyst(BASE, r"me2nh|hnme2", 45.08, 2),
    "triethylamine": Catalyst(BASE, r"et3n|net3", 101.19, 2),
    "isoquinoline": Catalyst(BASE, "", 129.16, share=0.05),
    "benzimidazole": Catalyst(BASE, "", 118.14, 1.5),
    "aniline": Catalyst("modulator", r"phnh2", 93.13, 1),
    "benzaldehyde": Catalyst("modulator", r"phcho", 106.12, 1),
    "2-methyl-2-butene": Catalyst("scavenger", "", 70.13, 100),
    NO_CATALYST: Catalyst("none", r"catalyst[- ]?free|without (catalyst|acid)|no acid|uncataly[sz]ed"),
}
