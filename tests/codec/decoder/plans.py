"""Tables as the codec walks them, and inferred layouts.

A table and its fields are those of a schema's wire form, with None for what is absent, a
`width` in bits, and `fixed` for a table of fixed count that has no parent.
"""

from types import SimpleNamespace

from .arithmetic import signed
from .range_coder import Bit


UNSIGNED, SIGNED, FLOAT, STRING, WORD = range(5)
POSITION, VELOCITY, ANGLE, QUATERNION, LARGEST, COUNTER, TIME, ENUM, FLAGS = range(1, 10)


def load(column, record):
    word = int.from_bytes(record[column.offset:column.offset + column.size], column.order)
    return (word >> column.shift) % 2**column.width


def store(column, record, bits):
    span = slice(column.offset, column.offset + column.size)
    change = (load(column, record) ^ bits % 2**column.width) << column.shift
    word = int.from_bytes(record[span], column.order) ^ change
    record[span] = word.to_bytes(column.size, column.order)


def as_integer(column, bits):
    return signed(bits, column.width if column.type == SIGNED else 65 - column.width // 64)


def find_rate(fields, at):
    if fields[at].rate is not None or fields[at].meaning != POSITION:
        return fields[at].rate
    rates = [
        i
        for i, field in enumerate(fields)
        if field.meaning == VELOCITY and field.component == fields[at].component
    ]
    return next((i for i in rates if i > at), rates[-1] if rates else None)


def find_rotation(table):
    """The first of its four fields, and the integers that stand for -1/sqrt(2) and 1/sqrt(2)."""
    for at in range(len(table.fields) - 3):
        four = table.fields[at:at + 4]
        half = 2 ** (four[1].width - 1) - 1
        least, most = four[1].bounds or ((-half, half) if four[1].type else (0, 2 * half + 1))
        if (
            [field.meaning for field in four] == [LARGEST] + 3 * [QUATERNION]
            and all(field.type <= SIGNED and field.width <= 32 for field in four)
            and four[0].width >= 2
            and table.key not in range(at, at + 4)
            and least >= -(2**20)
            and most <= 2**20
        ):
            return at, int(least), int(most)


def make_plan(table, inferred):
    fields, every = table.fields, range(len(table.fields))
    rates = [find_rate(fields, at) for at in every]
    clock = next(
        (
            at
            for at in every
            if fields[at].meaning == TIME and fields[at].type <= SIGNED and at != table.key
        ),
        None,
    )
    order = sorted(
        every,
        key=lambda at: 0
        if at == clock
        else 2 - (at in rates and fields[at].meaning not in (QUATERNION, LARGEST)),
    )
    columns = [SimpleNamespace(**vars(fields[at]), index=index) for index, at in enumerate(order)]
    column_of = dict(zip(order, columns))
    for at, column in column_of.items():
        column.content = WORD if inferred and column.width >= 32 else column.type
        column.discrete = column.type == STRING or column.meaning in (ENUM, FLAGS, LARGEST)
        column.rate = column_of.get(rates[at])
    plan = SimpleNamespace(
        columns=columns,
        size=table.size,
        fixed=table.fixed,
        key=column_of.get(table.key),
        clock=column_of.get(clock),
        body=[],
        words=(len(columns) + 63) // 64,
        position=[
            column_of[at]
            for at in every
            if fields[at].meaning == POSITION and fields[at].type != STRING
        ][:3],
    )
    for column in columns:
        column.rate = column.rate if column.rate and column.rate.index < column.index else None
    if rotation := find_rotation(table):
        plan.body, plan.range = [column_of[rotation[0] + i] for i in range(4)], rotation[1:]
        if len(plan.position) == 3 and all(
            column is not plan.key
            and column.type != FLOAT
            and column.width <= 32
            and not column.rate
            for column in plan.position
        ):
            plan.body += plan.position
    for column in columns:
        column.rate = None if column.rate in plan.body else column.rate
    return plan


def table_of_cells(cells, fixed):
    table, parts = SimpleNamespace(fields=[], size=0, key=None, fixed=fixed), []
    for cell in cells:
        field = SimpleNamespace(
            type=SIGNED,
            offset=table.size,
            size=1 << cell % 4,
            width=8 << cell % 4,
            shift=0,
            order="big" if cell & 4 else "little",
            bounds=None,
            rate=None,
            period=0,
            meaning={2: TIME, 3: POSITION, 4: VELOCITY}.get(cell >> 3, 0),
        )
        if parts:
            field.meaning, (field.type, field.bounds) = QUATERNION, parts.pop()
        elif cell >= 0x40:
            half, field.meaning = 2 ** (cell // 16) - 1, LARGEST
            parts = 3 * [(SIGNED, (-half, half)) if cell & 8 else (UNSIGNED, (0, 2 * half + 1))]
        elif cell >> 3 == 1:
            table.key = len(table.fields)
        field.component = sum(other.meaning == field.meaning for other in table.fields) % 256
        table.fields.append(field)
        table.size += field.size
    return table


def tables_of_layout(cells):
    ends = [at for at, cell in enumerate(cells) if cell >> 4 == 3]
    assert 0 < len(ends) <= 16 and ends[-1] == len(cells) - 1
    spans = list(zip([0] + [end + 1 for end in ends], ends))
    assert all(0 < end - start <= 1024 and cells[end] <= 0x31 for start, end in spans)
    return [table_of_cells(cells[start:end], cells[end] == 0x30) for start, end in spans]


def read_layout(coder):
    cells, repeats, usual = bytearray(), Bit(0x8000), 2
    for _ in range(coder.uniform(0, 2049)):
        cells.append(usual if coder.bit(repeats, 0) else coder.uniform(0, 256))
        usual = usual if cells[-1] >> 4 == 3 else cells[-1] % 8
    return bytes(cells)
