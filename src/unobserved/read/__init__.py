"""Files and frames in, one kind of table out."""
