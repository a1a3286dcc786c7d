"""Goals that can swap their events, which the search need not try in every order."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise


def twin_order(
    options: Sequence[int], edges: Sequence[tuple[int, int]], unlike: frozenset[int]
) -> list[tuple[int, int]]:
    """Pairs of goals of which the first may be assumed to have the earlier event, without losing every solution.

    Chains are twins if they have the same options link by link and hang between the same goals. Sorting each link's
    events across twin chains keeps all edges. Goals in `unlike` are nobody's twin.
    """
    before: dict[int, list[int]] = defaultdict(list)
    after: dict[int, list[int]] = defaultdict(list)
    for a, b in edges:
        after[a].append(b)
        before[b].append(a)
    links = {a: b for a, b in edges if len(after[a]) == len(before[b]) == 1 and a not in unlike and b not in unlike}
    families: dict[Hashable, list[list[int]]] = defaultdict(list)
    for head in sorted(set(range(len(options))) - unlike - set(links.values())):
        chain = [head]
        while chain[-1] in links:
            chain.append(links[chain[-1]])
        families[tuple(options[goal] for goal in chain), tuple(before[head]), tuple(after[chain[-1]])].append(chain)
    return [
        pair
        for chains in families.values()
        for left, right in pairwise(chains)
        for pair in zip(left, right, strict=True)
    ]
