"""A self-hosted app builder that keeps the model's reasoning readable and intact."""

import sys

from slopweb.old_names import Finder

sys.meta_path.insert(0, Finder)
