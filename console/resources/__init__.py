"""The list, create, edit and delete machinery that keys, providers and their like share."""
