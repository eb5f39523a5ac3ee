"""How much one job may ask for. Each limit is a TALLYMARK_* environment variable."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import ByteSize, Field, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from tallymark.errors import InputError

ENV_PREFIX = "TALLYMARK_"
Settings = TypeVar("Settings", bound=BaseSettings)


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, frozen=True)

    max_body_bytes: ByteSize = Field(default=ByteSize(256 * 2**20), gt=0)
    max_decoded_bytes: ByteSize = Field(default=ByteSize(2 * 2**30), gt=0)
    max_working_bytes: ByteSize = Field(default=ByteSize(4 * 2**30), gt=0)
    max_value_bytes: ByteSize = Field(default=ByteSize(8 * 2**20), gt=0)
    max_rows: PositiveInt = 50_000_000
    max_classes: PositiveInt = 100_000
    max_matrix_classes: PositiveInt = 2_000
    max_label_chars: PositiveInt = 1_000
    max_slices: PositiveInt = 1_000
    max_models: PositiveInt = 100
    max_checks: PositiveInt = 10_000
    max_curve_points: PositiveInt = 1_000_000
    max_exact_scores: PositiveInt = 1_000_000
    max_work: PositiveInt = 1_000_000_000

    def check(
        self, setting: str, amount: float, what: str, advice: str = "Send less", options: Sequence[str] = ()
    ) -> None:
        """Refuse `amount` of `what` if it is over the limit named `setting`. `options` are those in the advice."""
        limit = getattr(self, setting)
        if amount > limit:
            variable = f"{ENV_PREFIX}{setting.upper()}"
            raise InputError(
                "limit_exceeded",
                f"Too many {what}: at least {amount:,.0f}, where the limit is {limit:,}. "
                f"{advice}, or raise {variable}.",
                options=options,
                setting=variable,
            )


def read_limits() -> Limits:
    return read_settings(Limits)


def read_settings(settings: type[Settings]) -> Settings:
    try:
        return settings()
    except ValidationError as error:
        first = error.errors()[0]
        setting = f"{ENV_PREFIX}{first['loc'][0]}".upper()
        raise InputError("invalid_setting", f"Correct {setting} in the environment: {first['msg']}.") from None
