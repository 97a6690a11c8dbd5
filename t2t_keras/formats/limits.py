"""How much a file may ask of us. Each limit is far above real use; docs/data.md lists them."""

MAX_LINE_CHARACTERS = 1_000_000  # Also of a cell that spans lines.
MAX_UNIT_BYTES = 4 * 2**20  # Of a TMX or XLIFF unit, with all its languages and markup.
MAX_NESTING = 100  # Of XML elements and JSON values.
MAX_UNITS = 100_000  # Of a file to translate: messages, paragraphs and cells.
MAX_ARCHIVE_MEMBERS = 10_000
MAX_DOCUMENT_BYTES = 256 * 2**20  # Of the text of a file to translate, which is held whole.

# Text packs about 4 to 1 and XML 20 to 1, so a ratio finds a bomb early and lets any corpus by.
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 16 * 2**20
