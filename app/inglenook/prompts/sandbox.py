"""Jinja's sandbox, which bounds neither time nor memory, with bounds on both.

A single step can't be interrupted. So values stay in proportion to the input, and a step that
could multiply them is sized before it is taken.
"""

import re
import time
from collections.abc import Callable, Iterable, MappingView, Sequence, Sized
from functools import wraps
from itertools import islice
from types import GeneratorType
from typing import Any, TypeVar

import psutil
from jinja2 import Template, nodes, pass_context
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context, Undefined
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from inglenook.core.phrases import Phrase

T = TypeVar("T")

# Sizes are in characters. An item of a list counts as a few.
_ITEM = 8
# Compiling more would take too long. The longest chat templates have a fifth of these words.
_MAX_SOURCE, _MAX_WORDS = 500_000, 50_000
_OUTPUT_BASE, _OUTPUT_FACTOR = 100_000, 4
_VALUE_BASE, _VALUE_FACTOR = 1_000_000, 8
_STEP_FACTOR = 32
_MAX_BITS = 10_000
_MAX_GROWTH_BYTES, _LOOK_AT_MEMORY_EVERY = 300_000_000, 20_000_000
# No template can spell these.
_CHECK, _CONCAT, _CHANGE = "inglenook check", "inglenook concat", "inglenook change"
# The filters and methods whose work or result is about their subject times an argument.
_MULTIPLYING = {
    *("center", "ljust", "rjust", "zfill", "expandtabs", "indent", "tojson", "to_bytes", "round"),
    *("join", "translate", "batch", "slice", "strip", "lstrip", "rstrip", "trim"),
}
# Slow on long text, and made for web pages.
_LEFT_OUT = ("lipsum", "pprint", "striptags", "urlize", "wordwrap")
_WIDTH_FROM_ARGUMENT = re.compile(r"%[-+ #0-9.]*\*|\{[^{}]*:[^{}]*\{")
_TOO_LARGE = Phrase("errors", "it builds text or numbers of an absurd size")


class SandboxLimitError(Exception):
    def __init__(self, phrase: Phrase) -> None:
        self.phrase = phrase


def _filtered(node: nodes.Expr, name: str = _CHECK) -> nodes.Expr:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


class _AddChecks(NodeTransformer):
    """Inserts a check wherever work can repeat, or a value can grow."""

    def visit_For(self, loop: nodes.For) -> nodes.Node:
        self.generic_visit(loop)
        loop.test = loop.test and _filtered(loop.test)  # type: ignore[arg-type]
        loop.body.insert(0, nodes.ExprStmt(_filtered(nodes.Const(0)), lineno=loop.lineno))
        return loop

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return _filtered(nodes.List(node.nodes, lineno=node.lineno), _CONCAT)

    def visit_Tuple(self, node: nodes.Tuple) -> nodes.Node:
        return self._check_result(node) if node.ctx == "load" else node

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:
        self.generic_visit(node)
        return _filtered(node) if isinstance(node.arg, nodes.Slice) else node

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        self.generic_visit(node)
        match node.node:
            case nodes.Getattr(node=nodes.Getattr() as held, attr="append" | "pop" as method):
                arguments = [nodes.Const(held.attr), nodes.Const(method), *node.args]
                return nodes.Filter(held.node, _CHANGE, arguments, [], None, None)
        return node

    def _check_result(self, node: nodes.Expr) -> nodes.Node:
        self.generic_visit(node)
        return _filtered(node)

    visit_Add = visit_List = visit_Dict = visit_Compare = visit_Test = _check_result


class _Namespace(Namespace):
    def __repr__(self) -> str:
        """It changes after it has been measured, so it must not print what it holds."""
        return "<Namespace>"


def _size(value: object, limit: float) -> int:
    """Its printed size, counting shared values each time. It stops counting past `limit`."""
    size, waiting = 0, [value]
    while waiting and size <= limit:
        if isinstance(value := waiting.pop(), str | bytes):
            size += len(value)
        elif isinstance(value, int):
            size += value.bit_length() // 3
        elif isinstance(value, dict):
            size += _ITEM * len(value)
            waiting += (*value, *value.values())
        elif isinstance(value, list | tuple | set | MappingView):
            size += _ITEM * len(value)
            waiting += value  # type: ignore[arg-type]
    return size


def _evaluated(value: Any) -> Any:
    """A filter's lazy result as a list, which can be measured."""
    return list(value) if isinstance(value, GeneratorType) else value


class Sandbox(ImmutableSandboxedEnvironment):
    """Not thread-safe."""

    intercepted_binops = frozenset(("*", "**", "%"))
    _deadline, _limit = 0.0, _VALUE_BASE
    _built, _memory_before = 0, 0

    def guarded(self, source: str) -> Template:
        if len(source) > _MAX_WORDS and self._is_too_long(source):
            raise SandboxLimitError(Phrase("errors", "it is far longer than any real one"))
        for name in _LEFT_OUT:
            (self.filters if name in self.filters else self.globals).pop(name, None)
        self.globals["namespace"] = _Namespace
        self.filters[_CONCAT], self.filters[_CHANGE] = self._concat_values, self._change_list
        self.filters = {name: self._guard(name, f) for name, f in self.filters.items()}
        # With the context, so that Jinja doesn't fold the check away as a constant.
        self.filters[_CHECK] = pass_context(lambda _context, value: self._check(value))
        tree = _AddChecks().visit(self.parse(source))
        return self.from_string(tree.set_environment(self))

    def run(self, template: Template, deadline: float, /, **variables: Any) -> str:
        """`deadline` is in this thread's processor time."""
        given = _size(variables, float("inf"))
        self._deadline, self._limit = deadline, _VALUE_BASE + _VALUE_FACTOR * given
        self._built = self._memory_before = 0
        room, chunks = _OUTPUT_BASE + _OUTPUT_FACTOR * given, []
        try:
            for chunk in template.generate(variables):
                if (room := room - len(chunk)) < 0:
                    raise SandboxLimitError(_TOO_LARGE)
                chunks.append(chunk)
        except MemoryError:
            raise SandboxLimitError(_TOO_LARGE) from None
        return "".join(chunks)

    def concat(self, chunks: Iterable[str]) -> str:
        """Jinja joins the output of a macro or a block with this."""
        self._allow(sum(map(len, chunks := list(chunks))), self._limit)
        return self._check("".join(chunks))

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        # The sandbox wraps str.format.
        subject = getattr(getattr(function, "__wrapped__", function), "__self__", None)
        if isinstance(subject, str | bytes | int):
            arguments = tuple(map(_evaluated, arguments))
            own = {key: value for key, value in named.items() if not key.startswith("_")}
            self._check_cost(function.__name__, subject, [*arguments, *own.values()])
        return self._check(super().call(context, function, *arguments, **named))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            self._check_cost("format", left, [right])
        elif isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length()
            self._allow(bits * right if operator == "**" else bits + right.bit_length(), _MAX_BITS)
        else:
            for one, other in ((left, right), (right, left)):
                if isinstance(one, Sized) and isinstance(other, int):
                    self._allow(_size(one, self._limit) * other, self._limit)
        return self._check(super().call_binop(context, operator, left, right))

    def unsafe_undefined(self, obj: Any, attribute: str) -> Undefined:
        """Jinja would print nothing in its place."""
        if attribute.startswith("_"):
            raise SandboxLimitError(Phrase("errors", "it reaches for Python's internals"))
        return super().unsafe_undefined(obj, attribute)

    def _is_too_long(self, source: str) -> bool:
        words = (kind for _, kind, _ in self.lex(source) if kind != "whitespace")
        return len(source) > _MAX_SOURCE or any(islice(words, _MAX_WORDS, None))

    def _concat_values(self, values: Sequence[object]) -> str:
        self._check(values)
        return self.concat(map(str, values))

    def _change_list(self, holder: Any, name: str, method: str, *arguments: Any) -> Any:
        """Kimi's templates keep a queue in a namespace. It gets a changed copy, since a list that
        has been measured as a part of other values must not grow."""
        if not isinstance(holder, _Namespace):
            raise SecurityError(f"only a namespace's list can be changed, and not {name}")
        result = getattr(changed := list(self.getattr(holder, name)), method)(*arguments)
        holder[name] = self._check(changed)
        return result

    def _guard(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """Jinja also calls filters as it compiles. That fails here, and waits for the run."""
        at = int(hasattr(function, "jinja_pass_arg"))  # The subject follows Jinja's own argument.

        @wraps(function)
        def guarded(*arguments: Any, **named: Any) -> Any:
            self._check(0)
            if name in _MULTIPLYING or name in ("format", "replace", "sum"):
                arguments = tuple(map(_evaluated, arguments))
                ordered = [named[key] for key in sorted(named, reverse=True)]  # old, new, count
                self._check_cost(name, arguments[at], [*arguments[at + 1 :], *ordered])
            return self._check(function(*arguments, **named))

        return guarded

    def _check_cost(self, name: str, subject: Any, arguments: Sequence[Any]) -> None:
        limit = self._limit
        sizes = [abs(a) if isinstance(a, int) else _size(a, limit) for a in arguments]
        if name == "replace" and len(arguments) > 1:
            self._allow(str(subject).count(str(arguments[0])) * _size(arguments[1], limit), limit)
        elif name in ("format", "format_map") and not isinstance(subject, int | float):
            pattern = str(subject)
            widths = (float(digits) for digits in re.findall(r"\d+", pattern))
            widest = max(_size(arguments, limit), max(widths, default=0))
            fields = pattern.count("%") + pattern.count("{")
            self._allow(fields * widest, _STEP_FACTOR * limit)
            if _WIDTH_FROM_ARGUMENT.search(pattern):
                raise SandboxLimitError(_TOO_LARGE)
        elif name == "sum" and any(isinstance(a, list | tuple) for a in arguments):
            self._allow(len(subject) * _size(subject, limit), _STEP_FACTOR * limit)
        elif name == "round":
            self._allow(max(sizes, default=0), _MAX_BITS)
        elif name in _MULTIPLYING:
            if name == "join":  # Whichever of the two is the separator.
                sizes = [len(a) for a in arguments if isinstance(a, Sized)]
            times = len(subject) if name == "join" else _size(subject, limit)
            self._allow((times + _ITEM) * max(sizes, default=0), _STEP_FACTOR * limit)

    def _allow(self, size: float, limit: float) -> None:
        if size > limit:
            raise SandboxLimitError(_TOO_LARGE)

    def _check(self, value: T) -> T:
        if time.thread_time() > self._deadline:
            raise SandboxLimitError(Phrase("errors", "it loops without end"))
        if isinstance(value, int):
            self._allow(value.bit_length(), _MAX_BITS)
            return value
        size = len(value) if isinstance(value, str) else _size(value, self._limit)
        self._allow(size, self._limit)
        self._built += size
        if self._built > _LOOK_AT_MEMORY_EVERY:  # Many values of an allowed size can be alive.
            self._built, memory = 0, psutil.Process().memory_info().rss
            self._memory_before = self._memory_before or memory
            self._allow(memory - self._memory_before, _MAX_GROWTH_BYTES)
        return value
