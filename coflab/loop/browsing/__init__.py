"""What a person looks through, page by page. Nothing here stores anything."""
