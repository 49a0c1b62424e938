#!/usr/bin/env python3
"""Makes browse.png, beside this script: strata browsing a folder of generated orders.

    docs/images/screenshot.py ./strata

Needs tmux, Pillow and the font DejaVu Sans Mono.
"""

import csv
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 12, 24, 20, 16
SHADES = {"░": 0.25, "▒": 0.55, "█": 1.0}
LEFT_EIGHTHS, LOWER_EIGHTHS = "▏▎▍▌▋▊▉", "▁▂▃▄▅▆▇"

Colour = tuple[int, ...]


@dataclass(frozen=True)
class Theme:
    background: str
    text: str
    palette: str  # red, green, yellow, blue, magenta, cyan


DARK = Theme("16181d", "d7dae0", "f0717b 98c379 e5c07b 61afef c678dd 56b6c2")
LIGHT = Theme("ffffff", "24292f", "cf222e 1a7f37 9a6700 0969da 8250df 1b7c83")


@dataclass(frozen=True)
class Pen:
    colour: int | None = None
    bold: bool = False
    dim: bool = False
    reverse: bool = False

    def after(self, code: int) -> "Pen":
        if code in range(31, 37) or code in range(91, 97):
            return replace(self, colour=code % 10 - 1)
        return {
            0: Pen(),
            1: replace(self, bold=True),
            2: replace(self, dim=True),
            7: replace(self, reverse=True),
            22: replace(self, bold=False, dim=False),
            27: replace(self, reverse=False),
            39: replace(self, colour=None),
        }.get(code, self)


def cells(screen: str) -> Iterator[tuple[int, int, int, str, Pen]]:
    """Yields the column, line, width, character and pen of each cell that tmux captured."""
    pen = Pen()
    for y, line in enumerate(screen.splitlines()):
        x = 0
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not character:
                for code in codes.split(";"):
                    pen = pen.after(int(code or 0))
                continue
            width = 2 if unicodedata.east_asian_width(character) in "WF" else 1
            yield x, y, width, character, pen
            x += width


def mix(back: Colour, front: Colour, share: float) -> Colour:
    return tuple(round(b + (f - b) * share) for b, f in zip(back, front, strict=True))


def paint(screen: str, columns: int, theme: Theme) -> Image.Image:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", FONT_SIZE) for weight in ("", "-Bold")]
    paper, text, *palette = (tuple(bytes.fromhex(c)) for c in (theme.background, theme.text, *theme.palette.split()))
    size = (columns * CELL_WIDTH + 2 * MARGIN, len(screen.splitlines()) * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, paper)
    canvas = ImageDraw.Draw(image)
    for x, y, width, character, pen in cells(screen):
        left, top = MARGIN + x * CELL_WIDTH, MARGIN + y * CELL_HEIGHT
        front, back = mix(paper, text if pen.colour is None else palette[pen.colour], 0.55 if pen.dim else 1), paper
        cell = (left, top, left + width * CELL_WIDTH - 1, top + CELL_HEIGHT - 1)
        if pen.reverse:
            front, back = back, front
            canvas.rectangle(cell, back)
        # Terminals draw blocks themselves, so that they join.
        if character in SHADES:
            canvas.rectangle(cell, mix(back, front, SHADES[character]))
        elif eighths := LEFT_EIGHTHS.find(character) + 1:
            canvas.rectangle((left, top, left + CELL_WIDTH * eighths // 8, cell[3]), front)
        elif eighths := LOWER_EIGHTHS.find(character) + 1:
            canvas.rectangle((left, cell[3] - CELL_HEIGHT * eighths // 8, *cell[2:]), front)
        else:
            canvas.text((left, top), character, front, fonts[pen.bold])
    return image


class Terminal:
    """A tmux server of its own, running one command."""

    def __init__(self, folder: Path, command: list[str], columns: int, lines: int) -> None:
        self.socket = folder / ".tmux"
        self.tmux("new-session", "-d", "-x", str(columns), "-y", str(lines), "-c", str(folder), *command)

    def tmux(self, *words: str) -> str:
        command = ["tmux", "-u", "-f", os.devnull, "-S", str(self.socket), *words]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

    def press(self, *keys: str, until: str) -> None:
        self.tmux("send-keys", *keys)
        deadline = time.monotonic() + 60
        while not re.search(until, screen := self.tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                raise TimeoutError(f"the screen never showed {until!r}:\n{screen}")
            time.sleep(0.05)


def make_files(strata: str, folder: Path) -> None:
    rng, start = random.Random(1), datetime(2024, 1, 1)
    items = ["kettle", "tea towel", "café press", "mug, blue", "cast iron pan", "pepper mill", "whisk"]
    folder.mkdir()
    with open(folder / "orders.csv", "w", encoding="utf-8", newline="") as file:
        out = csv.writer(file)
        out.writerow(["order_id", "ordered_at", "country", "item", "quantity", "total", "coupon"])
        for n in range(400_000):
            at, quantity = start + timedelta(seconds=79 * n + rng.randrange(79)), rng.randint(1, 9)
            coupon = rng.choice(["", "", "SPRING", "WELCOME"])
            country = rng.choice(["US", "DE", "FR", "JP", "BR"])
            total = quantity * rng.randint(300, 9000) / 100
            out.writerow([n + 1, at, country, rng.choice(items), quantity, total, coupon])
    for words in (
        "orders.parquet --row-group-size 1MB --page-size 16KB",
        "orders.orc",
        "orders.avro",
        "gifts.jsonl --limit 2500",
        "by-country --partition country",
    ):
        subprocess.run([strata, "convert", "orders.csv", *words.split()], cwd=folder, check=True, capture_output=True)


def main() -> None:
    strata, columns = str(Path(sys.argv[1]).resolve()), 142
    where = "total > 400 AND (order_id BETWEEN 90000 AND 150000 OR order_id > 350000)"
    with tempfile.TemporaryDirectory() as scratch:
        make_files(strata, Path(scratch, "shop"))
        home = Path(scratch).resolve()
        command = ["env", "-u", "NO_COLOR", f"HOME={home}", strata, "shop/orders.parquet"]
        terminal = Terminal(home, command, columns, 26)
        try:
            terminal.press(until=r"orders.parquet +parquet +400k")
            terminal.press("/", where, "Enter", until=r"\d matches")
            terminal.press("j", "j", "l", "l", "l", until=r"row 3 of .* column 4 of")
            screen = terminal.tmux("capture-pane", "-p", "-e", "-N")
        finally:
            terminal.tmux("kill-server")
    paint(screen, columns, DARK).quantize(128).save(Path(__file__).with_name("browse.png"), optimize=True)


if __name__ == "__main__":
    main()
