"""The operations, a file each. Private: `pyinterp` exports what is public."""
