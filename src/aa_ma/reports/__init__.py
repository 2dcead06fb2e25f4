"""Views for people: the board, the HTML page, the status line and the documents."""
