"""One reader per format. Each is `read(source, document)`, and adds pages to the document."""
