package layout

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/strata/strata/convert"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/orc"
	"github.com/strata/strata/formats/parquet"
	"github.com/strata/strata/internal/command"
	"github.com/strata/strata/internal/draw"
	"github.com/strata/strata/internal/words"
)

// An Order says which rows lie together. Its parts apply from first to last, and the zero value keeps today's order.
type Order struct {
	Partition string   `json:"partition,omitempty"` // a template
	Bucket    string   `json:"bucket,omitempty"`    // an expression to sort by, such as a time cut down to its month
	SortBy    []string `json:"sort_by,omitempty"`
	ClusterBy []string `json:"cluster_by,omitempty"`
}

// A Layout is a way to write a table.
type Layout struct {
	Format string `json:"format"`
	Order
	Bloom     []string `json:"bloom,omitempty"`
	GroupSize int64    `json:"group_size,omitempty"` // zero means formats.DefaultGroupSize
	PageSize  int64    `json:"page_size,omitempty"`  // zero means the writer's default
}

// A target is a format that is tried, and its writer's defaults.
type target struct {
	groupOption, groupNoun, pageNoun string

	*formats.Traits
	sizeEndsPage bool // a smaller page has fewer rows; in ORC it is only less to decompress
}

var targets = map[string]target{
	"parquet": {"{GroupSize}", "row groups", "pages", &parquet.Format.Traits, true},
	"orc":     {"{StripeSize}", "stripes", "blocks", &orc.Format.Traits, false},
}

// Formats lists the formats that are tried.
func Formats() []string { return []string{"parquet", "orc"} }

// String describes the order in words.
func (o Order) String() string {
	var steps []string
	if o.Partition != "" {
		steps = append(steps, "partitioned by "+o.Partition)
	}
	if keys := o.keys(o.Bucket, o.SortBy); len(keys) > 0 {
		steps = append(steps, "sorted by "+strings.Join(keys, ", "))
	}
	if len(o.ClusterBy) > 0 {
		steps = append(steps, "clustered by "+strings.Join(o.ClusterBy, ", "))
	}
	return cmp.Or(strings.Join(steps, "; "), "in today's order")
}

// keys puts the bucket, if there is one, before some other keys.
func (o Order) keys(bucket string, others []string) []string {
	if o.Bucket == "" {
		return others
	}
	return slices.Concat([]string{bucket}, others)
}

// String describes the layout in words.
func (l Layout) String() string {
	parts := []string{l.Format + " " + l.Order.String()}
	if len(l.Bloom) > 0 {
		parts = append(parts, "bloom filters on "+words.List(l.Bloom))
	}
	if l.GroupSize > 0 {
		parts = append(parts, spellSize(l.GroupSize)+" "+targets[l.Format].groupNoun)
	}
	if l.PageSize > 0 {
		parts = append(parts, spellSize(l.PageSize)+" "+targets[l.Format].pageNoun)
	}
	return strings.Join(parts, "; ")
}

// spellSize is exact for the powers of two that are tried.
func spellSize(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return strings.NewReplacer(".0", "", " ", "").Replace(humanize.IBytes(uint64(bytes)))
}

// job returns the conversion that writes the layout. The bucket is a column of the given name while rows are sorted.
func (l Layout) job(in convert.Input, bucket string) (convert.Input, convert.Output) {
	if l.Bucket != "" {
		in.Derive, in.Drop = []string{bucket + "=" + l.Bucket}, []string{bucket}
	}
	in.SortBy, in.ClusterBy = l.keys(bucket, draw.Map(l.SortBy, command.Ascending)), l.ClusterBy
	out := convert.Output{Format: l.Format, WriteOptions: formats.WriteOptions{GroupSize: l.GroupSize, PageSize: l.PageSize, Bloom: l.Bloom}}
	out.Partition.Template = l.Partition
	if l.ClusterBy != nil && l.Format == "parquet" { // which has a smaller default
		out.GroupSize = cmp.Or(out.GroupSize, formats.DefaultGroupSize)
	}
	return in, out
}

// flags spells the same job for the command line.
func (l Layout) flags(bucket string) command.Line {
	in, out := l.job(convert.Input{}, bucket)
	var line command.Line
	if l.Partition != "" { // a folder has no extension to tell its format by
		line = line.Set("{Output.Format}", out.Format).Set("{Template}", l.Partition)
	}
	return line.Set("{Derive}", strings.Join(in.Derive, "")).List("{SortBy}", in.SortBy).List("{ClusterBy}", in.ClusterBy).List("{Drop}", in.Drop).
		List("{Bloom}", out.Bloom).Set(targets[l.Format].groupOption, spellSize(out.GroupSize)).Set("{PageSize}", spellSize(out.PageSize))
}

func (l Layout) extension() string {
	if l.Partition != "" {
		return ""
	}
	return "." + l.Format
}
