"""Lists the facts of a public API, so that an addition adds facts and any other change loses one."""

from .rustdoc import IGNORED_TRAITS, Crates, kind_of
from .signatures import Printer, fact

# The manual leaves the `Value` type of a built-in join open.
JOINS = {"Join", "LendJoin", "ParJoin"}


def is_hidden(item):
    return "doc(hidden)" in str(item["attrs"])


def is_exhaustive(item):
    return "non_exhaustive" not in str(item["attrs"])


class Surface(Crates):
    """The API of the crates `ours`. Their types that are not among `named` are written as `_`."""

    def __init__(self, crates, ours, named=None):
        super().__init__(crates)
        self.ours, self.facts, self.items = ours, set(), {}
        for name in ours:
            self.walk(crates[name], crates[name]["index"][str(crates[name]["root"])], name)
        self.named = named or {item["name"] for _, item in self.items.values()}
        for crate, item in self.items.values():
            self.facts.update(self.of_item(crate, item))
        for crate in map(crates.get, ours):
            for item in crate["index"].values():
                if item["crate_id"] == 0 and "impl" in item["inner"] and not is_hidden(item):
                    self.facts.update(self.of_impl(crate, item["inner"]["impl"]))

    def walk(self, crate, module, prefix):
        for name, home, item, binding in self.children(crate, module):
            kind = item and kind_of(item)[0]
            # compat/ gives public names to hidden derives.
            if is_hidden(binding) or (item and is_hidden(item) and kind != "proc_macro"):
                continue
            path, owner = f"{prefix}::{name}", item and home["index"][str(home["root"])]["name"]
            if owner not in self.ours:
                self.facts.add(fact(f"{path} is a re-exported {kind or 'item'}"))
            elif kind == "module":
                self.facts.add(fact(f"{path} is a module"))
                self.walk(home, item, path)
            else:
                self.facts.add(fact(f"{path} is the {kind} {item['name']}"))
                self.items[owner, item["id"]] = home, item

    def printer(self, crate, own="Self"):
        def name(id):
            path = crate["paths"].get(str(id), {}).get("path")
            if not path or path[0] in self.ours:
                return path[-1] if path and path[-1] in self.named else "_"
            return path[-1] if path[0] in ("core", "alloc", "std") else f"{path[0]}::{path[-1]}"

        return Printer(name, own)

    def members(self, crate, ids):
        """Those that are public and not hidden."""
        found = (crate["index"].get(str(id)) for id in ids)
        return [item for item in found if item and not is_hidden(item)]

    def of_item(self, crate, item):
        (kind, body), name, show = kind_of(item), item["name"], self.printer(crate)
        if kind == "proc_macro":
            yield from (fact(f"derive({name}) takes #[{helper}]") for helper in body["helpers"])
        elif kind in ("function", "constant", "static"):
            yield from self.of_member(show, "", item)
        elif kind != "macro":
            name += show.parameters(body["generics"])
            yield fact(f"{kind} {name}", show.needs(body["generics"]))
        if kind == "type_alias":
            yield fact(f"{name} = {show.type(body['type'])}")
        elif kind == "trait":
            yield from self.of_trait(crate, name, body)
        elif kind == "struct":
            yield from self.of_fields(crate, name, item)
        elif kind == "enum":
            variants = self.members(crate, body["variants"])
            for variant in variants:
                yield fact(f"{name}::{variant['name']} is a variant")
                yield from self.of_fields(crate, f"{name}::{variant['name']}", variant)
            if is_exhaustive(item) and len(variants) == len(body["variants"]):
                yield fact(f"{name} has only {', '.join(variant['name'] for variant in variants)}")

    def of_fields(self, crate, name, item):
        shape = kind_of(item)[1]["kind"]
        style, body = ("unit", []) if isinstance(shape, str) else next(iter(shape.items()))
        ids = body["fields"] + [None] * body["has_stripped_fields"] if isinstance(body, dict) else body
        fields, show = self.members(crate, ids), self.printer(crate)
        for field in fields:
            yield fact(f"{name}.{field['name']}: {show.type(field['inner']['struct_field'])}")
        if is_exhaustive(item) and len(fields) == len(ids):
            names = ", ".join(sorted(field["name"] for field in fields))
            yield fact(f"{name} is built ({style}) from [{names}]")

    def of_trait(self, crate, name, body):
        show, members = self.printer(crate), self.members(crate, body["items"])
        supertraits = set(map(show.bound, body["bounds"]))
        yield from (fact(f"{name} implies {bound}") for bound in supertraits - {"_"})
        if body["is_dyn_compatible"]:
            yield fact(f"{name} is dyn compatible")

        def is_required(member):
            return not any(kind_of(member)[1].get(key) for key in ("has_body", "value")) and not (
                "assoc_type" in member["inner"] and kind_of(member)[1]["type"]
            )

        required = [m for m in (crate["index"][str(id)] for id in body["items"]) if is_required(m)]
        is_open = "_" not in supertraits and not any(map(is_hidden, required))
        if is_open:
            needs = [f"it has {m['name']}" for m in required] + [f"Self: {s}" for s in supertraits]
            yield fact(f"{name} can be implemented{' (unsafe)' * body['is_unsafe']}", needs)
        for member in members:
            for found in self.of_member(show, f"{name}::", member):
                # An impl repeats a member's bounds, so taking one away would break it.
                yield found._replace(text=str(found), needs=frozenset()) if is_open else found

    def of_impl(self, crate, impl):
        own = self.printer(crate).type(impl["for"])
        show = self.printer(crate, own)
        if impl["blanket_impl"] or impl["is_negative"] or own.split(" ")[-1] == "_":
            return
        members = self.members(crate, impl["items"])
        if not impl["trait"]:
            for member in members:
                yield from self.of_member(show, f"{own}::", member, impl["generics"])
        elif (name := show.name(impl["trait"]["id"])) not in {"_", *IGNORED_TRAITS}:
            trait = show.path(impl["trait"])
            yield fact(f"impl {trait} for {own}", show.needs(impl["generics"]))
            declared = self.resolve(crate, impl["trait"]["id"])
            shown = declared[1] and self.members(declared[0], declared[1]["inner"]["trait"]["items"])
            for member in members:
                kind, body = kind_of(member)
                is_promised = shown is None or member["name"] in (m["name"] for m in shown)
                if kind == "assoc_type" and is_promised and not (name in JOINS and member["name"] == "Value"):
                    yield fact(f"<{own} as {trait}>::{member['name']} = {show.type(body['type'])}")

    def of_member(self, show, prefix, member, *outer):
        (kind, body), name = kind_of(member), prefix + member["name"]
        if kind == "function":
            header, generics = body["header"], body["generics"]
            qualifiers = "async " * header["is_async"] + "unsafe " * header["is_unsafe"]
            signature = name + show.parameters(generics, lifetimes=False) + show.call(body["sig"])
            yield fact(f"{qualifiers}fn {signature}", show.needs(*outer, generics))
            if header["is_const"]:
                yield fact(f"{name} is const")
        elif kind == "assoc_type":
            name += show.parameters(body["generics"])
            bounds = " + ".join(sorted(map(show.bound, body["bounds"])))
            yield fact(f"type {name}: {bounds}", show.needs(body["generics"]))
        else:
            yield fact(f"{name}: {show.type(body['type'])}", show.needs(*outer))
