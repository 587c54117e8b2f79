"""The takes of a folder: listing, rating, cutting and renaming them."""
