"""Learning from a folder of images, and the CRFs with regions, on scenes that are made up."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SAVED = Path(__file__).parent / "saved"
HEIGHT, WIDTH = 32, 48
COLOURS = np.array([[60, 150, 50], [110, 160, 230], [150, 70, 40]])


def scene(seed, noise=25):
    """Grass, sky and a ball, as an image and its labels."""
    random = np.random.RandomState(seed)
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    labels = (rows < random.randint(8, 20)).astype(np.uint8)
    labels[np.hypot(rows - random.randint(10, 22), columns - random.randint(10, 38)) < 8] = 2
    image = COLOURS[labels] + random.randint(-noise, noise, (HEIGHT, WIDTH, 3))
    return image.astype(np.uint8), labels


def noisy_scores(labels, seed):
    logits = 2 * np.eye(3)[labels] + np.random.RandomState(seed).normal(size=(*labels.shape, 3))
    return np.exp(logits) / np.exp(logits).sum(axis=2, keepdims=True)


def write_folder(name, seeds):
    for part in ("images", "labels"):
        Path(name, part).mkdir(parents=True)
    for seed in seeds:
        image, labels = scene(seed)
        labels[0] = 255
        Image.fromarray(image).save(f"{name}/images/{seed}.png")
        Image.fromarray(labels).save(f"{name}/labels/{seed}.png")


def read(name):
    return np.asarray(Image.open(name))


@pytest.fixture(autouse=True)
def _folders(sepset):
    write_folder("train", range(6))
    write_folder("test", range(10, 13))
    Path("classes.txt").write_text("grass\nsky\nball\n")


@pytest.mark.parametrize("crf", ["none", "grid", "superpixel", "dense"])
def test_train_eval_inspect_and_segment_agree(sepset, crf):
    report = sepset.json(f"train train -o m --crf {crf}")
    assert report["converged"]
    assert report["objective"] > 0
    assert report["weights"] >= report["active_weights"] > 0
    assert report["iterations"] > 0
    assert report["seconds"] > 0

    scores = sepset.json("eval m test")
    assert scores["mean_iou"] > 0.9
    sepset("segment test/images -o out --model m --marginals out --overlay overlays")
    truth = np.stack([read(f"test/labels/{seed}.png") for seed in range(10, 13)])
    found = np.stack([read(f"out/{seed}.png") for seed in range(10, 13)])
    assert np.array_equal(np.load("out/10.npy").argmax(axis=2), found[0])
    truth, found = truth[truth != 255], found[truth != 255]
    assert scores["accuracy"] == pytest.approx(np.mean(truth == found))
    ious = [
        np.sum((truth == k) & (found == k)) / np.sum((truth == k) | (found == k)) for k in range(3)
    ]
    assert [row["iou"] for row in scores["classes"]] == pytest.approx(ious)
    assert scores["mean_iou"] == pytest.approx(np.mean(ious))

    assert "ball" in sepset("eval m test --matrix")
    assert "texture" in sepset("inspect m")
    assert sepset.json("inspect m --weights")["crf"] == crf


def test_the_same_seed_gives_the_same_bytes(sepset):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        sepset(f"train train -o {name} --threads 2 --seed {seed} --kernel 2 --kernel 10,8")
    assert Path("a").read_bytes() == Path("b").read_bytes() != Path("c").read_bytes()


def test_the_classifier_that_knows_is_trusted(sepset):
    for path in Path().glob("*/images/*.png"):
        seed = int(path.stem)
        Image.new("L", (WIDTH, HEIGHT), 90).save(path)
        # This one numbers the classes its own way, and the other guesses.
        np.save(path.with_suffix(".good.npy"), noisy_scores(scene(seed)[1], seed)[..., ::-1])
        np.save(path.with_suffix(".npy"), np.random.RandomState(seed).rand(HEIGHT, WIDTH))
    assert sepset.json("train train -o m")["classifiers"] == ["", "good"]
    assert sepset.json("eval m test")["mean_iou"] > 0.8
    cues = sepset.json("inspect m")["tables"][0]
    lengths = dict(zip(cues["rows"], np.sum(cues["values"], axis=1), strict=True))
    assert lengths["scores good"] > 10 * lengths["scores"]
    Path("test/images/10.good.npy").unlink()
    assert "10.good.npy: this file is missing" in sepset.error("eval m test")
    assert "10.good.npy" in sepset.error("segment test/images/10.png -o out.png --model m")


def save_labels(array):
    return lambda: Image.fromarray(array.astype(np.uint8)).save("train/labels/4.png")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (Path("train/labels/4.png").unlink, "labels/4.png: this file is missing"),
        (save_labels(np.zeros((WIDTH, HEIGHT))), "labels/4.png: the labels are 32 wide"),
        (save_labels(3 * np.eye(HEIGHT, WIDTH, 2)), "4.png: pixel (x=2, y=0) has the label 3"),
        (lambda: Path("train/images/4.png").write_text("no"), "images/4.png"),
        (lambda: shutil.rmtree("train/labels"), "no folder labels"),
        (lambda: np.save("train/images/4.npy", np.zeros(2)), "0.npy: this file is missing"),
        (lambda: np.save("train/images/x.npy", np.zeros(2)), "x.npy: these scores belong to no"),
        (lambda: Path("train/classes.txt").write_text("a\n\nb\nc\n"), "classes.txt:2"),
        (lambda: Path("train/classes.txt").write_text("1 a\n2 b\n3 c\n"), "is class 0, not 1"),
    ],
)
def test_a_fault_names_its_file(sepset, spoil, message):
    spoil()
    assert message in sepset.error("train train -o m")
    assert not Path("m").exists()


def test_classes_as_people_save_them(sepset):
    Path("train/classes.txt").write_bytes(
        "\ufeff# Mine\r\n0 grass\r\n1\tblue sky \r\nball\r\n\r\n".encode()
    )
    assert sepset.json("train train -o m --crf none")["classes"] == ["grass", "blue sky", "ball"]
    assert "class 1 of the images is" in sepset.error("eval m test")


def test_a_mask_of_0_and_255_needs_another_void(sepset):
    Path("classes.txt").unlink()
    for path in Path("train/labels").iterdir():
        Image.fromarray(255 * (read(path) == 2).astype(np.uint8)).save(path)
    assert "--void" in sepset.error("train train -o m --crf none")
    sepset("train train -o m --void 128")
    assert sepset.json("eval m train") == sepset.json("eval m train --void 128")
    sepset("segment test/images/10.png -o out.png --model m")
    assert np.mean(read("out.png") == 255 * (scene(10)[1] == 2)) > 0.98


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train train -o classes.txt", "would be lost"),
        ("train train -o m --l1 1", "--l1 does not apply to images"),
        ("train train -o m --region-size 5", "is for --crf grid or superpixel"),
        ("train train -o m --cell 6", "multiple of 4"),
        ("train classes.txt -o m --crf none", "is for a folder"),
        ("eval classes.txt test", "not a"),
        (
            "segment test/images/10.png -o o.png --box 1,1,9,9 --crf grid --region-size 4",
            "is for --crf",
        ),
    ],
)
def test_options_that_would_do_nothing_are_refused(sepset, command, message):
    assert message in sepset.error(command)


@pytest.mark.parametrize("model", sorted(SAVED.glob("*.images")), ids=lambda path: path.stem)
def test_a_saved_model_labels_as_before(sepset, model):
    sepset(
        ["segment", "test/images/10.png", "-o", "o.png", "--marginals", "o.npy", "--model", model]
    )
    expected = json.loads(model.with_suffix(".marginals").read_text())
    assert np.load("o.npy")[::8, ::8] == pytest.approx(np.array(expected), abs=2e-3)
    Path("cut").write_bytes(model.read_bytes()[:-9])
    assert "cut" in sepset.error("inspect cut")


@pytest.mark.parametrize("crf", ["superpixel", "robust"])
@pytest.mark.parametrize("solver", ["auto", "trws", "swap", "bp", "mean-field", "gibbs"])
def test_regions_clean_noisy_scores(sepset, crf, solver):
    truth = scene(10)[1]
    np.save("p.npy", noisy_scores(truth, 0))
    report = sepset.json(
        f"segment test/images/10.png -o o.png --unary p.npy --crf {crf} --solver {solver} "
        "--region-size 6 --smoothness 0.5 --marginals m.npy"
    )
    assert report["crf"] == crf
    assert np.mean(read("o.png") == truth) > 0.98
    assert np.allclose(np.load("m.npy").sum(axis=2), 1, atol=1e-4)


def test_regions_of_ones_own(sepset):
    truth = scene(10)[1]
    np.save("p.npy", noisy_scores(truth, 0))
    np.save("r.npy", np.asfortranarray(1000 * truth.astype(np.int64) - 1))
    Image.fromarray(truth).save("r.png")
    Image.fromarray(truth.T).save("turned.png")
    command = "segment test/images/11.png -o o.png --unary p.npy --smoothness 0 --regions"
    for regions in ("r.npy", "r.png", "r.png --region-weight 9 --truncation 1"):
        sepset(f"{command} {regions}")
        assert np.array_equal(read("o.png"), truth)
    assert "turned.png" in sepset.error(f"{command} turned.png")
