"""What a file may hold. Each limit is far above real exports, and bounds time and memory."""

MAX_LINE_CHARACTERS = 1_000_000
MAX_COLUMNS = 2_000
MAX_TITLE_ROWS = 50
MAX_WORKBOOK_BYTES = 2_000_000_000  # unpacked
MAX_WORKBOOK_TEXT_BYTES = 250_000_000  # the parts, such as shared strings, that are held in memory
MAX_WORKBOOK_ROWS = 1_048_576  # Excel's own limit
