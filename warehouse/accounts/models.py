import hashlib
import secrets
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """Someone who logs in; a worker need not. A superuser runs the installation and is admin of every site."""

    sso_subject = models.CharField(max_length=600, blank=True, help_text="The issuer, and who they are there.")
    only_site_id: int | None = None  # while they act through a token that is for one site

    def set_generated_password(self) -> str:
        password = "-".join(
            "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(5)) for _ in range(4)
        )
        self.set_password(password)
        return password


class Token(models.Model):
    """Lets a program act as its user. Only a digest is kept, so the secret is shown once."""

    class Scope(models.TextChoices):
        FULL = "full", "Do all that I can"
        READ = "read", "Only read"
        INGEST = "ingest", "Only send live fixes"

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    scope = models.CharField("may", max_length=10, choices=Scope, default=Scope.FULL)
    site = models.ForeignKey("sites.Site", models.CASCADE, null=True, blank=True, related_name="+", verbose_name="on")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def digest_of(secret: str) -> str:
        # 256 random bits cannot be guessed, so a slow hash would add nothing.
        return hashlib.sha256(secret.encode()).hexdigest()

    @classmethod
    def issue(cls, user: User, name: str, scope: str = Scope.FULL, site: Any = None) -> str:
        secret = f"fw_{secrets.token_urlsafe(32)}"
        cls.objects.create(user=user, name=name, scope=scope, site=site, digest=cls.digest_of(secret))
        return secret
