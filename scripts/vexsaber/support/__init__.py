"""What every part needs, and none of which knows the product: errors, files, the cache, progress."""
