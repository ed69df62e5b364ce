"""The quantisations that we can make."""

from dataclasses import dataclass

from inglenook.core.errors import UserError
from inglenook.core.phrases import Phrase

# Generous, for the check of free space: tensors that don't divide into blocks stay larger.
BYTES_PER_WEIGHT = {
    **dict.fromkeys(("F16", "BF16"), 2.0),
    **dict.fromkeys(("Q8_0", "Q6_K"), 1.1),
    **dict.fromkeys(("Q5_K_M", "Q5_K_S", "Q5_1", "Q5_0"), 0.9),
    **dict.fromkeys(("Q4_K_M", "Q4_K_S", "Q4_1", "Q4_0", "IQ4_NL", "IQ4_XS"), 0.8),
    **dict.fromkeys(("Q3_K_L", "Q3_K_M", "Q3_K_S", "Q2_K"), 0.7),
}
# What K-quants come to in a model whose width divides into their blocks.
_K_QUANT_BLOCK = 256
_K_QUANT_BYTES = {"Q6_K": 0.82, "Q5_K_M": 0.72, "Q4_K_M": 0.62}


def likely_size(weights: float, width: int, quant: str) -> int:
    exact = _K_QUANT_BYTES if width % _K_QUANT_BLOCK == 0 else {}
    return int(weights * (BYTES_PER_WEIGHT | exact)[quant])


@dataclass(frozen=True)
class QuantOptions:
    quant: str
    requantize: bool = False
    pure: bool = False
    keep_split: bool = False

    def __post_init__(self) -> None:
        if self.quant not in BYTES_PER_WEIGHT:
            raise UserError(
                Phrase("errors", "Can't convert to {quant}. Choose one of {choices}."),
                quant=self.quant,
                choices=", ".join(BYTES_PER_WEIGHT),
            )
