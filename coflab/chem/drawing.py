"""Pictures of monomers, repeat units and groups."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, fromstring

from rdkit import Chem
from rdkit.Chem import rdCoordGen, rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D
from rdkit.Chem.rdMolDescriptors import CalcNumBridgeheadAtoms

from coflab.chem.features.feature_cache import one_by_one
from coflab.chem.molecules import read_stored

# Okabe and Ito's blue and orange, which every kind of colour vision tells apart.
RAISES, LOWERS = (0.0, 0.447, 0.698), (0.902, 0.624, 0.0)
STRONGEST_TINT = 0.6  # Any deeper, and the atom's symbol is lost in it.
FAINTEST_SHOWN = 0.05
LONGEST_BOND = 28  # Pixels, so that hydrazine is not drawn as large as a porphyrin.
# Dark enough to read on white and in print: RDKit's own sulfur and fluorine are not.
ELEMENT_COLOURS = {7: (0.0, 0.3, 0.65), 8: (0.75, 0.25, 0.0), 9: (0.0, 0.5, 0.4), 16: (0.55, 0.42, 0.0)}
AT_A_TIME = 100  # Symbols drawn ahead, since a page may run out of room for them.

Colour = tuple[float, ...]


def svg(smiles: str, width: int, height: int, weights: Mapping[int, float] | None = None) -> str:
    """An <svg> element. `weights` tint atoms of `read_smiles`: from orange at -1 to blue at 1."""
    shown = {atom: weight for atom, weight in (weights or {}).items() if abs(weight) >= FAINTEST_SHOWN}
    frame = f'viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg"'
    paths = _paths(_structure(smiles), width, height, shown)
    return f'<svg {frame} width="{width}" height="{height}">{paths}</svg>'


def symbols(named: Mapping[str, str], width: int, height: int) -> Iterator[str]:
    """The same as a <symbol> for each id and SMILES, which a page can use many times."""

    def paths(smiles: str) -> str:
        return _paths(_structure(smiles), width, height, {})

    ids = list(named)
    for some in (ids[start : start + AT_A_TIME] for start in range(0, len(ids), AT_A_TIME)):
        drawn = one_by_one(f"drawings-{width}x{height}", [named[id] for id in some], paths)
        for id, shapes in zip(some, drawn, strict=True):
            yield f'<symbol viewBox="0 0 {width} {height}" id="{id}">{shapes}</symbol>'


def png(smiles: str, width: int, height: int) -> bytes:
    """The molecule on white, for a spreadsheet."""
    drawer = rdMolDraw2D.MolDraw2DCairo(width, height)
    _draw(drawer, _structure(smiles), {})
    return bytes(drawer.GetDrawingText())


def _structure(smiles: str) -> Chem.Mol:
    mol = read_stored(smiles)
    if not mol.GetNumAtoms():
        return mol
    # CoordGen draws macrocycles and cages without overlaps, but is several times slower.
    if CalcNumBridgeheadAtoms(mol) or any(len(ring) > 8 for ring in mol.GetRingInfo().AtomRings()):
        rdCoordGen.AddCoords(mol)
    else:
        rdDepictor.Compute2DCoords(mol)
    rdDepictor.NormalizeDepiction(mol)
    rdDepictor.StraightenDepiction(mol)
    return rdMolDraw2D.PrepareMolForDrawing(mol)


def _tint(weight: float) -> Colour:
    return tuple(1 - STRONGEST_TINT * abs(weight) * (1 - part) for part in (RAISES if weight > 0 else LOWERS))


def _draw(drawer: rdMolDraw2D.MolDraw2D, mol: Chem.Mol, weights: Mapping[int, float]) -> None:
    options = drawer.drawOptions()
    options.useBWAtomPalette()
    options.updateAtomPalette(ELEMENT_COLOURS)
    options.prepareMolsBeforeDrawing = False
    options.dummiesAreAttachments = True
    options.includeMetadata = False
    options.flagCloseContactsDist = -1
    options.includeRadicals = False
    options.explicitMethyl = mol.GetNumAtoms() <= 3  # Or a methyl group would be a bare line.
    options.fixedBondLength = LONGEST_BOND / 1.5
    options.bondLineWidth = 1.2
    options.minFontSize = 7
    options.highlightRadius = 0.5
    options.padding = 0.04
    atoms = {atom: _tint(weight) for atom, weight in weights.items()}
    bonds = {
        bond.GetIdx(): _tint(min(ends, key=abs))
        for bond in (mol.GetBonds() if weights else ())
        if (ends := [weights.get(bond.GetBeginAtomIdx(), 0), weights.get(bond.GetEndAtomIdx(), 0)])[0]
        * ends[1]
        > 0
    }
    drawer.DrawMolecule(
        mol, list(atoms), highlightAtomColors=atoms, highlightBonds=list(bonds), highlightBondColors=bonds
    )
    drawer.FinishDrawing()


def _paths(mol: Chem.Mol, width: int, height: int, weights: Mapping[int, float]) -> str:
    """RDKit repeats a long style on every line. One path for each style is a fraction of the size."""
    drawer = rdMolDraw2D.MolDraw2DSVG(width, height)
    drawer.drawOptions().clearBackground = False
    _draw(drawer, mol, weights)
    outlines: dict[str, list[str]] = defaultdict(list)
    for shape in fromstring(drawer.GetDrawingText()):
        if outline := shape.get("d") or _outline(shape):
            outlines[shape.get("style") or f"fill:{shape.get('fill')}"].append(outline)
    return "".join(f'<path d="{_compact(some)}" style="{style}"/>' for style, some in outlines.items())


def _compact(outlines: list[str]) -> str:
    path = " ".join([*" ".join(outlines).replace(",", " ").split(), ""]).replace(".0 ", " ")
    for step in "MLQCZ":
        path = path.replace(f" {step}", step).replace(f"{step} ", step)
    return path.rstrip()


def _outline(shape: Element) -> str:
    """Of one that is no path, such as the ellipse of a tint."""
    from fontTools.pens.svgPathPen import SVGPathPen
    from fontTools.svgLib.path import PathBuilder, parse_path

    builder, pen = PathBuilder(), SVGPathPen(None, lambda at: f"{round(at, 1):g}")
    if builder.add_path_from_element(shape):
        parse_path(builder.paths[0], pen)
    return str(pen.getCommands())
