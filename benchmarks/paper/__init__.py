"""The paper's comparison of architectures and its ablation, on public tables."""
