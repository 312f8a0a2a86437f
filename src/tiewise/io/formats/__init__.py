"""The file formats of network programs. Each reader returns a listing for every relation in the file."""
