"""The two ways in which passing a value can fail: at its producer, or at a reader."""

from kubedag.exceptions import AirflowException


class Unstorable(AirflowException, TypeError):
    """A task's value holds something that cannot be stored."""

    def __init__(self, culprit: object, reason: str) -> None:
        kind = type(culprit)
        self.type_name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
        self.reason = reason
        self.steps: list[str] = []
        """The way to the culprit, innermost first: each container adds its step as the error passes through."""
        super().__init__(self.type_name, reason)

    def __str__(self) -> str:
        steps = self.steps[::-1]
        if len(steps) > 20:
            steps[10:-10] = ["..."]
        return f"Cannot store the {self.type_name} at value{''.join(steps)} as an XCom: {self.reason}"


class Unreadable(AirflowException, ValueError):
    """A stored value is damaged, or needs a class or a package that this process may not or cannot load."""
