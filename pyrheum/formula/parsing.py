"""Formulas. formulaic expands their operators; it never sees, or evaluates, a variable."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pyrheum.core.errors import DataError, quoted
from pyrheum.formula.variables import ROLES, Variable

MOST_TERMS = 100_000
_EXAMPLE = 'Write it as "outcome ~ age + log(crp)", with backticks round a name that has spaces.'

# Most formulas only add up names and simple calls. Those are read without importing formulaic.
_NAME = r"[A-Za-z_][A-Za-z0-9_.]*+"
_CALL = rf"{_NAME}\([A-Za-z0-9_., =]*+\)"
_OPERAND = rf" *+(?:{_CALL}|{_NAME}|\.) *+"
_PLAIN_SUM = re.compile(rf"(?:{_OPERAND}~)?{_OPERAND}(?:\+{_OPERAND})*+")
_PLAIN_TOKEN = re.compile(
    rf"(?P<PYTHON>{_CALL})|(?P<NAME>{_NAME})|(?P<VALUE>\.)|(?P<OPERATOR>[~+])"
)
_PACKAGE = re.compile(
    r"""(?P<text>`[^`]*`|"[^"]*"|'[^']*')|\b(?:base|stats|splines|survival|rms)::"""
)

Term = tuple[int, ...]
NO_OUTCOME = Variable("", ())
# What only some models take, and a caller has to allow. "1" is a formula without predictors.
EXTRAS = (*ROLES, "1")


@dataclass(frozen=True)
class Formula:
    """A formula with its operators expanded. Each term is a product of some ``variables``."""

    text: str
    outcome: Variable
    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]
    intercept: bool
    offsets: tuple[Variable, ...] = ()
    strata: tuple[Variable, ...] = ()

    @property
    def right_side(self) -> tuple[Variable, ...]:
        """The offsets, the strata and then the variables."""
        return (*self.offsets, *self.strata, *self.variables)

    @cached_property
    def columns(self) -> list[str]:
        """The columns from which the right side is computed."""
        return list(dict.fromkeys(name for each in self.right_side for name in each.columns))

    @cached_property
    def compared(self) -> set[str]:
        """The columns that meet a threshold, in a comparison or ``cut``."""
        return {name for each in self.right_side if each.compares for name in each.columns}

    @property
    def factors(self) -> set[str]:
        """The columns that the formula declares to be categorical, as ``factor(site)`` does."""
        return {name for each in self.right_side for name in each.factor_columns}

    @property
    def bare(self) -> set[str]:
        """The columns that are used as they are."""
        return {each.label for each in self.variables if each.tree is None}


def formula_of(names: list[str]) -> Formula:
    """Return the one-sided formula that adds up some columns, or none."""
    terms = tuple((i,) for i in range(len(names)))
    variables = tuple(map(Variable.column, names))
    return Formula("~ " + " + ".join(names), NO_OUTCOME, variables, terms, True)


def parse_covariates(text: str, available: Collection[str]) -> tuple[Formula, list[str]]:
    """Read a one-sided formula, with or without its tilde, as ``parse_formula`` reads a whole."""
    tokens = _tokens(text.strip().removeprefix("~"))
    if any("~" in token.token and not _is_variable(token) for token in tokens):
        raise DataError(f'Covariates take no outcome, but are {text!r}. Write "~ age + log(crp)".')
    return _parsed(text, NO_OUTCOME, tokens, available, ())


def parse_formula(
    text: str, available: Collection[str], *, allow: Collection[str] = ()
) -> tuple[Formula, list[str]]:
    """Return the formula, in R's order, and all the columns it names, subtracted ones too.

    A dot stands for all the ``available`` columns that are not in the outcome. ``allow`` names
    the ``EXTRAS`` that the caller deals with; the rest are refused.
    """
    tokens = _tokens(text)
    if len(tokens) < 3 or not tokens[1].token.startswith("~") or not _is_variable(tokens[0]):
        raise DataError(f"The formula {text!r} needs one outcome, ~, then predictors. {_EXAMPLE}")
    tokens[1].token = tokens[1].token[1:]  # A sign after the tilde is in the same token.
    right = [token for token in tokens[1:] if token.token]
    return _parsed(text, _variable(tokens[0]), right, available, allow)


def _parsed(
    text: str,
    outcome: Variable,
    right: list["_Token"],
    available: Collection[str],
    allow: Collection[str],
) -> tuple[Formula, list[str]]:
    seen: dict[tuple[str, ...], tuple[int, Variable]] = {}

    def numbered(variable: Variable) -> int:
        return seen.setdefault(variable.key, (len(seen), variable))[0]

    # Each piece is an operator, a number, or the variables that one token stands for.
    pieces: list[str | list[int]] = []
    named = {id(token): _variable(token) for token in right if _is_variable(token)}
    with_roles = [each for each in named.values() if each.function in ROLES]
    _check_roles(outcome, with_roles, allow)
    taken = {name for each in (outcome, *with_roles) for name in each.columns}
    for token in right:
        if token.token == "." and token.kind == "VALUE":
            rest = (name for name in available if name not in taken)
            pieces.append([numbered(Variable.column(name)) for name in rest])
        elif _is_variable(token):
            pieces.append([numbered(named[id(token)])])
        else:
            pieces.append(token.token)
    variables = [variable for _, variable in seen.values()]
    terms, intercept = _expanded(text, pieces)
    offsets, strata = (_with_role(role, variables, terms) for role in ("offset", "strata"))
    if with_roles:
        terms = [term for term in terms if variables[term[0]].function not in ROLES]
    if not terms and not ("1" in allow and (intercept or offsets)):
        raise DataError(f"The formula {text!r} has no predictors. {_EXAMPLE}")

    used = {old: new for new, old in enumerate(sorted({i for term in terms for i in term}))}
    if len(used) < len(variables):
        terms = [tuple(used[i] for i in term) for term in terms]
    kept = tuple(variables[i] for i in used)
    formula = Formula(text, outcome, kept, tuple(terms), intercept, offsets, strata)
    if outcome.function == "Surv":
        ending = [name for each in outcome.arguments[-2:] for name in each.columns]
        if leaked := [name for name in ending if name in formula.columns]:
            raise DataError(
                f"{quoted(leaked)} is part of the outcome {outcome.label}, so it cannot be a "
                "predictor too. Leave it out."
            )
    # A change from baseline may have the baseline as a predictor, but not both its ends.
    if outcome.columns and set(outcome.columns) <= set(formula.columns):
        step = "" if outcome.tree is None else f" Leave {quoted(outcome.columns[:1])} out."
        raise DataError(f"{outcome.label!r} is the outcome, so it cannot be a predictor too.{step}")
    return formula, [name for each in (outcome, *variables) for name in each.columns]


def _check_roles(outcome: Variable, right: list[Variable], allow: Collection[str]) -> None:
    for variable in (outcome, *right):
        role = variable.function
        if role not in ROLES:
            continue
        if (role == "Surv") != (variable is outcome):
            raise DataError(f"The formula cannot use {variable.label} on that side of the ~.")
        if role not in allow:
            raise DataError(f"The formula cannot use {variable.label}: this model has no {role}().")
        if any(each.learns for each in variable.arguments):
            raise DataError(f"{variable.label} depends on other rows. Make it a column.")


def _with_role(role: str, variables: list[Variable], terms: list[Term]) -> tuple[Variable, ...]:
    own = {i for i, variable in enumerate(variables) if variable.function == role}
    found = [term for term in terms if own.intersection(term)] if own else []
    if any(len(term) > 1 for term in found):
        raise DataError(f"The formula cannot use {role}() in an interaction. Add it with +.")
    return tuple(variables[i] for (i,) in found)


@dataclass
class _Token:
    token: str
    kind: str  # As formulaic names them: NAME, PYTHON for a call, VALUE or OPERATOR.


def _tokens(text: str) -> list[_Token]:
    if not isinstance(text, str):
        raise DataError(f"The formula must be text, not a {type(text).__name__}. {_EXAMPLE}")
    if "::" in text:
        text = _PACKAGE.sub(lambda found: found["text"] or "", text)
    if not _PLAIN_SUM.fullmatch(text):
        return _formulaic_tokens(text)
    found = _PLAIN_TOKEN.finditer(text)
    return [_Token(each.group(), str(each.lastgroup)) for each in found]


def _formulaic_tokens(text: str) -> list[_Token]:
    from formulaic.errors import FormulaicError
    from formulaic.parser.algos.tokenize import tokenize

    try:
        return [_Token(each.token, each.kind.name) for each in tokenize(text)]
    except FormulaicError as error:
        raise _unreadable(text) from error


def _is_variable(token: _Token) -> bool:
    return token.kind in ("NAME", "PYTHON")


def _variable(token: _Token) -> Variable:
    read = Variable.column if token.kind == "NAME" else Variable.expression
    return read(token.token)


def _unreadable(text: str) -> DataError:
    return DataError(f"The formula {text!r} cannot be read. {_EXAMPLE}")


def _expanded(text: str, pieces: list[str | list[int]]) -> tuple[list[Term], bool]:
    """Return the terms, main effects first, and whether there is an intercept."""
    operands = [piece for piece in pieces[::2] if isinstance(piece, list)]
    if len(pieces) == 2 * len(operands) - 1 and all(piece == "+" for piece in pieces[1::2]):
        return list(dict.fromkeys((i,) for each in operands for i in each)), True

    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    # The dot stays a dot, since formulaic takes quadratic time over a long sum.
    dot = next((piece for piece in pieces if isinstance(piece, list) and len(piece) != 1), [])
    words = [p if isinstance(p, str) else f"v{p[0]}" if len(p) == 1 else "." for p in pieces]
    skeleton = " ".join("%in%" if word == "in" else word for word in words)
    parser = DefaultFormulaParser(feature_flags=DefaultFormulaParser.FeatureFlags.NONE)
    context = {"__formulaic_variables_available__": [f"v{i}" for i in dot]}
    try:
        tree = parser.get_ast(skeleton, context=context)
        _require_few_terms(text, tree, len(dot))
        expansion: Iterable[Any] = parser.get_terms(skeleton, context=context).root
        products = [[factor.expr for factor in term.factors] for term in expansion]
        terms = [tuple(sorted(_number(f) for f in each)) for each in products if each != ["1"]]
    except DataError:
        raise
    except (FormulaicError, ValueError, TypeError, AttributeError, StopIteration) as error:
        raise _unreadable(text) from error
    return sorted(terms, key=len), ["1"] in products


def _number(placeholder: str) -> int:
    if not placeholder.startswith("v"):
        raise ValueError("only variables can be multiplied")
    return int(placeholder[1:])


def _require_few_terms(text: str, tree: Any, dot: int) -> None:
    """Bound the work of expanding the operators before doing it."""
    nodes = [tree]
    for node in nodes:
        nodes.extend(getattr(node, "args", ()))
    size: dict[int, int] = {}
    for node in reversed(nodes):
        symbol = node.operator.symbol if hasattr(node, "operator") else ""
        sizes = [size[id(argument)] for argument in getattr(node, "args", ())]
        if symbol in ("^", "**"):
            count = max(sizes[0], 2) ** min(int(node.args[1].token), 64)
        elif symbol == ":":
            count = sizes[0] * sizes[1]
        elif symbol == "*":
            count = sizes[0] * sizes[1] + sum(sizes)
        else:
            count = dot if symbol == "." else sum(sizes) or 1
        if count > MOST_TERMS:
            raise DataError(
                f"The formula {text!r} multiplies out to more than {MOST_TERMS:,} terms. "
                "Name the interactions that you need."
            )
        size[id(node)] = count
