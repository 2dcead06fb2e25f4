"""One reader for each format. Each takes a `Source` and gives a `Plan`."""
