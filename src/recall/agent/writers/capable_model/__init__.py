"""All that is special to a capable model: it reads the request, may look at the database, and drafts corrections."""
