"""The `self.log` of operators and hooks."""

import logging


class LoggingMixin:
    """Gives `log`, a logger named after the class. Subclasses need not call `__init__`."""

    _log: logging.Logger | None = None
    _logger_name: str | None = None
    _log_config_logger_name: str | None = None
    """The logger that this one hangs under."""

    def __init__(self, context: object = None) -> None:
        """Providers pass `context` along, for log handlers that only Airflow has."""

    @classmethod
    def logger(cls) -> logging.Logger:
        return _named(cls, cls._logger_name)

    @property
    def log(self) -> logging.Logger:
        return self._log or _named(type(self), self._logger_name)


def _named(cls: type[LoggingMixin], name: str | None) -> logging.Logger:
    own = f"{cls.__module__}.{cls.__name__}" if name is None else name
    return logging.getLogger(".".join(filter(None, (cls._log_config_logger_name, own))))
