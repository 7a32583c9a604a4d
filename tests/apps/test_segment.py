"""`sepset segment`, on files that Pillow and NumPy write and read."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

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


@pytest.mark.parametrize("stray", [1, 254, None])
def test_a_soft_mask_does_not_lose_its_object(sepset, stray):
    mask = Image.fromarray(255 * TRUTH)
    if stray:
        mask.putpixel((0, 0), stray)
    else:
        mask = mask.filter(ImageFilter.BoxBlur(1))
    mask.save("mask.png")
    command = "segment photo.png -o out.png --unary mask.png"
    assert "soft mask" in sepset.error(command)
    assert "unknown" not in sepset.json(f"{command} --unknown 256")
    assert read()[20, 26] == 255


def test_the_unknown_value_is_told(sepset):
    Image.fromarray(np.where(ROWS == 20, 255, TRUTH).astype(np.uint8)).save("rough.png")
    command = "segment photo.png -o out.png --unary rough.png"
    assert b"255 was taken as unknown" in sepset.run(command).stderr
    assert sepset.json(command)["unknown"] == 255
    assert np.array_equal(read(), TRUTH)


def test_a_mask_may_be_held_in_alpha(sepset):
    Image.fromarray(np.dstack([np.full_like(PHOTO, 255), 255 * TRUTH])).save("mask.png")
    sepset("segment photo.png -o out.png --unary mask.png")
    assert np.array_equal(read(), 255 * TRUTH)


@pytest.mark.parametrize("mask", [TRUTH.astype(np.float32), np.eye(2)[TRUTH]])
def test_hard_masks_are_not_scores(sepset, mask):
    np.save("mask.npy", mask)
    assert "--confidence" in sepset.error("segment photo.png -o out.png --unary mask.npy")


def paint(layer, outside, inside, width=3):
    """Draws two slanting strokes, which are smoothed if the layer is larger than the photograph."""
    scale = layer.width // WIDTH
    for line, colour in (((3, 40, 60, 44), outside), ((20, 17, 32, 23), inside)):
        ImageDraw.Draw(layer).line([scale * at for at in line], colour, scale * width)
    return layer.resize((WIDTH, HEIGHT), Image.Resampling.BOX)


def assert_strokes_find_the_disc(sepset, layer):
    layer.save("strokes.png")
    assert len(sepset.json("segment photo.png -o out.png --scribbles strokes.png")["labels"]) == 2
    assert np.array_equal(read() == read()[20, 26], TRUTH)


@pytest.mark.parametrize("scale", [1, 4])
@pytest.mark.parametrize(
    ("mode", "ground", "outside", "inside"),
    [
        ("RGBA", (0, 0, 0, 0), (237, 28, 36, 255), (63, 72, 204, 255)),
        ("RGBA", (0, 0, 0, 0), (255, 0, 0, 100), (0, 0, 255, 100)),
        ("RGBA", (0, 0, 0, 0), (255, 0, 0, 255), (0, 0, 255, 100)),
        ("RGB", "white", "red", "blue"),
        ("RGB", (254, 254, 254), "red", "blue"),
        ("RGB", "grey", "black", "blue"),
        ("P", "white", "red", "blue"),
        ("P", "silver", "black", "red"),
        ("L", 0, 128, 255),
        ("L", 128, 0, 255),
    ],
)
def test_strokes_as_people_paint_them(sepset, mode, ground, outside, inside, scale):
    layer = Image.new(mode.replace("P", "RGB"), (scale * WIDTH, scale * HEIGHT), ground)
    layer = paint(layer, outside, inside)
    assert_strokes_find_the_disc(sepset, layer.quantize() if mode == "P" else layer)


def test_thin_and_crossing_smoothed_strokes(sepset):
    layer = Image.new("RGB", (4 * WIDTH, 4 * HEIGHT), "white")
    assert_strokes_find_the_disc(sepset, paint(layer.copy(), "red", "blue", width=1))
    ImageDraw.Draw(layer).line((200, 100, 215, 185), "lime", 12)
    paint(layer, "red", "blue").save("three.png")
    assert sepset.json("segment photo.png -o out.png --scribbles three.png")["labels"] == [0, 1, 2]


def test_one_transparent_pixel_is_not_the_background(sepset):
    layer = paint(Image.new("RGBA", (WIDTH, HEIGHT), "white"), "red", "blue")
    layer.putpixel((0, 0), (0, 0, 0, 0))
    assert_strokes_find_the_disc(sepset, layer)


def test_a_label_number_may_fill_most_of_the_image(sepset):
    strokes = np.where(np.hypot(ROWS - 20, COLUMNS - 26) < 16, 0, 1).astype(np.uint8)
    strokes[20, 20:32] = 2
    assert_strokes_find_the_disc(sepset, Image.fromarray(strokes))


@pytest.mark.parametrize("mode", ["L", "P"])
def test_strokes_on_the_photograph_are_refused(sepset, mode):
    shaded = Image.fromarray((PHOTO // 2 + 2 * COLUMNS[..., None]).astype(np.uint8))
    painted = paint(shaded, "black", "white")
    (painted.quantize() if mode == "P" else painted.convert("L")).save("strokes.png")
    assert "over 32 colours" in sepset.error("segment photo.png -o out.png --scribbles strokes.png")


def test_strokes_must_leave_pixels_free(sepset):
    Image.fromarray((255 * np.eye(3)[COLUMNS // 22]).astype(np.uint8)).save("full.png")
    assert "left free" in sepset.error("segment photo.png -o out.png --scribbles full.png")


@pytest.mark.parametrize(("ground", "ring"), [(1, 2), (2, 1)])
def test_the_background_shows_through_holes_whatever_its_label(sepset, ground, ring):
    truth = np.abs(np.hypot(ROWS - 24, COLUMNS - 32) - 14) < 4
    Image.fromarray(np.where(truth, 40, 220).astype(np.uint8)).save("ring.png")
    strokes = np.zeros_like(TRUTH)
    strokes[2, 5:60], strokes[22:27, 18] = ground, ring
    Image.fromarray(strokes).save("strokes.png")
    sepset("segment ring.png -o out.png --scribbles strokes.png")
    assert np.array_equal(read(), np.where(truth, ring, ground) - 1)


@pytest.mark.parametrize("box", ["0,0,160,120", "0,0,160,119"])
def test_a_box_round_the_whole_image_finds_a_small_object(sepset, box):
    rows, columns = np.mgrid[:120, :160]
    truth = np.hypot(rows - 60, columns - 80) < 8
    Image.fromarray(np.where(truth[..., None], (200, 0, 0), 200).astype(np.uint8)).save("dot.png")
    sepset(f"segment dot.png -o out.png --box {box}")
    assert np.array_equal(read(), truth)


@pytest.mark.parametrize(("gain", "offset", "corner"), [(16, 0, 65535), (4, 30000, 30000)])
def test_16_bit_images_keep_their_contrast(sepset, gain, offset, corner):
    samples = PHOTO[..., 0].astype(np.uint16) * gain + offset
    samples[0, 0] = corner
    Image.fromarray(samples).save("deep.png")
    sepset("segment deep.png -o out.png --unary p.npy")
    assert np.array_equal(read()[1:], TRUTH[1:])


@pytest.mark.parametrize("source", ["--unary", "--scribbles"])
def test_the_orientation_applies_to_label_files_too(sepset, source):
    exif = Image.Exif()
    exif[0x112] = 3
    Image.fromarray(PHOTO).save("a.png", exif=exif)
    strokes = paint(Image.new("L", (WIDTH, HEIGHT)), 1, 2)
    (Image.fromarray(TRUTH) if source == "--unary" else strokes).save("b.png", exif=exif)
    sepset(f"segment a.png -o out.png {source} b.png --orientation stored")
    assert np.array_equal(read(), TRUTH)
    sepset(f"segment a.png -o out.png {source} b.png --orientation upright")
    assert np.array_equal(read(), TRUTH[::-1, ::-1])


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
        ("--unary p.npy --colour-width 1e-9", 2, "--colour-width: 1e-9 is below"),
        ("--unary p.npy --confidence 0.9", 1, "--confidence is for rough labels"),
        ("--unary p.npy --unknown 1", 1, "--unknown is for rough labels"),
        ("--unary soft.png --unary-kind costs", 1, "--unary-kind is for scores"),
        ("--unary soft.png --label-axis first", 1, "--label-axis is for scores"),
        ("--box 10,4,42,36 --solver cut --max-iterations 2", 1, "one cut is exact"),
        ("--unary p.npy --crf grid --max-iterations 2", 1, "one cut is exact"),
        ("--unary p.npy --marginals m.png", 1, "end the name with .npy"),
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
