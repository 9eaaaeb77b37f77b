"""What identifies a workspace's owner to the database, and encrypts the keys of their links in it."""

import base64
import hashlib
import hmac
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


@dataclass(frozen=True)
class Credentials:
    """The database holds `owner_hash`. `encryption_key` cannot be computed from anything in it."""

    owner_hash: str
    encryption_key: bytes = field(repr=False)

    @staticmethod
    def from_identity(identity: str, secret: str) -> "Credentials":
        """`identity` names a browser or an account. `secret` is the browser's, or else the site's."""
        message = identity.encode(errors="replace")
        return Credentials(hashlib.sha256(message).hexdigest(), hmac.digest(secret.encode(), message, "sha256"))

    def encrypt_text(self, text: str) -> str:
        return self._build_cipher().encrypt(text.encode()).decode()

    def decrypt_text(self, ciphertext: str) -> str | None:
        """Return None if `ciphertext` was encrypted under another secret."""
        from cryptography.fernet import InvalidToken

        try:
            return self._build_cipher().decrypt(ciphertext).decode()
        except InvalidToken:
            return None

    def _build_cipher(self) -> "Fernet":
        from cryptography.fernet import Fernet

        return Fernet(base64.urlsafe_b64encode(self.encryption_key))
