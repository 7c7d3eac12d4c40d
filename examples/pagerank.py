"""PageRank by power iteration: a step is a sparse product, with the rest of the formula in its kernel."""

import argparse

import cltensor as xp
from cltensor.sparse import csr_array, load_npz

DAMPING = 0.85

# The error shrinks by the damping in each step, or faster.
TOLERANCE = 1e-6
STEPS_BETWEEN_CHECKS = 10
MOST_STEPS = 200


def generate_links(pages: int) -> csr_array:
    """Ten links for each page. A few pages make most of them, and a few others get most."""
    rng = xp.random.default_rng(1)
    sources, targets = ((pages * rng.random(10 * pages) ** 4).astype(xp.int32) for _ in range(2))
    return csr_array((xp.ones(10 * pages), (sources, pages - 1 - targets)), (pages, pages))


def pagerank(links: csr_array) -> tuple[xp.Array, int]:
    """The ranks, and the steps they took. links[i, j] is the weight of the link from page i to page j."""
    pages, outgoing = links.shape[0], links.sum(axis=1)
    dead_ends = outgoing == 0
    follow = (links / xp.where(dead_ends, 1, outgoing)[:, None]).T.tocsr()
    ranks = xp.full(pages, 1 / pages)
    for step in range(1, MOST_STEPS + 1):
        # A reader who does not follow a link, or finds none, jumps to any page.
        jumps = (1 - DAMPING + DAMPING * xp.sum(xp.where(dead_ends, ranks, 0))) / pages
        previous, ranks = ranks, DAMPING * (follow @ ranks) + jumps
        if step % STEPS_BETWEEN_CHECKS == 0 and xp.sum(abs(ranks - previous)) < TOLERANCE:
            break
    return ranks, step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("links", nargs="?", help="a square matrix from scipy.sparse.save_npz")
    parser.add_argument("--save", metavar="FILE", help="an .npy file for all the ranks")
    arguments = parser.parse_args()
    try:
        links = load_npz(arguments.links) if arguments.links else generate_links(100_000)
    except OSError as error:
        parser.error(str(error))
    if not 0 < links.shape[0] == links.shape[1]:
        parser.error(f"the links must be a square matrix, not one of shape {links.shape}")
    ranks, steps = pagerank(links.astype(xp.float32, copy=False))
    print(f"{links.shape[0]} pages, {links.nnz} links, {steps} steps")
    best, pages = xp.top_k(ranks, min(5, ranks.size))
    for page, rank in zip(pages.tolist(), best.tolist(), strict=True):
        print(f"page {page:<8} {rank:.6f}")
    if arguments.save:
        xp.save(arguments.save, ranks)


if __name__ == "__main__":
    main()
