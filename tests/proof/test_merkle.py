"""The tree against Certificate Transparency's published vectors, and against RFC 9162 written out naively."""

from hashlib import sha256

import pytest

from bundwall.proof.merkle import Frontier, inclusion_path, root_from_path

CT_LEAVES = [
    "",
    "00",
    "10",
    "2021",
    "3031",
    "40414243",
    "5051525354555657",
    "606162636465666768696a6b6c6d6e6f",
]
CT_ROOTS = {
    0: "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    1: "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d",
    2: "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125",
    3: "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77",
    4: "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    5: "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4",
    6: "76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef",
    7: "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c",
    8: "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328",
}
LEAVES = [f"leaf {number}".encode() for number in range(40)]


def split(size):
    half = 1
    while half * 2 < size:
        half *= 2
    return half


def naive_root(leaves):
    if len(leaves) == 1:
        return sha256(b"\x00" + leaves[0]).digest()
    half = split(len(leaves))
    return sha256(b"\x01" + naive_root(leaves[:half]) + naive_root(leaves[half:])).digest()


def naive_path(index, leaves):
    if len(leaves) == 1:
        return []
    half = split(len(leaves))
    if index < half:
        return [*naive_path(index, leaves[:half]), naive_root(leaves[half:])]
    return [*naive_path(index - half, leaves[half:]), naive_root(leaves[:half])]


def stored_subtrees(leaves):
    frontier = Frontier()
    completed = [frontier.add(leaf) for leaf in leaves]
    return lambda level, number: completed[(number + 1) * 2**level - 1][level]


@pytest.mark.parametrize("size", CT_ROOTS)
def test_published_roots(size):
    frontier = Frontier()
    for leaf in CT_LEAVES[:size]:
        frontier.add(bytes.fromhex(leaf))
    assert frontier.root().hex() == CT_ROOTS[size]


def test_every_path_in_every_earlier_tree_is_the_rfcs():
    subtrees = stored_subtrees(LEAVES)
    for size in range(1, len(LEAVES) + 1):
        root = naive_root(LEAVES[:size])
        assert Frontier.over(subtrees, 0, size).root() == root
        for index in range(size):
            path = inclusion_path(subtrees, index, size)
            assert path == naive_path(index, LEAVES[:size])
            assert root_from_path(LEAVES[index], index, size, path) == root


def test_a_resumed_frontier_goes_on_alike():
    for size in range(len(LEAVES)):
        frontier = Frontier.over(stored_subtrees(LEAVES), 0, size)
        for leaf in LEAVES[size:]:
            frontier.add(leaf)
        assert frontier.root() == naive_root(LEAVES)


def test_a_path_proves_only_its_own_leaf_and_place():
    size, root = 13, naive_root(LEAVES[:13])
    for index in range(size):
        path = naive_path(index, LEAVES[:size])
        for other in set(range(-1, size + 2)) - {index}:
            assert root_from_path(LEAVES[index], other, size, path) != root
            assert root_from_path(LEAVES[other], index, size, path) != root
        assert root_from_path(LEAVES[index], index, size, path[:-1]) is None
        assert root_from_path(LEAVES[index], index, size, [*path, root]) is None


def test_a_path_reads_logarithmically_many_hashes():
    reads = []
    inclusion_path(lambda *subtree: reads.append(subtree) or bytes(32), 12_345, 2**40 - 1)
    assert len(reads) <= 2 * 40
