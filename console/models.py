from django.db import models

from guardrails.encryption import EncryptedTextField


class Installation(models.Model):
    """One row, made by the first run."""

    created_at = models.DateTimeField(auto_now_add=True)
    # Opens only under the secret key that everything else was sealed with.
    canary = EncryptedTextField(default="holdback")
