"""Writes rustdoc's types, bounds and signatures as text that is equal when they mean the same."""

import re
from typing import NamedTuple


class Fact(NamedTuple):
    """Something that a program may rely on, as long as it meets `needs`."""

    text: str
    needs: frozenset = frozenset()

    def __str__(self):
        return self.text + (f" where {', '.join(sorted(self.needs))}" if self.needs else "")


def fact(text, needs=()):
    """Numbers the parameters as they first appear, since their names are not part of the API."""
    whole = "\n".join([text, *sorted(set(needs))])
    for lifetime in set(re.findall(r"'\w+", whole)) - {"'static"}:
        if len(re.findall(rf"{lifetime}\b", whole)) == 1:
            whole = re.sub(rf"{lifetime}\b", "'_", whole)
    for pattern, prefix in (r"\$\w+", "T"), (r"'(?!static\b|_\b)\w+", "'l"):
        seen = {}
        whole = re.sub(pattern, lambda m: seen.setdefault(m[0], f"{prefix}{len(seen)}"), whole)
    text, *needs = whole.replace("&'_ ", "&").split("\n")
    return Fact(text, frozenset(needs))


def split(node):
    return (node, None) if isinstance(node, str) else next(iter(node.items()))


class Printer:
    """`name` gives the text for an item's id, and `own` is what `Self` stands for."""

    def __init__(self, name, own="Self"):
        self.name, self.own = name, own

    def type(self, node):
        kind, body = split(node or {"tuple": []})
        match kind:
            case "resolved_path":
                return self.path(body)
            case "generic":
                return self.own if body == "Self" else f"${body}"
            case "primitive":
                return body
            case "borrowed_ref":
                lifetime = body["lifetime"] or "'_"
                return f"&{lifetime} {'mut ' * body['is_mutable']}{self.type(body['type'])}"
            case "raw_pointer":
                return f"*{'mut' if body['is_mutable'] else 'const'} {self.type(body['type'])}"
            case "tuple":
                return f"({', '.join(map(self.type, body))}{',' * (len(body) == 1)})"
            case "slice":
                return f"[{self.type(body)}]"
            case "array":
                return f"[{self.type(body['type'])}; {body['len']}]"
            case "impl_trait":
                return f"impl {' + '.join(sorted(map(self.bound, body)))}"
            case "dyn_trait":
                parts = sorted(self.path(part["trait"]) for part in body["traits"])
                return f"dyn {' + '.join(filter(None, [*parts, body['lifetime']]))}"
            case "function_pointer":
                return f"{'unsafe ' * body['header']['is_unsafe']}fn{self.call(body['sig'])}"
            case "qualified_path":
                # Without the trait, which `T::Item` leaves out and `<T as Trait>::Item` does not.
                return f"{self.type(body['self_type'])}::{body['name']}{self.arguments(body['args'])}"
        raise NotImplementedError(f"rustdoc has a new kind of type, `{kind}`: add it to {__file__}")

    def path(self, path):
        name = self.name(path["id"])
        return name if name == "_" else name + self.arguments(path["args"])

    def arguments(self, node):
        kind, body = split(node or "none")
        if kind == "parenthesized":
            return f"({', '.join(map(self.type, body['inputs']))}) -> {self.type(body['output'])}"
        if kind != "angle_bracketed":
            return ""
        parts = [*map(self.argument, body["args"]), *sorted(map(self.constraint, body["constraints"]))]
        return f"<{', '.join(parts)}>" if parts else ""

    def argument(self, node):
        kind, body = split(node)
        return self.type(body) if kind == "type" else body if kind == "lifetime" else body["expr"]

    def constraint(self, node):
        kind, body = split(node["binding"])
        name = node["name"] + self.arguments(node["args"])
        if kind == "equality":
            return f"{name} = {self.argument(body)}"
        return f"{name}: {' + '.join(sorted(map(self.bound, body)))}"

    def bound(self, node):
        kind, body = split(node)
        if kind == "trait_bound":
            return "?" * (body["modifier"] == "maybe") + self.path(body["trait"])
        if kind == "use":
            captured = (name if name[0] == "'" else f"${name}" for _, name in map(split, body))
            return f"use<{', '.join(captured)}>"
        return body

    def call(self, signature):
        inputs = ", ".join(self.type(ty) for _, ty in signature["inputs"])
        return f"({inputs}) -> {self.type(signature['output'])}"

    def parameters(self, generics, lifetimes=True):
        """Those that a user can spell out, with their defaults."""
        shown = []
        for parameter in generics["params"]:
            (kind, body), name = split(parameter["kind"]), parameter["name"]
            if kind == "type" and not body["is_synthetic"]:
                shown.append(f"${name}" + (f" = {self.type(body['default'])}" if body["default"] else ""))
            elif kind == "const":
                shown.append(f"const ${name}: {self.type(body['type'])}")
            elif kind == "lifetime" and lifetimes:
                shown.append(name)
        return f"<{', '.join(shown)}>" if shown else ""

    def needs(self, *all_generics):
        """Each bound by itself, whether it is written beside its parameter or after `where`."""
        needs = set()
        for generics in all_generics:
            for parameter in generics["params"]:
                (kind, body), name = split(parameter["kind"]), parameter["name"]
                if kind == "lifetime":
                    needs.update(f"{name}: {other}" for other in body["outlives"])
                elif kind == "type" and not body["is_synthetic"]:
                    bounds = ["Sized", *map(self.bound, body["bounds"])]
                    needs.update(f"${name}: {bound}" for bound in bounds)
            for kind, body in map(split, generics["where_predicates"]):
                if kind == "bound_predicate":
                    needs.update(f"{self.type(body['type'])}: {self.bound(b)}" for b in body["bounds"])
                elif kind == "lifetime_predicate":
                    needs.update(f"{body['lifetime']}: {other}" for other in body["outlives"])
        # `?Sized` takes a need away.
        relaxed = {need for need in needs if need.endswith(": ?Sized")}
        return needs - relaxed - {need.replace("?Sized", "Sized") for need in relaxed}
