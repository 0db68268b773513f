"""Turns HTML into Markdown."""

import re

from markdownify import MarkdownConverter


def markdown(html: str) -> str:
    converter = MarkdownConverter(
        heading_style="ATX",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
    )
    return re.sub(r"\n{3,}", "\n\n", converter.convert(html)).strip()
