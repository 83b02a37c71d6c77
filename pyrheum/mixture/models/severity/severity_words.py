"""What a severity model says of itself."""

import pandas as pd

from pyrheum.core import references
from pyrheum.core.account import Step
from pyrheum.core.codebook import Codebook
from pyrheum.core.errors import counted, quoted
from pyrheum.core.headings import Heading
from pyrheum.core.prose import joined
from pyrheum.mixture.models.severity.skeleton import Skeleton

_EXAMPLES, _MOST_NAMED = 3, 6
_UNNAMED = "domain "  # How the name of a domain begins, if it was found from correlations.

SEVERITY_HEADINGS = {
    "severity": Heading(
        "Severity", "in standard deviations from the whole cohort's mean", "{:+z.1f}".format
    ),
    "differs_in": Heading(
        "Differs in", "how much it is affected, which sites are affected, both or neither"
    ),
    "items": Heading("Items"),
    "including": Heading("Such as"),
}
ONLY_IN_LEVEL = (
    "These classes differ only in how much, so they are at most levels of severity, and not kinds "
    "of disease. plot('severity') shows how far they overlap."
)


def domains_table(skeleton: Skeleton, codebook: Codebook) -> pd.DataFrame:
    """Count each domain's items, and name a few."""
    members: list[list[str]] = [[] for _ in skeleton.domains]
    for domain, names in zip(skeleton.domain_of_item, skeleton.recoding.sources, strict=True):
        members[domain] += map(codebook.variable, names)
    examples = ["; ".join(names[:_EXAMPLES]) for names in members]
    return pd.DataFrame(
        {"domain": skeleton.domains, "items": [*map(len, members)], "including": examples}
    )


def domain_titles(skeleton: Skeleton, codebook: Codebook) -> list[str]:
    """Name the domains. One that has only a number is known by its first items."""
    rows = domains_table(skeleton, codebook)[["domain", "including"]].to_numpy()
    return [f"{name} ({items})" if name.startswith(_UNNAMED) else name for name, items in rows]


def continuum_details(skeleton: Skeleton) -> list[str]:
    """Say what to make of patients who differ only by degree."""
    domains = skeleton.domains
    if len(domains) == 1:
        return ["One severity runs through the items. Report it as a score, and not as classes."]
    named = len(domains) <= _MOST_NAMED and not domains[0].startswith(_UNNAMED)
    which = f": {joined(domains)}" if named else ""
    return [
        f"Patients have a separate severity in each of {len(domains)} domains{which}.",
        "Report these as scores, and not as classes.",
    ]


def recoding_notes(skeleton: Skeleton, codebook: Codebook) -> list[str]:
    """Say which items were joined, or left out."""
    recoding, notes = skeleton.recoding, []
    if bundles := recoding.bundles:
        example = [codebook.variable(recoding.items.names[item]) for item in bundles[0].members]
        notes.append(
            "Items that go together more than the others explain count as one, by their total, in "
            f"{counted(len(bundles), 'bundle')}, such as {quoted(example)}."
        )
    if recoding.omitted:
        notes.append(
            "Left out, since each goes with one item of another domain so closely that the two "
            f"would make a class: {quoted(map(codebook.variable, recoding.omitted))}."
        )
    return notes


def severity_steps(skeleton: Skeleton, item_kinds: str, k: int) -> list[Step]:
    """Say what the model is, and what was done to the items."""
    recoding, domains = skeleton.recoding, skeleton.domains
    if skeleton.flat:
        sentence = f"A latent class model took {item_kinds} as independent within each class."
        steps = [Step(sentence, [references.GOODMAN_1974])]
    else:
        where = f" in each of {len(domains)} correlated domains" if len(domains) > 1 else ""
        sentence = (
            f"A factor mixture model of {item_kinds} gave each patient a continuous severity"
            f"{where}, which was {'allowed to be skewed' if skeleton.skewed else 'normal'}."
        )
        steps = [Step(sentence, [references.LUBKE_2005])]
        if k > 1:
            where = "in every domain" if skeleton.all_own else "where that lowered BIC"
            steps.append(
                Step(f"Each class had its own mean severity, and its own pattern of items {where}.")
            )
    if recoding.scales:
        steps.append(
            Step(
                "Measurements entered as normal scores, or as grades if they were counts or had "
                "many ties."
            )
        )
    if recoding.bundles:
        bundles = counted(len(recoding.bundles), "group")
        steps.append(Step(f"Closely related items entered by their totals, in {bundles}."))
    if recoding.omitted:
        omitted = counted(len(recoding.omitted), "item")
        steps.append(
            Step(f"The model left out {omitted} that closely followed one of another domain.")
        )
    return steps
