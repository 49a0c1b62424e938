package formats

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

func outline(n *Node) string {
	text := fmt.Sprintf("%s %d+%d", n.Kind, n.Offset, n.Length)
	for _, child := range n.Children {
		text += " (" + outline(child) + ")"
	}
	return text
}

func TestExpandFillsGaps(t *testing.T) {
	root := &Node{Kind: "file", Length: 10}
	root.Add("footer", 5, 3)
	root.Add("group", 1, 4).Add("page", 2, 3)
	for depth, want := range map[int]string{
		0:  "file 0+10",
		1:  "file 0+10 (unused 0+1) (group 1+4) (footer 5+3) (unused 8+2)",
		-1: "file 0+10 (unused 0+1) (group 1+4 (unused 1+1) (page 2+3)) (footer 5+3) (unused 8+2)",
	} {
		if got, _ := root.Expand(t.Context(), depth); outline(got) != want {
			t.Errorf("depth %d: got %s, want %s", depth, outline(got), want)
		}
	}
}

func TestExpandReadsOnlyWhatIsAskedFor(t *testing.T) {
	root, reads := &Node{Kind: "file", Length: 10}, 0
	for _, offset := range []int64{0, 5} {
		root.Add("group", offset, 5).Later(func(_ context.Context, n *Node) error {
			reads++
			n.Add("page", offset, 2)
			return errors.New("cut short")
		})
	}
	top, _ := root.Expand(t.Context(), 1)
	if reads != 0 || !top.Children[1].HasMore() {
		t.Fatalf("%d reads for %s", reads, outline(top))
	}
	group, err := top.Children[1].Expand(t.Context(), 1)
	if want := "group 5+5 (page 5+2) (damaged 7+3)"; reads != 1 || err == nil || outline(group) != want {
		t.Errorf("got %s and %v in %d reads, want %s", outline(group), err, reads, want)
	}
	if len(top.Children[1].Children) > 0 {
		t.Error("the node itself changed")
	}
}

func TestExpandClipsOverlaps(t *testing.T) {
	root := &Node{Kind: "file", Length: 10}
	root.Add("a", 0, 6)
	root.Add("b", 4, 20).Add("page", 4, 3)
	root.Add("c", 1, 2)
	got, _ := root.Expand(t.Context(), -1)
	if want := "file 0+10 (a 0+6) (b 6+4 (page 6+1) (unused 7+3))"; outline(got) != want {
		t.Errorf("got %s, want %s", outline(got), want)
	}
}
