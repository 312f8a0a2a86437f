"""From listings and node tables to networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import InputError
from tiewise.io import extras, files, roster, sources
from tiewise.io.options import ReadOptions
from tiewise.io.tables.edges import UNANSWERED
from tiewise.io.tables.grid import cell_text
from tiewise.io.tables.nodes import without_codes
from tiewise.network import Network
from tiewise.network.frames import as_pandas
from tiewise.network.join import join_nodes, separate_ends, set_modes
from tiewise.network.labels import as_labels, from_text, numbered, qualified
from tiewise.network.listing import Listing, find_column
from tiewise.network.meaning import Meaning
from tiewise.network.network import from_listing

_OWN = "\0own label"


@dataclass(frozen=True)
class ListedWave:
    """One listing, with the file that it came from and its name in a wave column."""

    source: Any
    name: Any
    listing: Listing


def networks(
    waves: Sequence[ListedWave],
    tables: Sequence[pd.DataFrame],
    options: ReadOptions,
    varying: Mapping[str, Any],
    open_roster: bool,
) -> list[Network]:
    """Return a network for each wave, all on the same nodes. With ``open_roster``, a matrix may lack some."""
    if options.two_mode is True and all(wave.listing.inferred and not wave.listing.first_mode for wave in waves):
        waves = _in_two_modes(waves)
    each = [[_settled(table, waves)] * len(waves) for table in tables]
    for k, table in enumerate(tables):
        if len(waves) > 1 and roster.wave_column(table, options):
            with files.naming(table.attrs.get("file")):
                names = [number if wave.name is None else wave.name for number, wave in enumerate(waves, 1)]
                each[k], listings = roster.by_wave(table, names, [wave.listing for wave in waves], options)
            waves = [replace(wave, listing=listing) for wave, listing in zip(waves, listings, strict=True)]
            open_roster = open_roster or not listings[0].inferred
            for own in each[k]:
                own.attrs = table.attrs | {"labelled": True}
    if len(waves) > 1:
        waves = _on_all_nodes(waves, bool(tables), options, open_roster)
    nets = [_network(wave, [own[k] for own in each], options, varying) for k, wave in enumerate(waves)]
    if options.directed is None and len({net.directed for net in nets}) > 1:
        told = [replace(wave, listing=wave.listing.noting(_SOME_ASYMMETRIC)) for wave in waves]
        directed = replace(options, directed=True)
        return [_network(wave, [own[k] for own in each], directed, varying) for k, wave in enumerate(told)]
    return nets


def _settled(table: pd.DataFrame, waves: Sequence[ListedWave]) -> pd.DataFrame:
    """Decide, by the ties, a table whose first row may be a header or a node."""
    if (settle := table.attrs.get("doubt")) is None:
        return table
    labels = {str(label) for wave in waves for label in wave.listing.nodes.index}
    with files.naming(table.attrs.get("file")):
        return settle(labels, not waves[0].listing.inferred)


_SOME_ASYMMETRIC = "Not every wave is symmetric, so all were read as directed."


def _in_two_modes(waves: Sequence[ListedWave]) -> list[ListedWave]:
    """Give every wave of a tie list all senders as its first mode, and all receivers as its second."""
    listings = [wave.listing for wave in waves]
    senders, receivers = ({str(x) for own in listings for x in own.nodes.index[own.ends[:, k]]} for k in range(2))
    clash = not senders.isdisjoint(receivers)
    return [replace(wave, listing=separate_ends(wave.listing, clash)) for wave in waves]


def _on_all_nodes(
    waves: Sequence[ListedWave], has_table: bool, options: ReadOptions, open_roster: bool
) -> list[ListedWave]:
    """Give every wave the nodes of all, where its source names only those that it mentions."""
    if not all(wave.listing.inferred or (open_roster and wave.listing.labelled) for wave in waves):
        return list(waves)
    if has_table and not open_roster and not waves[0].listing.first_mode:
        return list(waves)
    both = pd.concat([wave.listing.nodes.set_axis(wave.listing.nodes.index.astype(str)) for wave in waves])
    both = both[[name for name in [options.group] if name in both]][~both.index.duplicated()]
    both = both.set_axis(from_text(both.index)).rename_axis("id")
    both = both.sort_index() if both.index.dtype == np.int64 else both
    joined = [join_nodes(replace(wave.listing, inferred=True, first_mode=0), both) for wave in waves]
    if waves[0].listing.first_mode:
        first = {str(label) for wave in waves for label in wave.listing.nodes.index[: wave.listing.first_mode]}
        joined = [listing.in_modes(~both.index.astype(str).isin(first)) for listing in joined]
    inferred = open_roster or any(wave.listing.inferred for wave in waves)
    return [replace(wave, listing=replace(x, inferred=inferred)) for wave, x in zip(waves, joined, strict=True)]


def _network(
    wave: ListedWave, tables: Sequence[pd.DataFrame], options: ReadOptions, varying: Mapping[str, Any]
) -> Network:
    with files.naming(wave.source):
        first, meaning = extras.before(wave.listing, options)
        listing = replace(first, nodes=first.nodes.assign(**{_OWN: first.nodes.index})) if first.extras else first
        # A table without labels follows the source's order, or where the source has none, the other tables'.
        for table in sorted(tables, key=lambda table: ("bare" in table.attrs) == first.inferred):
            with files.naming(wave.source, table.attrs.get("file")):
                rows = _by_group(table, first, options)
                listing = join_nodes(listing, rows, options.join or _join_of(rows, listing)).noting(
                    *table.attrs.get("notes", ())
                )
        listing = set_modes(listing, options.two_mode)
        nodes = listing.nodes.copy(deep=False)
        nodes.attrs = {}
        silent = nodes.index[nodes.pop(UNANSWERED).eq(True)] if UNANSWERED in nodes else None
        own = pd.Index(nodes.pop(_OWN)) if _OWN in nodes else nodes.index
        listing = replace(listing, nodes=without_codes(nodes, options.na_values, varying))
        net = from_listing(listing, meaning, group=options.group, drop_between=options.drop_between)
        net = extras.after(net, first, own).mark(nonrespondents=silent)
    return _unqualified(net) if first.by_group else net


def _join_of(table: pd.DataFrame, listing: Listing) -> str | None:
    """A table without a header has labels only if its first column lists the nodes."""
    if "bare" not in table.attrs:
        return None
    first = table.iloc[:, 0].map(cell_text)
    lists = table.shape[1] > 1 and first.is_unique and listing.nodes.index.astype(str).isin(first).all()
    return "label" if lists and listing.labelled else "position"


def _by_group(table: pd.DataFrame, listing: Listing, options: ReadOptions) -> pd.DataFrame:
    """Give a table the labels ``group:label``, if the listing has such."""
    if not listing.by_group or "labelled" in table.attrs or (group := find_column(table, str(options.group))) is None:
        return table
    key = roster.label_column(table, [listing], group)
    labels = qualified(table[group], as_labels(table.index if key is None else table[key]))
    rest = table if key is None else table.drop(columns=key)
    return rest.rename(columns={group: options.group}).set_axis(labels.rename("id"))


def _unqualified(net: Network) -> Network:
    """Take the group off the labels if they are distinct without it."""
    groups = as_labels(net.attribute(str(net.group))).astype(str)
    bare = [label.removeprefix(f"{group}:") for label, group in zip(net.labels, groups, strict=True)]
    for count in (net.n_nodes, net.first_mode):
        if count and (labels := from_text([*bare[:count], *net.labels[count:]])).is_unique:
            return replace(net, node_table=net.node_table.set_axis(labels))
    return net.noting("Labels repeat between groups, so each was prefixed with its group.")


def covariate(name: str, source: Any, net: Network, ordered: bool, options: ReadOptions) -> Any:
    """Return a covariate as :meth:`Network.with_covariates` takes it. One without labels needs ``ordered`` nodes."""
    if not files.is_path(source):
        if not isinstance(source := as_pandas(source), pd.DataFrame | Network):
            _require_order(ordered)
        return source
    with files.naming(source):
        plain = ReadOptions(encoding=options.encoding, decimal=options.decimal, two_mode=net.two_mode or None)
        plain = sources.covariate_options(source, name, replace(plain, opened=options.opened))
        (found, *others) = sources.listings(source, plain, net.nodes.iloc[:, :0].rename_axis("id")).values()
        if others:
            raise InputError("A covariate's file must hold one wave. Give a list of files, one for each.")
        if not found.inferred and len(found.nodes) != net.n_nodes:
            raise InputError(f"The covariate has {len(found.nodes):,} nodes, but the network has {net.n_nodes:,}.")
        if not found.labelled:
            _require_order(ordered)
            found = replace(found, nodes=found.nodes.set_axis(net.labels))
        numeric = [] if found.ties is None else list(found.ties.select_dtypes(["number", "bool"]).columns)
        directed = True if found.matrix else found.directed if found.directed is not None else net.directed
        given = from_listing(found, Meaning(directed, values=bool(numeric)))
        net.positions(given.labels)
        return given


def has_one_order(net: Network, listed: Listing, has_table: bool) -> bool:
    """Say whether the source and the node table leave no doubt about the order of the nodes."""
    if listed.inferred:
        return has_table or net.labels.equals(numbered(net.n_nodes))
    own, final = listed.nodes.index.astype(str), net.labels.astype(str)
    by_position = (listed.matrix and not listed.labelled) or not own.isin(final).all()
    return by_position or own.equals(final)


def _require_order(ordered: bool) -> None:
    if not ordered:
        raise InputError(
            "A covariate without labels goes by position, but the order of the nodes is not certain here. Give it "
            "row and column labels, or give a node table in the same order as the matrices."
        )
