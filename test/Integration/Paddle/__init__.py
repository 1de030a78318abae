"""The Paddle importer, through its tool."""
