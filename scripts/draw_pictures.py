"""Draw the sample pictures: python scripts/draw_pictures.py"""

from PIL import Image, ImageDraw, ImageFont

from inspector.core.home import SAMPLES

RECEIPT = [
    ("CORNER BAKERY", ""),
    ("", ""),
    ("Rye bread", "4.20"),
    ("Coffee", "3.15"),
    ("Apple tart", "5.40"),
    ("", ""),
    ("TOTAL", "12.75"),
]


def receipt() -> Image.Image:
    picture = Image.new("RGB", (512, 512), "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(44)
    for row, (item, price) in enumerate(RECEIPT):
        draw.text((40, 45 + 60 * row), item, "black", font)
        draw.text((472, 45 + 60 * row), price, "black", font, anchor="ra")
    for y in (130, 372):
        draw.line((40, y, 472, y), "black", 3)
    return picture


def triangle() -> Image.Image:
    picture = Image.new("RGB", (384, 384), "white")
    ImageDraw.Draw(picture).polygon([(192, 50), (340, 320), (44, 320)], "#2f6fca")
    return picture


if __name__ == "__main__":
    for drawing in (receipt, triangle):
        drawing().quantize(32).save(SAMPLES / "pictures" / f"{drawing.__name__}.png", optimize=True)
