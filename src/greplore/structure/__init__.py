"""What a reader sees in a text: its markup, sections, definitions, blocks and front matter."""
