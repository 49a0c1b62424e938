package schemas

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/strata/strata/formats/formattest"
)

func TestNotations(t *testing.T) {
	schema := formattest.FromJSON(t, `id: uint8 not null, "名 \"x\"": decimal(9,2), at: timestamp(ms, UTC), `+
		`tags: list<struct<a: string>>, sizes: map<string, double>`, `[{"id": 1}]`).Schema
	for name, want := range map[string]string{
		"text": `id      uint8 not null
名 "x"  decimal(9,2)
at      timestamp(ms, UTC)
tags    list<struct>
  a     string
sizes   map<string, double>
`,
		"sql": `CREATE TABLE data (
  "id" UTINYINT NOT NULL,
  "名 ""x""" DECIMAL(9, 2),
  "at" TIMESTAMP WITH TIME ZONE,
  "tags" STRUCT("a" VARCHAR)[],
  "sizes" MAP(VARCHAR, DOUBLE PRECISION)
);
`,
		"orc": "struct<id:smallint,`名 \"x\"`:decimal(9,2),at:timestamp with local time zone," +
			"tags:array<struct<a:string>>,sizes:map<string,double>>\n",
		"parquet": `message schema {
  required int32 id (INTEGER(8,false));
  optional int32 名 "x" (DECIMAL(9,2));
  optional int64 at (TIMESTAMP(MILLIS,true));
  optional group tags (LIST) {
    repeated group list {
      optional group element {
        optional binary a (STRING);
      }
    }
  }
  optional group sizes (MAP) {
    repeated group key_value {
      required binary key (STRING);
      optional double value;
    }
  }
}
`,
	} {
		if got, err := describers[name](schema); got != want {
			t.Errorf("%s: got %v and\n%swant\n%s", name, err, got, want)
		}
	}
}

func saved(t formattest.T, folder, text string) string {
	name := filepath.Join(folder, "schema")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatalf("%v", err)
	}
	return name
}

// Every notation takes any schema. Avro's loads again, and JSON's as the same columns.
func TestAnySchema(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		schema := formattest.Spec{}.Schema().Draw(t, "schema")
		for _, name := range Notations() {
			text, err := describers[name](schema)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if name != "json" && name != "avro" {
				continue
			}
			loaded, err := Load(saved(t, folder, text))
			if err != nil || loaded.NumFields() != schema.NumFields() {
				t.Fatalf("got %v and %v from %s", loaded, err, text)
			}
			if name == "json" {
				formattest.Equal(t, formattest.Table{Schema: schema}, formattest.Table{Schema: loaded})
			}
		}
	})
}

func TestDataIsNoSchema(t *testing.T) {
	for _, text := range []string{"", "a,b\n1,2\n", `[{"type":"a"}]`, `{"type":"a"}`, `{"fields":["a"]}`, "{\"fields\":[]}\n{\"fields\":[]}\n"} {
		if _, err := Load(saved(t, t.TempDir(), text)); !errors.Is(err, ErrNotASchema) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
