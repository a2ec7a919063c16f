"""A functional JAX toolkit for network representation learning."""

from jaxnre import (
    datasets as datasets,
    evaluate as evaluate,
    linalg as linalg,
    methods as methods,
    nn as nn,
    plot as plot,
    proximity as proximity,
    sampling as sampling,
    training as training,
)
from jaxnre.base.errors import (
    ComputationError as ComputationError,
    InputError as InputError,
    JaxnreError as JaxnreError,
    Status as Status,
    TableMismatch as TableMismatch,
    TooLargeError as TooLargeError,
    UnknownIdError as UnknownIdError,
)
from jaxnre.base.mesh import gathered as gathered, sharded as sharded
from jaxnre.evaluate.decoders import next_links as next_links
from jaxnre.evaluate.tracking import track as track
from jaxnre.graph import (
    CascadeGraphs as CascadeGraphs,
    CascadeLog as CascadeLog,
    Change as Change,
    Dataset as Dataset,
    Embedding as Embedding,
    Events as Events,
    Graph as Graph,
    Ids as Ids,
    Snapshots as Snapshots,
    SparseFeatures as SparseFeatures,
    block_model as block_model,
    from_arcs as from_arcs,
    from_cascade_graphs as from_cascade_graphs,
    from_cascades as from_cascades,
    from_edges as from_edges,
    from_events as from_events,
    from_jraph as from_jraph,
    from_labelled_edges as from_labelled_edges,
    from_networkx as from_networkx,
    from_relations as from_relations,
    from_scipy as from_scipy,
    from_snapshots as from_snapshots,
    from_texts as from_texts,
    join_labels as join_labels,
    karate_club as karate_club,
    labelled_edges as labelled_edges,
    observe_cascades as observe_cascades,
    ring as ring,
    star as star,
)
from jaxnre.io import (
    Checkpoint as Checkpoint,
    load as load,
    read_cascades as read_cascades,
    read_events as read_events,
    read_features as read_features,
    read_graph as read_graph,
    read_graph_set as read_graph_set,
    read_labelled_edges as read_labelled_edges,
    read_labels as read_labels,
    read_texts as read_texts,
    read_typed_graph as read_typed_graph,
    save as save,
)
from jaxnre.methods import DirectionDropped as DirectionDropped
from jaxnre.methods.anomalies.anomaly_embedding import anomaly_scores as anomaly_scores
from jaxnre.methods.cascades.cdk import spread_scores as spread_scores
from jaxnre.methods.cascades.deepcas import predict_growth as predict_growth
from jaxnre.methods.epidemics.spreading import (
    epidemic_communities as epidemic_communities,
    influence as influence,
    spread_labels as spread_labels,
    spreading_rate as spreading_rate,
    vulnerability as vulnerability,
)
from jaxnre.methods.evolving.netwalk import edge_anomalies as edge_anomalies
from jaxnre.methods.granularity.estimate import estimate_seconds as estimate_seconds
from jaxnre.methods.granularity.harp import harp_levels as harp_levels
from jaxnre.methods.granularity.learned import learn_arope as learn_arope, learn_neu as learn_neu
from jaxnre.methods.granularity.progressive import progressive as progressive
from jaxnre.methods.growth.alignment import align as align
from jaxnre.methods.growth.extension import extend as extend
from jaxnre.methods.inference import infer as infer
from jaxnre.methods.relations.transnet import edge_label_scores as edge_label_scores
from jaxnre.methods.sequences.stgcn import next_signals as next_signals
from jaxnre.methods.streams.jodie import vectors_at as vectors_at
from jaxnre.methods.table import *  # noqa: F403
from jaxnre.methods.text.cane import context_vectors as context_vectors
from jaxnre.methods.topics.model import top_words as top_words
from jaxnre.methods.typed.eoe import coupled_scores as coupled_scores
from jaxnre.methods.typed.pte import EdgesDropped as EdgesDropped
from jaxnre.proximity import graphlet_degrees as graphlet_degrees
