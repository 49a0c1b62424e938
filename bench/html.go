package bench

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"

	"github.com/strata/strata/internal/render"
)

//go:embed page.html
var pageTemplate string

// WriteHTML writes the report as one page, which runs no script and loads nothing.
func (r *Report) WriteHTML(dst io.Writer) error { return r.page().writeHTML(dst) }

// WriteHTML writes the report as one page, which runs no script and loads nothing.
func (r *PartitionReport) WriteHTML(dst io.Writer) error { return r.page().writeHTML(dst) }

func (p page) writeHTML(dst io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"visible": render.Safe,
		"percent": func(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(dst, p)
}
