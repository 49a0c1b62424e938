package json

import (
	"strings"
	"testing"

	"github.com/strata/strata/formats/formattest"
)

func TestDamage(t *testing.T) {
	const row = `{"id":17,"at":"2024-03-01","client":{"ms":2.5e1,"ok":true},"tags":["é\u00e9\n",null]}`
	formattest.Damage(t, Lines, []byte(strings.Repeat(row+"\n", 5)))
	formattest.Damage(t, JSON, []byte("["+strings.Repeat(row+",", 4)+row+"]"))
}
