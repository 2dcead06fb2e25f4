"""Views for people: the board, the HTML page, documents, retro and impact."""
