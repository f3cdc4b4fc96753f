"""Where the Python of a compiled DAG is."""

from pydantic import Field

from kubedag_controller.resources.base import Model


class Code(Model):
    file: str = Field(description="The Python file that defines the DAG, relative to sources or folder.")
    sources: dict[str, str] = Field({}, description="The text of that file and those it needs, by relative path.")
    folder: str | None = Field(None, description="Instead of sources: the folder in the image that holds the files.")
