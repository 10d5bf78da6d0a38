"""Pictures of monomers, repeat units and groups."""

from collections import defaultdict
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring

from rdkit import Chem
from rdkit.Chem import rdCoordGen, rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D
from rdkit.Chem.rdMolDescriptors import CalcNumBridgeheadAtoms

from coflab.chem.molecules import read_smiles

# Okabe and Ito's blue and orange, which every kind of colour vision tells apart.
RAISES, LOWERS = (0.0, 0.447, 0.698), (0.902, 0.624, 0.0)
STRONGEST_TINT = 0.6  # Any deeper, and the atom's symbol is lost in it.
FAINTEST_SHOWN = 0.05
LONGEST_BOND = 28  # Pixels, so that hydrazine is not drawn as large as a porphyrin.
# Dark enough to read on white and in print: RDKit's own sulfur and fluorine are not.
ELEMENT_COLOURS = {7: (0.0, 0.3, 0.65), 8: (0.75, 0.25, 0.0), 9: (0.0, 0.5, 0.4), 16: (0.55, 0.42, 0.0)}

Colour = tuple[float, ...]


def svg(smiles: str, width: int, height: int, weights: Mapping[int, float] | None = None) -> str:
    """An <svg> element. `weights` tint atoms of `read_smiles`: from orange at -1 to blue at 1."""
    shown = {atom: weight for atom, weight in (weights or {}).items() if abs(weight) >= FAINTEST_SHOWN}
    return _svg(_structure(smiles), width, height, shown)


def symbol(smiles: str, width: int, height: int, name: str) -> str:
    """The same as a <symbol>, which a page can use many times."""
    return _svg(_structure(smiles), width, height, {}, symbol_id=name)


def png(smiles: str, width: int, height: int) -> bytes:
    """The molecule on white, for a spreadsheet."""
    drawer = rdMolDraw2D.MolDraw2DCairo(width, height)
    _draw(drawer, _structure(smiles), {})
    return bytes(drawer.GetDrawingText())


def _structure(smiles: str) -> Chem.Mol:
    mol = read_smiles(smiles)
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


def _svg(mol: Chem.Mol, width: int, height: int, weights: Mapping[int, float], symbol_id: str = "") -> str:
    """RDKit repeats a long style on every line. One path for each style is a fraction of the size."""
    from fontTools.pens.svgPathPen import SVGPathPen
    from fontTools.svgLib.path import PathBuilder, parse_path

    drawer = rdMolDraw2D.MolDraw2DSVG(width, height)
    drawer.drawOptions().clearBackground = False
    _draw(drawer, mol, weights)
    pens: dict[str, SVGPathPen] = defaultdict(lambda: SVGPathPen(None, lambda at: f"{round(at, 1):g}"))
    for shape in fromstring(drawer.GetDrawingText()):
        outline = PathBuilder()
        if outline.add_path_from_element(shape):
            parse_path(outline.paths[0], pens[shape.get("style") or f"fill:{shape.get('fill')}"])
    picture = Element("symbol" if symbol_id else "svg", viewBox=f"0 0 {width} {height}")
    alone = {"xmlns": "http://www.w3.org/2000/svg", "width": str(width), "height": str(height)}
    picture.attrib |= {"id": symbol_id} if symbol_id else alone
    for style, pen in pens.items():
        SubElement(picture, "path", d=pen.getCommands(), style=style)
    return tostring(picture, "unicode")
