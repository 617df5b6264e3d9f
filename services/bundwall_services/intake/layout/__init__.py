"""Words and ruling lines in, lines and tables out. Text PDFs and scans share it."""
