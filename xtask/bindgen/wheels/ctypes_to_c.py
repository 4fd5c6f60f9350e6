"""Writes a C header from the `ctypes` declarations in one of AMD's `amdsmi` wheels.

Usage: ctypes_to_c.py WRAPPER HEADER

The file is read and not run. It spells out all padding, so its structs are packed.
"""

import ast
import re
import sys
from pathlib import Path

SCALARS = {
    "c_bool": "bool",
    "c_char": "char",
    "c_byte": "int8_t",
    "c_ubyte": "uint8_t",
    "c_float": "float",
    "c_double": "double",
} | {f"c_{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}


def declare(kind: ast.expr, name: str) -> str:
    """The C declaration that gives `name` this `ctypes` type."""
    match kind:
        case ast.Constant(None):
            return f"void {name}"
        case ast.Name(known):
            return f"{known} {name}"
        case ast.Attribute(ast.Name("ctypes"), scalar):
            return f"{SCALARS[scalar]} {name}"
        case ast.Call(ast.Attribute(_, "POINTER"), [target]):
            return declare(target, f"(*{name})")
        case ast.BinOp(element, ast.Mult(), ast.Constant(length)):
            return declare(element, f"{name}[{length}]")
    raise ValueError(f"cannot translate `{ast.unparse(kind)}`")


def field(entry: ast.expr) -> str:
    name, kind, *bits = entry.elts
    return declare(kind, name.value) + "".join(f" : {width.value}" for width in bits) + ";"


def header(source: str) -> str:
    lines = ["#include <stdbool.h>", "#include <stdint.h>", "#include <stddef.h>"]
    # An enum is a table of its names, then a constant for each, and then an alias of an integer.
    enum: dict[str, int] | None = None
    tags: dict[str, str] = {}
    results: dict[str, ast.expr] = {}
    start = re.search(r"^# values for enumeration", source, re.M).start()

    def define(name: str, entries: list[ast.expr]) -> None:
        lines.append(f"{tags[name]} {{ {' '.join(map(field, entries))} }} __attribute__((packed));")

    for statement in ast.parse(source[start:]).body:
        match statement:
            case ast.ClassDef(name, _, _, body):
                # The tag of `amdsmi_bdf_t` is taken by the union.
                tags[name] = name.replace("_", " ", 1).replace("struct amdsmi_bdf_t", "struct bits")
                lines.append(f"typedef {tags[name]} {name};")
                if isinstance(body[-1], ast.Assign):
                    define(name, body[-1].value.elts)
            case ast.Assign([ast.Name(name)], _) if name.endswith("__enumvalues"):
                enum = {}
            case ast.Assign([ast.Name(name)], ast.Attribute(ast.Name("ctypes"))) if enum is not None:
                enumerators = ", ".join(f"{each} = {value}" for each, value in enum.items())
                lines.append(f"typedef enum {name} {{ {enumerators} }} {name};")
                enum = None
            case ast.Assign([ast.Name(name)], value) if enum is not None:
                enum[name] = ast.literal_eval(value)
            case ast.Assign([ast.Attribute(ast.Name(name), "_fields_")], ast.List(entries)):
                define(name, entries)
            case ast.Assign([ast.Attribute(ast.Name(name), "restype")], result):
                results[name] = result
            case ast.Assign([ast.Attribute(ast.Name(name), "argtypes")], ast.List(entries)):
                parameters = ", ".join(declare(entry, f"p{n}") for n, entry in enumerate(entries))
                lines.append(declare(results[name], f"{name}({parameters or 'void'})") + ";")
            case ast.Assign([ast.Name(name)], kind) if name.startswith(("amd", "processor_")):
                if not isinstance(kind, ast.List) and "_libraries" not in ast.unparse(kind):
                    lines.append(f"typedef {declare(kind, name)};")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    wrapper, output = map(Path, sys.argv[1:])
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(header(wrapper.read_text()))
