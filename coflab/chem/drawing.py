"""Pictures of monomers, repeat units and groups."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, fromstring

from rdkit import Chem
from rdkit.Chem import rdCoordGen, rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D
from rdkit.Chem.rdMolDescriptors import CalcNumBridgeheadAtoms

from coflab.chem.feature_cache import one_by_one
from coflab.chem.molecules import read_stored

# Okabe and Ito's blue and orange, which every kind of colour vision tells apart.
RAISES, LOWERS = (0.0, 0.447, 0.698), (0.902, 0.624, 0.0)
STRONGEST_TINT = 0.6  # Any deeper, and the atom's symbol is lost in it.
FAINTEST_SHOWN = 0.05
LONGEST_BOND = 28  # Pixels, so that hydrazine is not drawn as large as a porphyrin.
# Dark enough to read on white and in print: RDKit's own sulfur and fluorine are not.
ELEMENT_COLOURS = {7: (0.0, 0.3, 0.65), 8: (0.75, 0.25, 0.0), 9: (0.0, 0.5, 0.4), 16: (0.55, 0.42, 0.0)}
AT_A_TIME = 100  # Only this many symbols are drawn ahead, since a page may run out of room for them.

Colour = tuple[float, ...]


def svg(smiles: str, width: int, height: int, weights: Mapping[int, float] | None = None) -> str:
    """Draw a molecule as an <svg> element.

    `weights` tint atoms, numbered as by `read_smiles`, from orange at -1 to blue at 1.
    """
    shown = {atom: weight for atom, weight in (weights or {}).items() if abs(weight) >= FAINTEST_SHOWN}
    frame = f'viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg"'
    paths = _paths(_structure(smiles), width, height, shown)
    return f'<svg {frame} width="{width}" height="{height}">{paths}</svg>'


def symbols(named: Mapping[str, str], width: int, height: int) -> Iterator[str]:
    """Yield an SVG <symbol> for each id and SMILES in `named`, which a page can then use many times."""

    def paths(smiles: str) -> str:
        return _paths(_structure(smiles), width, height, {})

    ids = list(named)
    for start in range(0, len(ids), AT_A_TIME):
        batch = ids[start : start + AT_A_TIME]
        drawn = one_by_one(f"drawings-{width}x{height}", [named[id] for id in batch], paths)
        for id, shapes in zip(batch, drawn, strict=True):
            yield f'<symbol viewBox="0 0 {width} {height}" id="{id}">{shapes}</symbol>'


def png(smiles: str, width: int, height: int) -> bytes:
    """Draw a molecule on white as a PNG, for a spreadsheet."""
    drawer = rdMolDraw2D.MolDraw2DCairo(width, height)
    _draw(drawer, _structure(smiles), {})
    return bytes(drawer.GetDrawingText())


def _structure(smiles: str) -> Chem.Mol:
    """Return the molecule with 2D coordinates, ready to draw."""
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
    colour = RAISES if weight > 0 else LOWERS
    return tuple(1 - STRONGEST_TINT * abs(weight) * (1 - channel) for channel in colour)


def _bond_tints(mol: Chem.Mol, weights: Mapping[int, float]) -> dict[int, Colour]:
    """Give each bond between two atoms of one colour the fainter of their tints."""
    if not weights:
        return {}
    tints = {}
    for bond in mol.GetBonds():
        begin, end = weights.get(bond.GetBeginAtomIdx(), 0), weights.get(bond.GetEndAtomIdx(), 0)
        if begin * end > 0:
            tints[bond.GetIdx()] = _tint(min(begin, end, key=abs))
    return tints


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
    bonds = _bond_tints(mol, weights)
    drawer.DrawMolecule(
        mol, list(atoms), highlightAtomColors=atoms, highlightBonds=list(bonds), highlightBondColors=bonds
    )
    drawer.FinishDrawing()


def _paths(mol: Chem.Mol, width: int, height: int, weights: Mapping[int, float]) -> str:
    """Return one <path> for each style. RDKit repeats a long style on every line, at many times the size."""
    drawer = rdMolDraw2D.MolDraw2DSVG(width, height)
    drawer.drawOptions().clearBackground = False
    _draw(drawer, mol, weights)
    outlines: dict[str, list[str]] = defaultdict(list)
    for shape in fromstring(drawer.GetDrawingText()):
        if outline := shape.get("d") or _outline(shape):
            outlines[shape.get("style") or f"fill:{shape.get('fill')}"].append(outline)
    return "".join(f'<path d="{_compact(group)}" style="{style}"/>' for style, group in outlines.items())


def _compact(outlines: list[str]) -> str:
    """Join path data, and drop the spaces and zeros that SVG does not need."""
    path = " ".join([*" ".join(outlines).replace(",", " ").split(), ""]).replace(".0 ", " ")
    for step in "MLQCZ":
        path = path.replace(f" {step}", step).replace(f"{step} ", step)
    return path.rstrip()


def _outline(shape: Element) -> str:
    """Return the path data of a shape that is not a path, such as the ellipse of a tint."""
    from fontTools.pens.svgPathPen import SVGPathPen
    from fontTools.svgLib.path import PathBuilder, parse_path

    builder = PathBuilder()
    pen = SVGPathPen(None, lambda coordinate: f"{round(coordinate, 1):g}")
    if builder.add_path_from_element(shape):
        parse_path(builder.paths[0], pen)
    return str(pen.getCommands())
