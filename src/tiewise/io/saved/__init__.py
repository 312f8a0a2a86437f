"""The format of saved results: a zip archive of JSON and arrays, which docs/saving.md describes."""
