import errno
import sys

import pyarrow as pa
import pytest

from tallymark.errors import InputError
from tallymark.memory import refusing_overruns
from tests.support import output_of

PROGRAM = """
from tallymark.memory import cap_memory
cap_memory(64 * 2**20)
import pyarrow as pa
for size in (32, 96):
    try:
        print(pa.allocate_buffer(size * 2**20).size // 2**20)
    except MemoryError:
        print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_the_cap_is_above_what_the_idle_process_holds():
    assert output_of(sys.executable, "-c", PROGRAM).split() == ["32", "refused"]


def misread(cause):
    error = InputError("unreadable", "The file is damaged.")
    error.__context__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (MemoryError(), "limit_exceeded"),
        (misread(pa.ArrowMemoryError("malloc of size 64 failed")), "limit_exceeded"),
        (misread(OSError("Couldn't deserialize thrift: std::bad_alloc")), "limit_exceeded"),
        (OSError(errno.ENOMEM, "Cannot allocate memory"), "limit_exceeded"),
        (misread(pa.ArrowInvalid("invalid value 'out of memory'")), "unreadable"),
    ],
)
def test_only_running_out_of_memory_becomes_the_refusal(error, code):
    with pytest.raises(InputError) as caught, refusing_overruns(1000):
        raise error
    assert caught.value.code == code
    assert ("TALLYMARK_MAX_WORKING_BYTES" in caught.value.detail) == (code == "limit_exceeded")
