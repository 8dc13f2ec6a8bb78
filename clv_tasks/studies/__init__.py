"""The analyses of the source papers: frames in, findings out."""
