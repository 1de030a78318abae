"""Writes programs that Paddle would not, or not here: other places, old forms,
broken files and very long ones."""

import json
import struct
from typing import Any

Json = dict[str, Any]

DTYPE_CODES = {"int32": 2, "int64": 3, "float32": 5, "uint8": 20, "float8": 32}
PIR_TYPES = {"int32": "i32", "int64": "i64", "float32": "f32", "float8": "f8e5m2"}


class Pir:
    """A PIR program. Values are ids; a type is a dtype and a shape."""

    def __init__(self) -> None:
        self.ops: list[Json] = []
        self.last_id = 0

    @classmethod
    def attribute(cls, value: Any) -> Json:
        if isinstance(value, list):
            return {"#": "0.a_array", "D": [cls.attribute(item) for item in value]}
        kinds = {bool: "bool", int: "i64", float: "f64", str: "str"}
        return {"#": "0.a_" + kinds[type(value)], "D": value}

    def op(
        self, name: str, inputs: list[int], dtype: str, dims: list[int], /, **attrs: Any
    ) -> int:
        self.last_id += 1
        parts = [{"#": "0.t_" + PIR_TYPES[dtype]}, dims, "NCHW", [], 0]
        self.ops.append(
            {
                "#": name if "." in name else "1." + name,
                "A": [{"N": n, "AT": self.attribute(v)} for n, v in attrs.items()],
                "I": [{"%": value} for value in inputs],
                "O": [{"%": self.last_id, "TT": {"#": "0.t_dtensor", "D": parts}}],
            }
        )
        return self.last_id

    def data(self, name: str, dtype: str, dims: list[int]) -> int:
        return self.op("data", [], dtype, dims, name=name)

    def full(self, value: float, dtype: str, dims: list[int], place: int = 0) -> int:
        attrs = {"shape": dims, "dtype": dtype, "place": [place, 0, ""]}
        return self.op("full", [], dtype, dims, value=float(value), **attrs)

    def ints(self, *values: int) -> int:
        attrs = {"value": list(values), "dtype": "int64"}
        return self.op("full_int_array", [], "int64", [len(values)], **attrs)

    def save(self, *results: int, version: int = 1) -> bytes:
        for column, result in enumerate(results):
            self.op("fetch", [result], "int64", [], col=column)
        region = {"blocks": [{"args": [], "ops": self.ops}]}
        header = {"magic": "pir", "version": version}
        file = {"base_code": header, "program": {"regions": [region]}}
        return json.dumps(file, ensure_ascii=False, separators=(",", ":")).encode()


def varint(value: int) -> bytes:
    value %= 2**64
    low = value & 0x7F
    return bytes([low]) if value < 0x80 else bytes([low | 0x80]) + varint(value >> 7)


def field(number: int, *values: int | float | str | bytes) -> bytes:
    """A protobuf field, once for each value."""
    parts = []
    for value in values:
        if isinstance(value, int):
            parts.append(varint(number << 3) + varint(value))
        elif isinstance(value, float):
            parts.append(varint(number << 3 | 5) + struct.pack("<f", value))
        else:
            data = value.encode() if isinstance(value, str) else value
            parts.append(varint(number << 3 | 2) + varint(len(data)) + data)
    return b"".join(parts)


class Block:
    """A block of a ProgramDesc. Operands start with a capital; attributes do not."""

    def __init__(self, parent: "Block | None" = None) -> None:
        self.blocks: list[Block] = parent.blocks if parent else []
        self.index = len(self.blocks)
        self.blocks.append(self)
        self.fields = [field(1, self.index), field(2, parent.index if parent else -1)]

    def var(self, name: str, dtype: str, dims: list[int], kind: int = 7) -> str:
        tensor = field(1, DTYPE_CODES[dtype]) + field(2, *dims)
        detail = field(3, field(1, tensor)) if kind == 7 else field(2, tensor)
        self.fields.append(field(3, field(1, name) + field(2, field(1, kind) + detail)))
        return name

    @staticmethod
    def attribute(value: Any) -> bytes:
        if isinstance(value, Block):
            return field(2, 8) + field(12, value.index)
        if isinstance(value, list):
            return field(2, 3) + field(6, *value)
        kinds = {int: (0, 3), float: (1, 4), str: (2, 5), bool: (6, 10)}
        kind, number = kinds[type(value)]
        return field(2, kind) + field(number, value)

    def op(self, name: str, out: str, /, **items: Any) -> str:
        op = field(2, field(1, "Out") + field(2, out)) + field(3, name)
        for key, value in items.items():
            if key[0].isupper():
                op += field(1, field(1, key) + field(2, *value.split()))
            else:
                op += field(4, field(1, key) + self.attribute(value))
        self.fields.append(field(4, op))
        return out

    def feed(self, name: str, dtype: str, dims: list[int], column: int = 0) -> str:
        return self.op("feed", self.var(name, dtype, dims), X="feed", col=column)

    def fill(self, name: str, value: float, dtype: str = "int64", **attrs: Any) -> str:
        attrs = {"shape": [1], "dtype": DTYPE_CODES[dtype], **attrs}
        out = self.var(name, dtype, attrs["shape"])
        return self.op("fill_constant", out, value=float(value), **attrs)

    def save(self, *results: str, version: int = 2006000) -> bytes:
        for column, result in enumerate(results):
            self.op("fetch", "fetch", X=result, col=column)
        blocks = (b"".join(block.fields) for block in self.blocks)
        return field(1, *blocks) + field(4, field(1, version))
