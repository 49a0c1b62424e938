package parquet

import (
	"regexp"
	"slices"
	"strconv"
	"sync"
)

// quirks are the known faults of a file's writer.
type quirks struct {
	// parquet-mr before 1.8.0 reused the buffers that held its bounds on byte arrays (PARQUET-251).
	// A writer that does not name itself may be that one.
	garbledByteBounds bool

	// parquet-cpp before 2.0.0 compressed version 2 pages and said that it had not (ARROW-10353).
	alwaysCompresses bool
}

var createdBy = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.+?)\s+version\s*(?:(\d+)\.(\d+)\.(\d+)(?:-cdh(\d+)\.(\d+)\.(\d+))?(-)?)?`)
})

func quirksOf(writer string) quirks {
	match := createdBy().FindStringSubmatch(writer)
	if match == nil {
		return quirks{garbledByteBounds: true}
	}
	var numbers [6]int
	for i := range numbers {
		numbers[i], _ = strconv.Atoi(match[i+2]) // a missing one is zero
	}
	version, cloudera, prerelease := numbers[:3], numbers[3:], match[8] != ""
	switch match[1] {
	case "parquet-cpp":
		return quirks{alwaysCompresses: version[0] < 2}
	case "parquet-mr":
		order := slices.Compare(version, []int{1, 8, 0})
		backported := slices.Equal(version, []int{1, 5, 0}) && slices.Compare(cloudera, []int{5, 5, 0}) >= 0
		return quirks{garbledByteBounds: (order < 0 || order == 0 && prerelease) && !backported}
	}
	return quirks{}
}
