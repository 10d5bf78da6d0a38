"""The architectures that the paper compares, each reading one SMILES for each row.

Shapes: n rows, b rows in a batch.
"""

import copy
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from rdkit import Chem
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from sklearn.model_selection import GroupShuffleSplit
from torch import Tensor, nn

BITS, RADIUS = 2048, 2
DENSE_WIDTHS = (256, 64)
WIDTH = 64  # Of an atom's or a token's state: a few hundred rows cannot train much more.
MESSAGE_ROUNDS, LAYERS, HEADS = 3, 2, 4
BATCH, RATE, DECAY, DROPOUT = 16, 1e-3, 0.01, 0.1
STOPPING_SHARE = 0.15  # Of the training fold's groups, set aside to choose the epoch.
MOST_EPOCHS, PATIENCE = 150, 20
TOKEN = re.compile(r"\[[^]]+]|Br|Cl|%\d\d|.")
BOND_KINDS = {Chem.BondType.DOUBLE: 1, Chem.BondType.TRIPLE: 2, Chem.BondType.AROMATIC: 3}  # Others are 0.


class Unavailable(Exception):
    """A pretrained encoder could not be loaded."""


class Dense(nn.Module):
    """Two hidden layers on fixed vectors."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.vectors = vectors
        first, second = DENSE_WIDTHS
        self.layers = nn.Sequential(
            nn.Linear(vectors.shape[1], first), nn.ReLU(), nn.Dropout(DROPOUT), _head(first, second)
        )

    def forward(self, rows: np.ndarray) -> Tensor:
        """Predict the (b,) standardised values of these rows."""
        return self.layers(self.vectors[rows])


class GraphNetwork(nn.Module):
    """Message passing along typed bonds, then the mean and the maximum over the atoms."""

    def __init__(self, graphs: Sequence[tuple[Tensor, Tensor]]) -> None:
        super().__init__()
        self.graphs = graphs
        self.atom = nn.EmbeddingBag(1 + max(int(atoms.max()) for atoms, _ in graphs), WIDTH)
        self.bond = nn.Embedding(1 + len(BOND_KINDS), WIDTH)
        self.updates = nn.ModuleList(
            nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
            for _ in range(MESSAGE_ROUNDS)
        )
        self.head = _head(2 * WIDTH, WIDTH)

    def forward(self, rows: np.ndarray) -> Tensor:
        """Predict the (b,) standardised values of these rows."""
        atoms, bonds = zip(*(self.graphs[row] for row in rows), strict=True)
        sizes = [len(part) for part in atoms]
        starts = np.cumsum([0, *sizes[:-1]]).tolist()
        sender, receiver = torch.cat([part[:, :2] + at for part, at in zip(bonds, starts, strict=True)]).T
        state, bond = self.atom(torch.cat(atoms)), self.bond(torch.cat(bonds)[:, 2])
        for update in self.updates:
            messages = (state.index_select(0, sender) + bond).relu()
            received = torch.zeros_like(state).index_add(0, receiver, messages)
            state = state + update(torch.cat([state, received], 1))
        return self.head(
            torch.stack([torch.cat([part.mean(0), part.amax(0)]) for part in state.split(sizes)])
        )


class Transformer(nn.Module):
    """An encoder of SMILES tokens with sinusoidal positions, then the mean over the tokens."""

    def __init__(self, sentences: Sequence[Tensor]) -> None:
        super().__init__()
        self.sentences = sentences
        self.token = nn.Embedding(1 + max(int(tokens.max()) for tokens in sentences), WIDTH)
        angles = torch.arange(max(map(len, sentences)))[:, None] / 1e4 ** (torch.arange(0, WIDTH, 2) / WIDTH)
        self.positions = torch.cat([angles.sin(), angles.cos()], 1)
        # Dropout inside attention would rule out torch's fused kernel, so only the head has any.
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, 0.0, batch_first=True, norm_first=True)
            for _ in range(LAYERS)
        )
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), _head(WIDTH, WIDTH))

    def forward(self, rows: np.ndarray) -> Tensor:
        """Predict the (b,) standardised values of these rows."""
        # Each half of a batch, by length, is padded apart: one long unit would multiply the cost of all.
        order = np.argsort([len(self.sentences[row]) for row in rows], kind="stable")
        pooled = [self._pooled(rows[half]) for half in np.array_split(order, 2) if len(half)]
        return self.head(torch.cat(pooled)[np.argsort(order)])

    def _pooled(self, rows: np.ndarray) -> Tensor:
        tokens = nn.utils.rnn.pad_sequence([self.sentences[row] for row in rows], batch_first=True)
        state, real = self.token(tokens) + self.positions[: tokens.shape[1]], tokens > 0
        for layer in self.layers:
            state = layer(state, src_key_padding_mask=~real)
        return (state * real[..., None]).sum(1) / real.sum(1, keepdim=True)


def _head(inputs: int, hidden: int) -> nn.Module:
    """From (b, inputs) to (b,)."""
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(hidden, 1), nn.Flatten(0)
    )


def fingerprints(smiles: Sequence[str]) -> Tensor:
    """Return (n, BITS) log(1 + count) of hashed Morgan fragments."""
    generator = GetMorganGenerator(radius=RADIUS, fpSize=BITS)
    counts = [generator.GetCountFingerprintAsNumPy(Chem.MolFromSmiles(text)) for text in smiles]
    return torch.from_numpy(np.array(counts, np.float32)).log1p()


def graphs(smiles: Sequence[str]) -> list[tuple[Tensor, Tensor]]:
    """Return each molecule's (atoms, 6) trait codes, and its (2 × bonds, 3) senders, receivers and kinds."""
    codes: dict[tuple[int, Any], int] = {}
    found = []
    for molecule in map(Chem.MolFromSmiles, smiles):
        atoms = [
            [codes.setdefault(trait, len(codes)) for trait in enumerate(_traits(atom))]
            for atom in molecule.GetAtoms()
        ]
        bonds = [
            (atom.GetIdx(), bond.GetOtherAtomIdx(atom.GetIdx()), BOND_KINDS.get(bond.GetBondType(), 0))
            for atom in molecule.GetAtoms()
            for bond in atom.GetBonds()
        ]
        found.append((torch.tensor(atoms), torch.tensor(bonds, dtype=torch.long).reshape(-1, 3)))
    return found


def _traits(atom: Chem.Atom) -> tuple[Any, ...]:
    bonding = atom.GetDegree(), atom.GetTotalNumHs(), atom.GetHybridization(), atom.GetIsAromatic()
    return atom.GetAtomicNum(), atom.GetFormalCharge(), *bonding


def sentences(smiles: Sequence[str]) -> list[Tensor]:
    """Return each SMILES as token codes. They start from 1, since 0 pads."""
    codes: dict[str, int] = {}
    return [
        torch.tensor([codes.setdefault(token, len(codes) + 1) for token in TOKEN.findall(text)])
        for text in smiles
    ]


def embeddings(smiles: Sequence[str], name: str) -> Tensor:
    """Return (n, d) the mean last state of a frozen encoder, named on the model hub or by its folder."""
    try:
        from transformers import AutoModel, AutoTokenizer

        encoder, tokenizer = AutoModel.from_pretrained(name).eval(), AutoTokenizer.from_pretrained(name)
    except (ImportError, OSError, ValueError) as error:
        cause: BaseException = error
        while cause.__cause__:  # The outer error blames the connection even when the hub refused.
            cause = cause.__cause__
        raise Unavailable(f"{name} could not be loaded: {cause}") from error
    # RoBERTa, which ChemBERTa is, keeps two of its positions for itself.
    longest = min(tokenizer.model_max_length, encoder.config.max_position_embeddings - 2)
    with torch.no_grad():
        inputs = (
            tokenizer(text, truncation=True, max_length=longest, return_tensors="pt") for text in smiles
        )
        return torch.cat([encoder(**tokens).last_hidden_state.mean(1) for tokens in inputs])


def standardised(vectors: Tensor, train: np.ndarray) -> Tensor:
    """Standardise the vectors by the mean and the spread of the training rows alone."""
    spread = vectors[train].std(0)
    return (vectors - vectors[train].mean(0)) / torch.where(spread > 1e-6, spread, 1.0)


def trained(
    build: Callable[[], nn.Module], train: np.ndarray, values: np.ndarray, groups: np.ndarray, seed: int
) -> Callable[[np.ndarray], np.ndarray]:
    """Train a network, and return a function that predicts rows in real units.

    `values` and `groups` are those of the rows `train` alone.
    """
    torch.manual_seed(seed)
    random, network = np.random.default_rng(seed), build()
    centre, spread = values.mean(), values.std()
    target = torch.tensor((values - centre) / spread, dtype=torch.float32)
    splitter = GroupShuffleSplit(1, test_size=STOPPING_SHARE, random_state=seed)
    fitting, stopping = next(splitter.split(train, groups=groups))
    optimiser = torch.optim.AdamW(network.parameters(), lr=RATE, weight_decay=DECAY, fused=True)

    @torch.no_grad()
    def predict(rows: np.ndarray) -> np.ndarray:
        network.eval()
        return centre + spread * torch.cat([network(batch) for batch in _batches(rows)]).double().numpy()

    least, best_epoch, best = math.inf, 0, {}
    for epoch in range(MOST_EPOCHS):
        network.train()
        for batch in _batches(random.permutation(fitting)):
            optimiser.zero_grad()
            nn.functional.mse_loss(network(train[batch]), target[batch]).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
        error = float(np.mean((predict(train[stopping]) - values[stopping]) ** 2))
        if error < least:
            least, best_epoch, best = error, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= PATIENCE:
            break
    network.load_state_dict(best)
    return predict


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, math.ceil(len(rows) / BATCH))
