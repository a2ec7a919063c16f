"""Rebuild a table or a figure from its data. Without a name, list them all."""

import argparse
import inspect
from pathlib import Path

from experiments import (
    arope,
    attributes,
    comparison,
    defaults,
    dynamic,
    epidemics,
    granularity,
    growth,
    learned,
    limits,
    networks,
    neural,
    observed,
    progress,
    report,
    roles,
    scale,
    structure,
    tables,
    text,
    throughput,
    typed,
    updates,
    walklets,
)

EXPERIMENTS = {
    function.__name__: function
    for function in [
        tables.deepwalk,
        tables.grarep,
        tables.node2vec,
        tables.netmf,
        tables.neu,
        arope.arope_airports,
        arope.arope_links,
        walklets.walklets,
        roles.spae_karate,
        roles.cl_walk_karate,
        roles.airports,
        roles.guidance,
        epidemics.epirep,
        epidemics.communities,
        epidemics.rankings,
        epidemics.eon,
        granularity.harp,
        granularity.scales,
        granularity.motifs,
        learned.learned_orders,
        progress.stages,
        progress.estimates,
        growth.degrees,
        growth.new_nodes,
        attributes.fsada,
        attributes.fsada_modules,
        attributes.fsada_settings,
        attributes.attributes,
        attributes.labels,
        networks.networks,
        networks.unseen,
        structure.wiki,
        structure.clusters,
        structure.directions,
        structure.slices,
        structure.whole_graphs,
        structure.matching,
        text.text_links,
        text.m10,
        text.topics,
        text.sentences,
        typed.typed,
        typed.coupled_links,
        typed.edge_labels,
        typed.anomalies,
        observed.next_users,
        observed.cascade_growth,
        dynamic.edge_bank,
        dynamic.forecasts,
        dynamic.drift,
        dynamic.dane,
        dynamic.refitting,
        dynamic.ctdne,
        dynamic.htne,
        dynamic.netwalk,
        dynamic.all_pairs,
        dynamic.triads,
        neural.event_models,
        neural.snapshot_models,
        neural.shopping,
        neural.evolvegcn,
        neural.addgraph,
        neural.traffic,
        neural.facts,
        updates.events_per_second,
        updates.updates,
        updates.temporal_walks,
        limits.limits,
        throughput.samples,
        throughput.topic_passes,
        comparison.comparison,
        defaults.ranks,
        defaults.gensim,
        defaults.methods,
        scale.routes,
    ]
}


def main() -> None:
    """Run the experiments that the command line names."""
    parser = argparse.ArgumentParser(prog="python -m experiments", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--figures", type=Path, default="figures", help="the folder to save into")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in EXPERIMENTS]:
        parser.error(f"no such experiment: {unknown[0]}. Choose from {', '.join(EXPERIMENTS)}.")
    for name in options.names or EXPERIMENTS:
        summary = inspect.getdoc(EXPERIMENTS[name]).partition("\n")[0]
        if not options.names:
            print(f"{name:{max(map(len, EXPERIMENTS))}}  {summary}")
            continue
        print(f"\n## {name}\n\n{summary}", flush=True)
        if figure := EXPERIMENTS[name]():
            report.save(figure, options.figures / f"{name}.png")


if __name__ == "__main__":
    main()
