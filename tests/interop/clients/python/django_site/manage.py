"""A Django project with one app of its own, whose migrations test_django.py runs."""

import os
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import execute_from_command_line

url = urlsplit(os.environ["WEIR_URL"])
settings.configure(
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.postgresql",
            "HOST": url.hostname,
            "PORT": url.port,
            "USER": url.username,
            "NAME": url.path.lstrip("/"),
        }
    },
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.sessions", "django.contrib.auth", "store"],
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
)
execute_from_command_line()
