"""Fonts for users' text. An SVG leaves that to its viewer, and a PNG needs them installed."""

from matplotlib import font_manager

from tallymark.errors import InputError

# Both ship with matplotlib. The second has a box for every character, so that any text can be measured.
MEASURING_FONTS = ["DejaVu Sans", "Last Resort High-Efficiency"]


def fonts_for(text: str) -> list[str]:
    """The usual family, then as many installed ones as it takes to draw all of `text`."""
    usual, boxes = MEASURING_FONTS
    installed = {font.name for font in font_manager.fontManager.ttflist if font.weight == 400} - {boxes}
    families, missing = [], set(text)
    for family in sorted(installed, key=lambda name: (name != usual, "Sans" not in name, "Mono" in name, name)):
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        if found := {character for character in missing if font.get_char_index(ord(character))}:
            families.append(family)
            missing -= found
        if not missing:
            return families
    raise InputError(
        "unknown_output",
        f"No installed font can draw the character U+{ord(min(missing)):04X} in a PNG. Use format=svg, or install a "
        "font that has it, such as one of the Noto family, and delete matplotlib's font cache.",
    )
