"""Lloyd's k-means, as in kmeans.c, written only with broadcasting and reductions."""

import argparse

import cltensor as xp

MOST_ITERATIONS = 300


def squared_distances(points: xp.Array, centroids: xp.Array) -> xp.Array:
    """(n, k): from each of n points to each of k centroids."""
    return xp.sum((points[:, None] - centroids) ** 2, axis=2)


def means(points: xp.Array, labels: xp.Array, centroids: xp.Array) -> xp.Array:
    """The mean of each cluster. An empty one keeps its centroid."""
    member = (labels[:, None] == xp.arange(centroids.shape[0]))[..., None]
    sums, sizes = xp.sum(xp.where(member, points[:, None], 0), axis=0), xp.sum(member, axis=0)
    return xp.where(sizes > 0, sums / sizes, centroids)


def generate_points() -> xp.Array:
    """100,000 points around 10 centres."""
    rng = xp.random.default_rng(1)
    centres = rng.uniform(-2, 2, size=(10, 16))
    return (centres + rng.normal(size=(10_000, 10, 16))).reshape(-1, 16)


def cluster(points: xp.Array, k: int) -> None:
    centroids, labels = points[:k], xp.full(points.shape[0], -1)
    iterations, changed = 0, True
    while changed and iterations < MOST_ITERATIONS:
        previous, labels = labels, xp.argmin(squared_distances(points, centroids), axis=1)
        centroids = means(points, labels, centroids)
        changed = bool(xp.any(labels != previous))
        iterations += 1
    print("iterations ", iterations)
    print("inertia    ", f"{float(squared_distances(points, centroids).min(axis=1).sum()):.7g}")
    print("sizes      ", xp.bincount(labels, minlength=k))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", nargs="?", help="an .npy file with a point in each row")
    parser.add_argument("k", nargs="?", type=int, default=10, help="the number of clusters")
    arguments = parser.parse_args()
    try:
        points = xp.load(arguments.points) if arguments.points else generate_points()
    except OSError as error:
        parser.error(str(error))
    if not isinstance(points, xp.Array) or points.ndim != 2 or not 0 < arguments.k <= points.shape[0]:
        parser.error("the points must be one matrix of at least k > 0 rows")
    points = points.astype(xp.float32)
    xp.eval(points)
    cluster(points, arguments.k)


if __name__ == "__main__":
    main()
