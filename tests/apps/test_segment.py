"""`sepset segment`, on files that Pillow and NumPy write and read."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

HEIGHT, WIDTH = 48, 64
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
TRUTH = (np.hypot(ROWS - 20, COLUMNS - 26) < 12).astype(np.uint8)
RANDOM = np.random.default_rng(0)
COLOURS = np.array([[40, 120, 200], [220, 90, 30]])[TRUTH] + RANDOM.integers(
    0, 12, (*TRUTH.shape, 3)
)
PHOTO = COLOURS.astype(np.uint8)
LOGITS = np.stack([np.zeros(TRUTH.shape), 2.0 * TRUTH - 1 + RANDOM.normal(0, 1, TRUTH.shape)])
PROBABILITIES = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=0)


def read(name="out.png"):
    return np.asarray(Image.open(name))


@pytest.fixture(autouse=True)
def _inputs(sepset):
    Image.fromarray(PHOTO).save("photo.png")
    np.save("p.npy", PROBABILITIES)


@pytest.mark.parametrize(
    "source",
    [
        "--box 10,4,42,36",
        "--unary p.npy",
        "--unary p.npy --crf grid",
        "--box 10,4,42,36 --crf dense",
    ],
)
def test_writes_labels_overlay_and_marginals(sepset, source):
    report = sepset.json(f"segment photo.png -o out.png {source} --overlay o.png --marginals m.npy")
    assert Image.open("out.png").mode == "P"
    assert np.array_equal(read(), TRUTH)
    assert report["pixels"] == np.bincount(TRUTH.ravel()).tolist()
    assert read("o.png").shape == PHOTO.shape
    marginals = np.load("m.npy")
    axis = 0 if "unary" in source else 2
    assert np.allclose(marginals.sum(axis=axis), 1, atol=1e-5)
    assert np.array_equal(marginals.argmax(axis=axis), TRUTH)


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        (PROBABILITIES.astype(np.float16)[None], ""),
        (PROBABILITIES.transpose(1, 2, 0).astype(">f4"), ""),
        (np.asfortranarray(np.log(PROBABILITIES)), ""),
        (-np.log(PROBABILITIES).reshape(2, -1), ""),
        (PROBABILITIES[1], ""),
        (np.round(1 + 253 * PROBABILITIES).astype(np.uint8), ""),
        (LOGITS, "--unary-kind logits"),
        (LOGITS[1], "--unary-kind logits"),
        (7 - LOGITS, "--unary-kind costs"),
    ],
)
def test_scores_as_people_save_them(sepset, scores, options):
    np.save("s.npy", scores)
    Path("s.npy.gz").write_bytes(gzip.compress(Path("s.npy").read_bytes()))
    sepset(f"segment photo.png -o out.png --unary s.npy.gz {options}")
    assert np.array_equal(read(), TRUTH)


@pytest.mark.parametrize(
    ("mode", "name"), [("L", "a.jpg"), ("CMYK", "a.jpg"), ("RGBA", "a.png"), ("P", "a.png")]
)
def test_photographs_as_people_save_them(sepset, mode, name):
    photo = PHOTO[..., 0] if mode == "L" else PHOTO
    Image.fromarray(photo).convert(mode, dither=Image.Dither.NONE).save(
        name, quality=98, progressive=True
    )
    sepset(f"segment {name} -o out.png --unary p.npy --overlay o.png")
    assert np.array_equal(read(), TRUTH)
    dimmed = np.asarray(Image.open(name).convert("RGB"))[-1] / 2
    assert np.abs(read("o.png")[-1] - dimmed).max() <= 1


def test_scribbles_keep_their_labels_and_colours(sepset):
    strokes = np.zeros_like(TRUTH)
    strokes[44, 5:60], strokes[20, 18:34] = 1, 6
    Image.fromarray(strokes).save("grey.png")
    assert sepset.json("segment photo.png -o out.png --scribbles grey.png")["labels"] == [0, 5]
    assert np.array_equal(read(), 5 * TRUTH)

    layer = np.zeros((HEIGHT, WIDTH, 4), np.uint8)
    layer[strokes == 1], layer[strokes == 6] = (255, 0, 0, 255), (0, 255, 0, 255)
    Image.fromarray(layer).save("layer.png")
    sepset("segment photo.png -o out.png --scribbles layer.png")
    assert np.array_equal(read(), TRUTH)
    assert Image.open("out.png").getpalette() == [255, 0, 0, 0, 255, 0]


@pytest.mark.parametrize(("values", "unknown"), [((0, 255), 0), ((0, 255), 128), ((3, 7), 255)])
def test_rough_labels(sepset, values, unknown):
    rough = np.array(values, np.uint8)[np.roll(TRUTH, 2, axis=1)]
    rough[18:21] = unknown
    Image.fromarray(rough).save("rough.png")
    sepset("segment photo.png -o out.png --unary rough.png")
    assert np.array_equal(read(), np.array(values)[TRUTH])


def test_exif_orientation_is_never_guessed(sepset):
    exif = Image.Exif()
    exif[0x112] = 3
    Image.fromarray(PHOTO[::-1, ::-1]).save("a.jpg", exif=exif, quality=98, subsampling=0)
    assert "--orientation" in sepset.error("segment a.jpg -o out.png --unary p.npy")
    sepset("segment a.jpg -o out.png --unary p.npy --orientation upright")
    assert np.array_equal(read(), TRUTH)

    exif[0x112] = 6
    Image.fromarray(PHOTO).save("a.jpg", exif=exif, quality=98, subsampling=0)
    assert "--orientation stored" in sepset.error("segment a.jpg -o out.png --unary p.npy")
    sepset("segment a.jpg -o out.png --unary p.npy --orientation stored")
    assert np.array_equal(read(), TRUTH)


def test_one_bad_file_does_not_lose_the_folder(sepset):
    Path("images").mkdir()
    Path("scores").mkdir()
    for name in ("a.png", "b.PNG", "cut.png", "lonely.png", "z.1.png"):
        Path("images", name).write_bytes(
            Path("photo.png").read_bytes()[: 200 if name == "cut.png" else None]
        )
    for stem in ("a", "b", "cut", "z.1"):
        np.save(f"scores/{stem}.npy", PROBABILITIES)
    Path("images/notes.txt").write_text("not an image")

    message = sepset.error("segment images -o out --unary scores --marginals out --threads 2 -q")
    assert "cut.png: cannot use this PNG: the file is cut short" in message
    assert "lonely.npy: cannot read" in message
    assert "2 of 5 images failed" in message
    assert sorted(path.stem for path in Path("out").glob("*.png")) == ["a", "b", "z.1"]
    assert np.array_equal(read("out/z.1.png"), TRUTH)
    assert "could be lost" in sepset.error("segment images -o images/. --unary scores")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "--box"),
        ("--box 1,2,3,4 --unary p.npy", 2, "--box"),
        ("--box 10,10,5,5", 2, "not the size"),
        ("--box 100,100,200,200", 1, "photo.png: "),
        ("--unary p.npy --colour-width 0", 2, "above 0"),
        ("--unary p.npy --colour-width 1e-9", 1, "widen the kernel"),
        ("--unary p.npy --crf grid --colour-width 5", 1, "--crf dense"),
        ("--unary p.npy --crf dense --solver cut", 1, "--crf grid"),
        ("--unary p.npy --overlay photo.png", 1, "this is an input"),
        ("--unary p.npy --overlay out.png", 1, "same name"),
        ("--unary p.npy --overlay o.jpg", 1, ".png"),
        ("--unary turned.npy", 1, "needs (labels, 48, 64) or (48, 64, labels)"),
        ("--unary raw.npy", 1, "--unary-kind"),
        ("--unary nan.npy", 1, "nan.npy: pixel (x=5, y=0) has NaN"),
        ("--unary soft.png", 1, "looks like a soft mask"),
        ("--scribbles blank.png", 1, "blank.png: this marks no label"),
    ],
)
def test_bad_input_is_named_and_leaves_no_output(sepset, arguments, status, message):
    np.save("turned.npy", PROBABILITIES.transpose(0, 2, 1))
    np.save("raw.npy", LOGITS)
    np.save("nan.npy", np.where((ROWS == 0) & (COLUMNS == 5), np.nan, PROBABILITIES))
    Image.fromarray((255 * PROBABILITIES[1]).astype(np.uint8)).save("soft.png")
    Image.new("L", (WIDTH, HEIGHT)).save("blank.png")
    assert message in sepset.error(f"segment photo.png -o out.png {arguments}", status=status)
    assert not Path("out.png").exists()
