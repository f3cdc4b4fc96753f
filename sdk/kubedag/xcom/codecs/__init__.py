"""One codec for each type that JSON lacks. Types are known by name, so no library is imported to recognise them."""

from kubedag.xcom.codecs import arrays, frames, instances, standard, tables, times
from kubedag.xcom.codecs.codec import Codec

_ALL = [*standard.CODECS, *times.CODECS, *instances.CODECS, *arrays.CODECS, *frames.CODECS, *tables.CODECS]
BY_TAG = {codec.tag: codec for codec in _ALL}
_BY_TYPE = {name: codec for codec in _ALL for name in codec.types}


def codec_for(cls: type) -> Codec | None:
    """The class's own codec, else that of its kind of class, else that of its nearest base."""
    # Libraries move classes between their private modules, so only the top package counts.
    names = [f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in cls.__mro__]
    if names[0] in _BY_TYPE:
        return _BY_TYPE[names[0]]
    for tag, is_of_kind in instances.KINDS.items():
        if is_of_kind(cls):
            return BY_TAG[tag]
    return next((_BY_TYPE[name] for name in names if name in _BY_TYPE), None)
