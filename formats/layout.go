package formats

import (
	"cmp"
	"slices"
)

// A Node is a named range of a file's bytes. Its children cover it exactly, or it has none.
type Node struct {
	Kind     string // "file", "row-group", "column-chunk", "page", "stripe", "stream", "footer", ...
	Offset   int64
	Length   int64
	Details  []Detail
	Children []*Node
}

// A Detail is a fact about a node. Its value is a string, a number, a bool or a slice of them.
type Detail struct {
	Name  string
	Value any
}

// Add appends a child and returns it.
func (n *Node) Add(kind string, offset, length int64) *Node {
	child := &Node{Kind: kind, Offset: offset, Length: length}
	n.Children = append(n.Children, child)
	return child
}

// With adds a detail and returns n.
func (n *Node) With(name string, value any) *Node {
	n.Details = append(n.Details, Detail{name, value})
	return n
}

// Complete cuts the tree off below depth, unless that is negative, puts what remains in offset
// order, and fills every gap with an "unused" node. It returns n.
func (n *Node) Complete(depth int) *Node {
	found := n.Children
	n.Children = nil
	if depth == 0 || len(found) == 0 {
		return n
	}
	slices.SortStableFunc(found, func(a, b *Node) int { return cmp.Compare(a.Offset, b.Offset) })
	covered := n.Offset
	for _, child := range found {
		if child.Offset > covered {
			n.Add("unused", covered, child.Offset-covered)
		}
		n.Children = append(n.Children, child.Complete(depth-1))
		covered = max(covered, child.Offset+child.Length)
	}
	if end := n.Offset + n.Length; covered < end {
		n.Add("unused", covered, end-covered)
	}
	return n
}
