"""How values travel between tasks: typed JSON with binary attachments, never pickle. See docs/xcom.md.

Every runner imports this, so nothing here imports a library until a value of that library turns up.
"""

from kubedag.xcom.backends import BaseXCom, from_backend, through_backend
from kubedag.xcom.classes import trust_folder
from kubedag.xcom.errors import Unreadable, Unstorable
from kubedag.xcom.reading import decode, to_plain, view
from kubedag.xcom.sequences import LazySequence
from kubedag.xcom.writing import encode

__all__ = [
    "BaseXCom",
    "LazySequence",
    "Unreadable",
    "Unstorable",
    "decode",
    "encode",
    "from_backend",
    "through_backend",
    "to_plain",
    "trust_folder",
    "view",
]
