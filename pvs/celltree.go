package pvs

import "math/bits"

// A cellTree holds cells, each with a number, and finds those within a block at the cost of what is there, however large the block.
// It is a crit-bit tree over the interleaved bits of the coordinates, with a bounding block at each node. So it has two
// nodes for a cell however far apart they lie, and its shape does not depend on the order of adding. The zero value is empty.
type cellTree struct {
	nodes []treeNode // node 0 stands for none
	root  int32
	free  int32 // the first of the unused nodes, which are chained by their first children
}

type treeNode struct {
	bounds   block
	children [2]int32
	number   int32  // of a leaf
	split    int8   // the rank of the bit in which the children differ, or leafRank
	newest   uint64 // no cell below has a later stamp
}

const leafRank = -1

// highestDifference returns the rank of the highest bit in which two cells differ: three times its position, plus its axis.
func highestDifference(a, b cell) int8 {
	rank := func(a, b int32, axis int) int { return 3*(bits.Len32(uint32(a^b))-1) + axis }
	return int8(max(rank(a.x, b.x, 0), rank(a.y, b.y, 1), rank(a.z, b.z, 2)))
}

func (c cell) bit(rank int8) int32 { return [...]int32{c.x, c.y, c.z}[rank%3] >> (rank / 3) & 1 }

// add adds a cell that the tree lacks. Stamps must not decrease.
func (t *cellTree) add(c cell, number int32, stamp uint64) {
	// Both nodes are made first, since making one may move the others.
	leaf := t.newNode(treeNode{bounds: block{c, c}, number: number, split: leafRank, newest: stamp})
	if t.root == 0 {
		t.root = leaf
		return
	}
	fork := t.newNode(treeNode{newest: stamp})
	for link := &t.root; ; {
		n := &t.nodes[*link]
		bounds := n.bounds.hull(block{c, c})
		if rank := highestDifference(c, n.bounds.min); rank > n.split {
			f, side := &t.nodes[fork], c.bit(rank)
			f.bounds, f.split, f.children[side], f.children[1-side] = bounds, rank, leaf, *link
			*link = fork
			return
		}
		n.bounds, n.newest = bounds, stamp
		link = &n.children[c.bit(n.split)]
	}
}

// remove removes a cell that the tree has.
func (t *cellTree) remove(c cell) { t.root = t.without(t.root, c) }

// without removes a cell from a subtree, and returns what is left of that.
func (t *cellTree) without(at int32, c cell) int32 {
	n := &t.nodes[at]
	var rest int32
	if n.split != leafRank {
		side := c.bit(n.split)
		n.children[side], rest = t.without(n.children[side], c), n.children[1-side]
		if n.children[side] != 0 {
			n.bounds = t.nodes[rest].bounds.hull(t.nodes[n.children[side]].bounds)
			return at
		}
	}
	n.children[0], t.free = t.free, at
	return rest
}

func (t *cellTree) newNode(n treeNode) int32 {
	if at := t.free; at != 0 {
		t.free = t.nodes[at].children[0]
		t.nodes[at] = n
		return at
	}
	if len(t.nodes) == 0 {
		t.nodes = append(t.nodes, treeNode{})
	}
	t.nodes = append(t.nodes, n)
	return int32(len(t.nodes) - 1)
}

// each calls visit with each cell within a block.
func (t *cellTree) each(b block, visit func(c cell, number int32)) {
	if t.root != 0 && !b.empty() {
		t.eachBelow(t.root, &b, visit)
	}
}

func (t *cellTree) eachBelow(at int32, b *block, visit func(c cell, number int32)) {
	switch n := &t.nodes[at]; {
	case !n.bounds.overlaps(b):
	case n.split == leafRank:
		visit(n.bounds.min, n.number)
	default:
		t.eachBelow(n.children[0], b, visit)
		t.eachBelow(n.children[1], b, visit)
	}
}

// hasNewer reports whether any cell within a block, which must not be empty, has a later stamp than this.
func (t *cellTree) hasNewer(b block, stamp uint64) bool {
	return t.root != 0 && t.hasNewerBelow(t.root, &b, stamp)
}

func (t *cellTree) hasNewerBelow(at int32, b *block, stamp uint64) bool {
	n := &t.nodes[at]
	if n.newest <= stamp || !n.bounds.overlaps(b) {
		return false
	}
	return n.split == leafRank || t.hasNewerBelow(n.children[0], b, stamp) || t.hasNewerBelow(n.children[1], b, stamp)
}
