"""The default search on public data with a known cause withheld: python benchmarks/search/public.py DATA_FOLDER"""

import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import unobserved


def read(folder, name="data"):
    return pd.read_csv(next(folder.glob(f"{name}.csv*")))


def sample_network(folder, rows=2000):
    """Rows from a linear Gaussian network that is given by its parameters."""
    effects, variances = read(folder, "coefficients"), read(folder, "nodes").set_index("node").variance
    graph = nx.from_pandas_edgelist(effects, "cause", "effect", "coefficient", nx.DiGraph)
    graph.add_nodes_from(variances.index)
    rng, columns = np.random.default_rng(0), {}
    for node in nx.topological_sort(graph):
        driven = sum(edge["coefficient"] * columns[cause] for cause, edge in graph.pred[node].items())
        columns[node] = driven + rng.normal(0, variances[node] ** 0.5, rows)
    return pd.DataFrame(columns)


def hubs(truth, least=3):
    counts = truth.cause.value_counts()
    return sorted(counts.index[counts >= least])


def found(nodes, families):
    """How many families some node has mostly right, and how many nodes match no family."""
    right = np.array([[len(set(n.children) & f) > max(1, len(n.children) / 2) for f in families] for n in nodes], bool)
    right = right.reshape(len(nodes), len(families))
    return int(right.any(axis=0).sum()), int((~right.any(axis=1)).sum())


def report(label, cases, truth, **options):
    """`cases` are (table, withheld columns). A cause in `truth` that is not a column counts as withheld."""
    rows = []
    for table, withheld in cases:
        table = table.drop(columns=withheld)
        result = unobserved.discover(table, **options)
        families = [set(own) & set(table) for cause, own in truth.groupby("cause").effect if cause not in table]
        families = [family for family in families if len(family) > 1]
        claimed, false = found(result.hidden, families)
        listed, _ = found(result.hidden + result.candidates, families)
        score = unobserved.evaluate.compare(result, truth)
        rows.append((len(families), claimed, listed, false, score.adjacencies.f1))
    totals = " | ".join(str(int(total)) for total in np.sum(rows, axis=0)[:4])
    print(f"| {label} | {len(rows)} | {totals} | {np.mean(rows, axis=0)[4]:.2f} |", flush=True)


def main(root):
    print(
        "| Data | Runs | Hidden | Claimed | Claimed or candidate | Other claims | Adjacency F1 |\n" + "|---" * 7 + "|"
    )
    for name in ("bnlearn_ecoli70", "bnlearn_magic_niab"):
        table, truth = sample_network(root / name), read(root / name, "truth")
        report(f"{name}, whole", [(table, [])], truth)
        report(f"{name}, each hub withheld", [(table, [hub]) for hub in hubs(truth)], truth)
    for name, withheld in [
        ("netsim_sim1", ["X1"]),
        ("netsim_sim6", ["X1", "X6"]),
        ("netsim_sim8", []),
        ("netsim_sim10", []),
        ("holzinger_swineford", []),
    ]:
        label = name + (f", {' and '.join(withheld)} withheld" if withheld else "")
        report(label, [(read(root / name), withheld)], read(root / name, "truth"))
    folder = root / "beeline_vsc"
    replicates = [pd.read_csv(path) for path in [folder / "data.csv", *sorted(folder.glob("replicate*.csv"))]]
    report("beeline_vsc, whole", [(table, []) for table in replicates], read(folder, "truth"))
    report("beeline_vsc, Nkx22 withheld", [(table, ["Nkx22"]) for table in replicates], read(folder, "truth"))
    table, truth = read(root / "sachs"), read(root / "sachs", "truth")
    table["condition"] = read(root / "sachs", "conditions").astype(str).agg("-".join, axis=1)
    report("sachs by condition, whole", [(table, [])], truth, group="condition")
    report(
        "sachs by condition, each hub withheld", [(table, [hub]) for hub in hubs(truth, 2)], truth, group="condition"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
