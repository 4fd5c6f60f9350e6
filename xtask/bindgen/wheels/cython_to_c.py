"""Writes a C header for each module of AMD's `rocm-bindings-*` wheels.

Usage: cython_to_c.py SITE INCLUDE MODULE=HEADER...

The Cython declarations have names and types. Values and sizes come from the compiled modules, which
need no ROCm to be imported. Each size becomes an assertion, so an inexact header does not parse.
"""

import importlib
import keyword
import re
import sys
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from types import ModuleType

# What Cython cannot declare: the widths of a struct's first fields, the field that an unnamed union
# follows, and attributes. The assertions on sizes bear these out.
BIT_FIELDS = {
    "hipDeviceArch_t": [1] * 17,
    "amdsmi_bdf_t_bdf_": [3, 5, 8, 48],
    "amdsmi_bdf_t_struct_0": [3, 5, 8, 48],
    "amdsmi_nps_caps_t_nps_flags_": [1, 1, 1, 1, 28],
    "amdsmi_ras_feature_t_ras_info_": [1, 1, 1, 29],
    "amdsmi_cper_valid_bits_t_valid_bits_": [1, 1, 1, 29],
    "amdsmi_temp_range_refresh_rate_t": [3, 1],
    "amdsmi_dimm_power_t": [15, 9],
    "amdsmi_dimm_thermal_t": [11, 9],
}
UNION_AFTER = {
    "hipDevResource_st": "_internal_padding",
    "hipGraphNodeParams": "reserved0",
    "hipLaunchAttribute_st": "pad",
    "hipMemAllocationProp": "type",
    "hipStreamBatchMemOpParams_union_hipStreamMemOpWaitValueParams_t": "address",
    "hipStreamBatchMemOpParams_union_hipStreamMemOpWriteValueParams_t": "address",
}
ATTRIBUTES = {
    r"amdsmi_cper_\w+|amdsmi_hsmp_metrics_table_t": "packed",
    r"hipsparseLt\w+": "aligned(16)",
}
# The C library has these.
FOREIGN = ("timespec", "sockaddr")
COMPLEX = {"float2": "hipFloatComplex", "double2": "hipDoubleComplex"}

PRELUDE = """\
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <time.h>
#ifdef __cplusplus
#define _Bool bool
#define _Static_assert static_assert
extern "C" {
#endif
"""
POSTLUDE = "#ifdef __cplusplus\n}\n#endif\n"


def blocks(source: str) -> Iterator[tuple[str, list[str]]]:
    """Each declaration, with the lines that are indented under it."""
    lines = [line.split("#")[0].rstrip() for line in source.splitlines()]
    lines = [line for line in lines if line]
    while lines:
        head, body = lines.pop(0), []
        if head.startswith("cdef extern"):
            continue
        depth = len(head) - len(head.lstrip())
        while head.endswith(":") and lines and lines[0][: depth + 1].isspace():
            body.append(lines.pop(0).strip())
        yield head, [] if body == ["pass"] else body


def c_name(name: str) -> str:
    """Undoes the underscore that keeps a name apart from Python's keywords."""
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


class Translator:
    """Translates one module, which is `None` if the wheel has not compiled it."""

    def __init__(self, module: ModuleType | None, symbols: dict[str, str]) -> None:
        self.module = module
        self.symbols = symbols
        self.members: dict[str, str] = {}

    def declaration(self, head: str, body: list[str]) -> str:
        # A nested struct is declared outside the `extern` block, as a copy of Cython's own.
        is_copy, head = not head[0].isspace(), head.strip()
        if found := re.fullmatch(r'c\w+ (struct|union|enum) (\w+)(?: "(\w+)")?:', head):
            kind, name, tag = found.groups()
            if kind == "enum":
                return self.enum(name, body)
            return self.record(kind, name, tag or name, body, is_copy)
        if head == "cdef enum:":
            return f"enum {{ {', '.join(f'{each} = {getattr(self.module, each)}' for each in body)} }};"
        if found := re.fullmatch(r"ctypedef (.+?)((?:\[\d+\])*) (\w+)", head):
            return "" if found[3] == "_Bool" else f"typedef {found[1]} {found[3]}{found[2]};"
        if head.startswith("ctypedef"):
            return f"{head[1:]};"
        if found := re.fullmatch(r"cdef (.+?) (\w+)\((.*)\)( except\S* \S+| noexcept)? nogil", head):
            result, name, parameters = found.groups()[:3]
            if name.endswith("_has_symbol"):
                return ""
            return f"{result} {self.symbols.get(name, name)}({parameters or 'void'});"
        if found := re.fullmatch(r"cdef [\w *]+ (\w+)", head):
            value = getattr(self.module, found[1], None)
            # The macros that are declared as `size_t` are pointers.
            return f"#define {found[1]} {value}" if type(value) is int and "size_t" not in head else ""
        raise ValueError(f"cannot translate `{head}`")

    def enum(self, name: str, body: list[str]) -> str:
        if self.module is None:
            return f"enum {name} : unsigned {{}};"
        values = getattr(self.module, name)
        enumerators = ", ".join(f"{each} = {values[each].value}" for each in body)
        return f"typedef enum {name} {{ {enumerators} }} {name};"

    def record(self, kind: str, name: str, tag: str, body: list[str], is_copy: bool) -> str:
        if name in COMPLEX:
            return f"#include <hip/hip_complex.h>\ntypedef {COMPLEX[name]} {name};"
        source = f"typedef {kind} {tag} {name};"
        if not body or name in FOREIGN:
            return source
        fields, union = [], f"{name}_union_0"
        is_unnamed = union in self.members and union not in " ".join(body)
        for field, bits in zip_longest(body, BIT_FIELDS.get(name, [])):
            field = re.sub(r"\w+", lambda word: c_name(word[0]), field)
            fields.append(f"{field} : {bits};" if bits else f"{field};")
            if is_unnamed and re.search(rf" {UNION_AFTER[name]}(\[|$)", field):
                fields.append(f"union {self.members[union]};")
        self.members[name] = f"{{ {' '.join(fields)} }}"
        attributes = [each for names, each in ATTRIBUTES.items() if re.fullmatch(names, name)]
        source += f"\n{kind} __attribute__(({','.join(attributes)})) {tag} {self.members[name]};"
        if (wrapper := getattr(self.module, name, None)) and not is_copy:
            source += f'\n_Static_assert(sizeof({name}) == {wrapper().c_sizeof()}, "{name}");'
        # Several modules declare HIP's vector types.
        return f"#ifndef _HAS_{name}\n#define _HAS_{name}\n{source}\n#endif"


def header(folder: Path, name: str, headers: dict[str, str]) -> str:
    source = (folder / f"cy{name}.pxd").read_text()
    # A function is looked up under another name where a C macro renames it.
    lookups = (folder / f"cy{name}.pyx").read_text()
    symbols = dict(re.findall(r'__init_symbol\(&_(\w+)__funptr,"(\w+)"', lookups))
    is_compiled = any(folder.glob(f"{name}.*.so"))
    module = importlib.import_module(f"rocm.bindings.{name}") if is_compiled else None
    translator = Translator(module, symbols)
    includes, declarations = [], []
    for head, body in blocks(source):
        if found := re.fullmatch(r"from rocm\.bindings\.cy(\w+) cimport (?:(\w+) as (\w+)|.*)", head):
            includes.append(f"#include <{headers[found[1]]}>\n")
            if found[3]:
                declarations.append(f"typedef {found[2]} {found[3]};")
        elif not head.startswith("from "):
            declarations.append(translator.declaration(head, body))
    copyrights = [f"// {line}\n" for line in re.findall(r"^# (Copyright .*)", source, re.M)]
    return "".join([*copyrights, *includes, PRELUDE, "\n".join(declarations), "\n", POSTLUDE])


def main() -> None:
    site, include, *pairs = sys.argv[1:]
    sys.path.insert(0, site)
    headers = dict(pair.split("=") for pair in pairs)
    for name, path in headers.items():
        file = Path(include, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(header(Path(site, "rocm/bindings"), name, headers))


if __name__ == "__main__":
    main()
