"""Domains: groups of items, such as tender joints or nails, that measure one thing."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from pyrheum.core.arguments import names_in
from pyrheum.core.errors import DataError, quoted

Domains = Mapping[str, Sequence[Hashable]]

OTHER = "other items"
# More prefixes than this, or than one for every three items, are names and not domains.
_MOST_PREFIXES = 15


def named_domains(names: list[Hashable], domains: Domains | None) -> dict[str, list[Hashable]]:
    """Group all items as given, else by their names up to the first underscore, else not at all."""
    if domains is None:
        by_prefix: dict[str, list[Hashable]] = {}
        for name in names:
            by_prefix.setdefault(str(name).partition("_")[0], []).append(name)
        return by_prefix if 1 < len(by_prefix) <= min(len(names) / 3, _MOST_PREFIXES) else {}
    if not isinstance(domains, Mapping):
        raise DataError("domains must list items by domain, as in {'hands': ['mcp2', 'mcp3']}.")
    groups = {str(domain): names_in(members) for domain, members in domains.items()}
    listed, known = Counter(name for members in groups.values() for name in members), set(names)
    if unknown := [name for name in listed if name not in known]:
        raise DataError(f"domains names {quoted(unknown)}, which the model has no item for.")
    if twice := [name for name, count in listed.items() if count > 1]:
        raise DataError(f"domains lists {quoted(twice)} twice. An item belongs to one domain.")
    if listed:
        groups[OTHER] = groups.get(OTHER, []) + [name for name in names if name not in listed]
    return {domain: members for domain, members in groups.items() if members}
