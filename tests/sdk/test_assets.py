import pytest

from kubedag import Asset, AssetAlias, AssetAll, Dataset

A, B, C = Asset("a"), Asset("b"), Asset("c")


@pytest.mark.parametrize(
    ("asset", "expected"),
    [
        (Asset("orders", "S3://Bucket/orders/"), "s3://Bucket/orders"),
        (Dataset("s3://bucket"), "s3://bucket/"),
        (Asset("s3://me:secret@b/k?z=1&a=2#part"), "s3://b/k?a=2&z=1"),
        (Asset("/data/a/"), "/data/a/"),
        (Asset("x-own://A/b/"), "x-own://A/b/"),
        (Asset.ref(uri="file:///data/a/"), "file:///data/a"),
        (Asset.ref(name="orders"), "orders"),
        (AssetAlias("daily"), "daily"),
        (A & B & C & A, {"all": ["a", "b", "c"]}),
        (A | (B & C) | B, {"any": ["a", {"all": ["b", "c"]}, "b"]}),
        (AssetAll(A), "a"),
    ],
)
def test_expression(asset, expected):
    assert asset.expression() == expected


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Asset(" "), "not blank"),
        (lambda: Asset("airflow://x"), "reserved"),
        (lambda: Asset.ref(name="a", uri="b"), "either name or uri"),
        (lambda: A & "b", "'b' is none"),
    ],
)
def test_bad_assets_are_refused(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()
