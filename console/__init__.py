"""The Django project: settings, processes, and every page and API view."""
