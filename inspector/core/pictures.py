"""Pictures as a case stores them: upright RGB, in a data URL."""

import base64
import binascii
import io
from typing import TYPE_CHECKING, Any

from inspector.core import files
from inspector.core.errors import InspectorError

if TYPE_CHECKING:
    from PIL import Image

MAX_PIXELS = 120_000_000
MAX_EDGE = 2048  # the largest edge that common vision models read
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "HEIF")


def to_data_url(source: Any) -> str:
    """From a path, bytes, a PIL image or a data URL."""
    from PIL import Image

    if isinstance(source, str) and source.startswith("data:"):
        open_picture(source)
        return source
    if isinstance(source, Image.Image):
        picture = _upright(source)
    elif isinstance(source, bytes):
        picture = _read(source)
    else:
        data = files.read_bytes(source)
        with files.naming(source):
            picture = _read(data)
    # A photo is shrunk anyway, and would be megabytes as PNG. A small picture keeps every pixel.
    kind = "jpeg" if max(picture.size) > MAX_EDGE else "png"
    picture.thumbnail((MAX_EDGE, MAX_EDGE))
    picture.info.clear()  # a shared trace must not carry where a photo was taken
    buffer = io.BytesIO()
    picture.save(buffer, kind, quality=95)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def open_picture(data_url: str) -> Image.Image:
    try:
        return _read(base64.b64decode(data_url.partition(",")[2]))
    except (binascii.Error, ValueError) as error:
        raise InspectorError("The picture's data URL is damaged.") from error


def _read(data: bytes) -> Image.Image:
    from PIL import Image
    from pillow_heif import register_heif_opener

    register_heif_opener()
    try:
        picture = Image.open(io.BytesIO(data), formats=FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        return _upright(picture)
    except Image.DecompressionBombError:
        raise InspectorError(f"The picture is over {MAX_PIXELS // 10**6} megapixels.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InspectorError(f"Not a readable picture. Use {', '.join(FORMATS)}.") from error


def _upright(picture: Image.Image) -> Image.Image:
    from PIL import Image, ImageOps

    picture = ImageOps.exif_transpose(picture)
    if picture.has_transparency_data:  # dark text on nothing would turn all black
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")
