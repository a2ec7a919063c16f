"""Models of node memory, against a plain loop over the events."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.integrate

import jaxnre as nre
from jaxnre.base.bits import Stream, below
from jaxnre.methods.fitted import nested
from jaxnre.methods.streams import dgnn, dyrep, know_evolve, thige
from jaxnre.methods.streams.memory import Scan, codes
from jaxnre.nn.sequences import lstm_step
from tests.graphs import KEY, slow_but

slow = pytest.mark.slow

RNG = np.random.default_rng(0)
U = RNG.integers(12, size=150)
V = (U + RNG.integers(1, 4, size=150)) % 12
TIMES = 1_700_000_000 + np.sort(RNG.integers(90, size=150))
EVENTS = nre.from_events(U, V, TIMES, kinds=U % 2, ids=range(12), directed=True)
PACE = 150 / np.ptp(TIMES)


@functools.cache
def fitted(name, **settings):
    budget = {"num_samples": 200} if name == "thige" else {"num_epochs": 2, "batch_size": 20}
    return getattr(nre, name)(KEY, EVENTS, dim=4, **budget | settings)


def parts(embedding):
    return jax.tree.map(np.asarray, (nested(embedding)["weights"], nested(embedding)["memory"]))


def test_batches_hold_no_node_twice_and_keep_each_nodes_order():
    windows, order, levels = (np.asarray(x)[:150] for x in nre.sampling.event_batches(EVENTS, 20))
    ends, level_of = EVENTS.pairs, levels[np.argsort(order)]
    assert sorted(order) == list(range(150))
    for node in range(12):
        assert np.all(np.diff(level_of[np.any(ends == node, axis=1)]) > 0)
    for end in np.unique(windows)[:-1]:
        assert TIMES[end - 1] < TIMES[end]
        assert sorted(order[:end]) == list(range(end))
    assert levels.max() < 100


@pytest.mark.parametrize("name", slow_but(["jodie", "know_evolve"], "jodie"))
def test_batched_states_are_those_of_one_event_at_a_time(name):
    (w, memory), last, kinds = parts(fitted(name)), {}, np.zeros(12, int)
    states = np.array(codes(jnp.arange(12), 4))
    if name == "jodie":
        states[:] = w["start"] / np.linalg.norm(w["start"])
    for u, v, t in zip(U, V, TIMES, strict=True):
        old = states.copy()
        for role, (node, other) in enumerate([(u, v), (v, u)]):
            timed = np.log1p((t - last.get(node, t)) * PACE) / 4 * w["gap"][role].ravel()
            if name == "jodie":
                new = np.append(old[node], old[other]) @ w["cell"][role]
                new = np.tanh(new + timed + w["bias"].reshape(2, 4)[role])
                new /= np.linalg.norm(new)
            else:
                inputs = np.hstack([old[node], old[other], w["kinds"][kinds[node]]])
                new = np.tanh(timed + np.tanh(inputs @ w["inner"]) @ w["outer"])
            states[node], last[node], kinds[node] = new, t, u % 2
    np.testing.assert_allclose(memory["state"], states, atol=1e-3)


def test_jodie_projects_ahead_and_ranks_by_id():
    model = fitted("jodie")
    w, memory = parts(model)
    idle = TIMES[-1] + 50 - TIMES[(U == 3) | (V == 3)][-1]
    wanted = memory["state"][3] * (1 + np.log1p(idle * PACE) / 4 * w["drift"] + w["shift"])
    np.testing.assert_allclose(nre.vectors_at(model, TIMES[-1] + 50)[3], wanted, atol=1e-6)
    still = {f"weights/{x}": jnp.zeros(4) for x in ("drift", "shift")}
    still = dataclasses.replace(model, parameters=model.parameters | still)
    np.testing.assert_allclose(nre.vectors_at(still, TIMES[-1] + 50).vectors, memory["state"])
    hidden = 2 * model[3] @ w["left"] + w["hidden"] + 2 * model.vectors @ w["right"]
    scores = np.maximum(hidden, 0) @ w["out"][:, 0]
    best = nre.next_links(model, 3, 2, among=[1, 3, 5, 7])
    assert [node for node, _ in best] == sorted([1, 5, 7], key=lambda x: -scores[x])[:2]
    assert nre.next_links(model.select([7, 5, 3, 1]), 3, 2) == best
    with pytest.raises(nre.InputError, match="`select`"):
        nre.infer(EVENTS[:0], model.select([3, 1]))
    with pytest.raises(nre.InputError, match="earlier"):
        nre.infer(EVENTS, model)
    with pytest.raises(nre.InputError, match="directed=True"):
        nre.infer(dataclasses.replace(EVENTS, directed=False), model)


@slow
def test_an_event_is_scored_before_any_of_its_time_is_taken_in():
    events, model = jax.device_put(EVENTS.anonymous()), know_evolve.KnowEvolve(4, 2)
    scan, weights = Scan.of(events, model, 2), nested(fitted("know_evolve"))["weights"]
    carry, advance, count = scan.start(), jax.jit(Scan.advance), 0
    while scan.has_more(carry):
        first = int(carry[2])
        carry, batch = advance(scan, weights, carry, Stream.of(KEY))
        assert np.asarray(carry[0]["clock"]).sum(axis=1).max() <= max(
            TIMES[first] - TIMES[0] - 1, 0
        )
        count += int(batch[-1].sum())
    assert count == 150


@slow
@pytest.mark.parametrize("name", ["jodie", "dyrep", "dgnn", "know_evolve", "thige"])
def test_a_saved_model_takes_in_later_events_and_new_ids(name, tmp_path):
    fitted(name).save(tmp_path / "model.npz")
    later = nre.from_events(
        [1, "new", 2],
        [2, 1, "new"],
        TIMES[-1] + np.array([5, 9, 30]),
        kinds=[0, 1, 0],
        directed=True,
    )
    at_once = nre.infer(later, nre.load(tmp_path / "model.npz"))
    in_turn = nre.infer(later[1:], nre.infer(later[:1], fitted(name)))
    assert at_once.ids == [*range(12), "new"]
    np.testing.assert_allclose(at_once.vectors, in_turn.vectors, atol=1e-5)
    assert np.any(at_once[1] != fitted(name)[1])


@slow
@pytest.mark.parametrize("name", ["jodie", "dyrep", "dgnn"])
def test_the_pieces_in_which_events_come_do_not_matter(name):
    signs = np.where(np.arange(40) == 39, -1, 1)
    ends = [np.append(x[:39], x[0]) for x in (U, V)]
    times, in_turn = TIMES[-1] + 0.3 * np.arange(1, 41), fitted(name)
    at_once = nre.infer(nre.from_events(*ends, times, signs, directed=True), in_turn)
    for event in np.column_stack([*ends, times, signs])[..., None]:
        piece = nre.from_events(*event[:2].astype(int), *event[2:], directed=True)
        in_turn = nre.infer(piece, in_turn)
    np.testing.assert_allclose(in_turn.vectors, at_once.vectors, atol=1e-5)
    with pytest.raises(nre.InputError, match="already"):
        nre.infer(piece, in_turn)
    with pytest.raises(nre.InputError, match="earlier"):
        nre.infer(nre.from_events([0], [1], times[-1:] - 0.1, directed=True), in_turn)


@slow
def test_a_short_stream_trains_the_cell_and_one_time_is_refused():
    cells = [
        parts(fitted("jodie", batch_size=200, learning_rate=x))[0]["cell"] for x in (0.01, 0.1)
    ]
    assert not np.allclose(*cells)
    with pytest.raises(nre.InputError, match="finer times"):
        nre.jodie(KEY, nre.from_events(U, V, 0 * U))
    with pytest.raises(nre.InputError, match="already"):
        nre.infer(EVENTS.since(TIMES[-1]), fitted("jodie"))


@slow
def test_training_holds_nothing_for_each_event():
    def held(count):
        events = nre.from_events(np.resize(U, count), np.resize(V, count), np.arange(count))
        program = jax.jit(lambda x: nre.jodie(KEY, x).vectors).lower(events).compile()
        return program.memory_analysis().temp_size_in_bytes

    assert held(2**18) - held(2**12) < 64 * 2**18  # a few indices, where one state has 512 bytes


def test_an_undirected_model_ranks_by_both_ways():
    parameters = {
        "links/left": np.eye(3),
        "links/right": np.array([[0, 0, 9], [2, 0, 0], [1, 0, 0]]),
    }
    model = nre.Embedding(np.eye(3), "abc", parameters=parameters)
    assert nre.next_links(model, "a", among="bcc") == [("b", 2), ("c", 1)]
    model = dataclasses.replace(model, static_settings=(("directed", False),))
    assert nre.next_links(model, "a") == [("c", 5), ("b", 1)]


@slow
def test_thiges_histories_end_before_the_event():
    events = jax.device_put(EVENTS.anonymous())
    task = thige._started(KEY, events, thige._both_ways(events), thige.Habits(4, 2, 2, 50))[0]
    rows = np.asarray(jax.jit(thige.NextItems.draw)(task, Stream.of(KEY), 0)[0])[:128]
    numbers = below(Stream.of(KEY).words(jnp.arange(64))[0], jnp.int32(150))
    for line, time in zip(rows, np.tile(TIMES[np.asarray(numbers)], 2), strict=True):
        earlier = ((line[0] == U) | (line[0] == V)) & (time > TIMES)
        assert sorted(line[1:][line[1:] >= 0]) == sorted((U + V - line[0])[earlier])


@slow
def test_dyreps_strengths_follow_the_papers_rule():
    model, (u, v) = fitted("dyrep"), (0, 1)
    w, before = parts(model)
    after = parts(nre.infer(nre.from_events([u], [v], TIMES[-1:] + 1, directed=True), model))[1]
    old, new = (
        dict(zip(x["neighbours"][u], x["strengths"][u], strict=True)) for x in (before, after)
    )
    old.pop(0, None)
    old[v + 1] = 1 / len(old) + dyrep.intensities(w, *before["state"][[u, v]])[1]
    for neighbour, strength in old.items():
        assert float(new[neighbour]) == pytest.approx(float(strength / sum(old.values())), rel=1e-4)


@slow
def test_dyreps_intensities_and_strengths():
    w, memory = parts(fitted("dyrep", objective="point_process"))
    silent = w | {"source": 0 * w["source"], "target": 0 * w["target"]}
    rates = dyrep.intensities(silent, memory["state"], memory["state"])
    np.testing.assert_allclose(rates[0], np.exp(w["log_scales"]) * np.log(2), rtol=1e-6)
    np.testing.assert_allclose(memory["strengths"].sum(axis=1), 1, rtol=1e-5)
    for node, known in enumerate(memory["neighbours"]):
        assert set(known[known > 0] - 1) == {*V[node == U], *U[node == V]}


def test_the_rayleigh_density_has_mass_one_and_its_mean():
    waits = np.linspace(1e-4, 8, 4000)
    density = np.exp(np.subtract(*know_evolve.rayleigh(0.4, waits)))
    mass, mean = (scipy.integrate.trapezoid(density * waits**k, waits) for k in (0, 1))
    assert (mass, mean) == pytest.approx((1, np.sqrt(np.pi / (2 * np.exp(0.4)))), rel=1e-3)


@slow
def test_dgnn_is_an_lstm_at_no_gap_and_reaches_only_neighbours():
    (w, before), model = parts(fitted("dgnn")), dgnn.Dgnn(4, 8)
    record = before | {"gap": np.zeros(12), "role": np.zeros(12, int)}
    cell, output, *rest = np.split(record["own"], 4, axis=1)
    gates = np.hstack([model.message(w, record), output]) @ w["gates"][0] + w["gates_bias"][:16]
    np.testing.assert_allclose(
        model.renewed(w, record), np.hstack([*lstm_step(gates, cell), *rest]), atol=1e-6
    )
    later = nre.from_events([0], [1], TIMES[-1:] + 1, kinds=[0], directed=True)
    moved = np.any(nre.infer(later, fitted("dgnn")).vectors != fitted("dgnn").vectors, axis=1)
    assert np.flatnonzero(moved).tolist() == [0, 1, 2, 3, 4, 9, 10, 11]


@slow
def test_thige_ignores_batch_mates_padding_and_the_order_of_habits():
    model, rng = thige.Habits(4, 2, 2, 5), np.random.default_rng(0)
    real = np.arange(5) < np.array([[5], [3]])
    own, past = (
        rng.normal(size=(2, 4)),
        [rng.normal(size=(2, 5, 4)), *rng.integers(2, size=(2, 2, 5))],
    )
    layers = model.init(KEY, own, *past, real)
    both = model.apply(layers, own, *past, real)[0]
    noisy = [x[1:] + (~real[1:]).reshape(1, 5, *[1] * (x.ndim - 2)) for x in past]
    np.testing.assert_allclose(
        model.apply(layers, own[1:], *noisy, real[1:])[0], both[1:], atol=1e-5
    )
    turned = [x[:, [0, 1, 4, 2, 3]] for x in (*past, real)]
    np.testing.assert_allclose(model.apply(layers, own, *turned)[0], both, atol=1e-5)
