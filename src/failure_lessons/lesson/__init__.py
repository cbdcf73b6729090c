"""The lesson model and its Markdown. Nothing here touches git or the disk."""
