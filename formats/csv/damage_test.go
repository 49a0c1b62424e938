package csv

import (
	"strings"
	"testing"

	"github.com/strata/strata/formats/formattest"
)

func TestDamage(t *testing.T) {
	formattest.Damage(t, CSV, []byte("id,at,price,note\r\n"+strings.Repeat("17,2024-03-01T09:15:00Z,2.50,\"é, \"\"x\"\"\r\ny\"\r\n", 9)))
}
