"""Numbers as text files spell them: padded, with words for missing, and perhaps with a decimal comma."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pyarrow as pa

from tallymark.core.columns import cell_error
from tallymark.errors import MAX_FAULTS, Fault, InputError, quote
from tallymark.formats.arrow_buffers import from_texts

# What R, SQL exports and spreadsheets write for a missing number.
MISSING = ["", "NA", "N/A", "#N/A", "<NA>", "NULL", "null", "None", "\\N"]
_NUMBER = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan)", re.IGNORECASE)
_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2},[0-9]{3}$"
_SCIENTIFIC = re.compile(r"\s*-?[0-9](\.[0-9]{1,18})?[eE]\+[01][0-9]\s*")
_WHOLE_WITH_COMMA = re.compile(r"\s*(-?(?:0|[1-9][0-9]*)),00?\s*")


def respell(label: str) -> str:
    """numpy.savetxt writes 1 as 1.000000000000000000e+00, and fixed-width exports pad text with NULs."""
    if "+" in label and _SCIENTIFIC.fullmatch(label) and (number := Decimal(label)) == int(number):
        return str(int(number))
    return label.rstrip("\0")


def respell_with_commas(label: str) -> str:
    whole = _WHOLE_WITH_COMMA.fullmatch(label)
    return whole[1] if whole else respell(label)


@dataclass
class NumberColumn:
    """One column's text as floats, a batch at a time. It remembers having seen a decimal comma."""

    allows_commas: bool
    has_commas: bool = False

    def parse(self, texts: Any, fault: Callable[[str, int], Fault]) -> Any:
        import pyarrow.compute as pc

        def holds(pattern: str) -> Any:
            return pc.match_substring_regex(texts, pattern)

        def refuse(is_bad: Callable[[str], object], problem: str, fix: str) -> InputError:
            bad = [(row, text) for row, text in enumerate(texts.to_pylist()) if text and is_bad(text)]
            faults = [fault(f"{quote(text)} {problem}", row) for row, text in bad[:MAX_FAULTS]]
            return cell_error("invalid_value", faults or [fault(f"a value {problem}", 0)], 1, fix)

        texts = pc.utf8_trim_whitespace(texts)
        texts = pc.if_else(pc.is_in(texts, from_texts(MISSING)), pa.nulls(len(texts), texts.type), texts)
        commas = pc.sum(pc.match_substring(texts, ",")).as_py() if self.allows_commas else 0
        mark = "," if commas or self.has_commas else "."
        if commas and not self.has_commas and commas == pc.sum(holds(_THOUSANDS)).as_py():
            fix = "Write numbers with a decimal point and no thousands separator."
            raise refuse(lambda text: "," in text, "could have a decimal comma or a thousands separator", fix)
        self.has_commas = mark == ","
        try:
            if self.has_commas and pc.any(pc.match_substring(texts, ".")).as_py():
                raise pa.ArrowInvalid
            return pc.cast(pc.replace_substring(texts, ",", ".") if commas else texts, pa.float64())
        except pa.ArrowInvalid:
            pass

        def is_number(text: str) -> object:
            return _NUMBER.fullmatch(text.replace(mark, "."))

        if all(not text or is_number(text) for text in texts.to_pylist()):
            fix = "Use one decimal mark throughout, and no thousands separator."
            raise refuse(lambda text: "." in text, "has a point, where other rows have a decimal comma", fix)
        fix = "Send plain numbers such as 0.25, with no unit or thousands separator, and no row of totals or units."
        raise refuse(lambda text: not is_number(text), "is not a number", fix)
