package bench

import (
	"bufio"
	_ "embed"
	"fmt"
	"html"
	"io"

	"github.com/strata/strata/internal/render"
)

//go:embed page.css
var styles string

const head = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>%s</title>
<style>
%s</style>
</head>
<body>`

// WriteHTML writes the report as one page, which runs no script and loads nothing.
func (r *Report) WriteHTML(dst io.Writer) error { return r.page().writeHTML(dst) }

// WriteHTML writes the report as one page, which runs no script and loads nothing.
func (r *PartitionReport) WriteHTML(dst io.Writer) error { return r.page().writeHTML(dst) }

// Markup is HTML of our own. Any other text is escaped.
type markup string

// An htmlWriter keeps its first error until it is flushed.
type htmlWriter struct{ *bufio.Writer }

func (w htmlWriter) line(format markup, values ...any) {
	for i, value := range values {
		switch value.(type) {
		case markup, float64:
		default:
			values[i] = html.EscapeString(fmt.Sprint(value))
		}
	}
	_, _ = fmt.Fprintf(w, string(format)+"\n", values...)
}

func (w htmlWriter) lines(format markup, texts []string) {
	for _, text := range texts {
		w.line(format, text)
	}
}

func (p page) writeHTML(dst io.Writer) error {
	w, title := htmlWriter{bufio.NewWriter(dst)}, render.Safe(p.Title)
	w.line(head, title, markup(styles))
	w.line("<header>\n<h1>%s</h1>", title)
	w.lines("<p>%s</p>", p.Facts)
	w.line("</header>")
	if p.Advice != nil {
		w.section(`<section class="advice">`, *p.Advice)
	}
	for _, s := range p.Sections {
		w.section("<section>", s)
	}
	w.line("</body>\n</html>")
	return w.Flush()
}

func (w htmlWriter) section(opening markup, s section) {
	w.line("%s\n<h2>%s</h2>", opening, s.Title)
	if s.Lead != "" {
		w.line(`<p class="lead">%s</p>`, render.Safe(s.Lead))
	}
	if len(s.Charts) > 0 {
		w.line(`<div class="charts">`)
		for _, c := range s.Charts {
			w.chart(c, s.Names)
		}
		w.line("</div>")
	}
	if len(s.Table) > 0 {
		w.table(s.Table[0], s.Table[1:])
	}
	if len(s.Points) > 0 {
		w.line("<ul>")
		w.lines("<li>%s</li>", each(s.Points, render.Safe))
		w.line("</ul>")
	}
	w.lines("<pre>%s</pre>", s.Commands)
	w.line("</section>")
}

func (w htmlWriter) chart(c chart, names []string) {
	w.line("<figure>\n<figcaption><b>%s</b> <small>%s</small></figcaption>", c.Title, render.Safe(c.Caption))
	w.line(`<div class="scrolls"><table><thead><tr><td colspan="5">%s&nbsp;</td></tr></thead>`, c.AsideTitle)
	for i, b := range c.Bars {
		if b.Best {
			w.line(`<tr class="best"><th>%s *</th>`, names[i])
		} else {
			w.line("<tr><th>%s</th>", names[i])
		}
		w.line(`<td class="bar"><svg aria-hidden="true"><rect width="%.1f%%" height="12"/>`, 100*b.Length)
		if b.Spread != "" {
			w.line(`<line x1="%.1f%%" x2="%.1f%%" y1="6" y2="6"/>`, 100*b.Low, 100*b.High)
		}
		w.line(`</svg></td><td>%s</td><td class="faint">%s</td><td>%s</td></tr>`, b.Value, b.Spread, b.Aside)
	}
	w.line("</table></div>\n</figure>")
}

func (w htmlWriter) table(header []string, rows [][]string) {
	w.line(`<div class="scrolls"><table class="plain"><thead><tr>`)
	w.lines("<th>%s</th>", header)
	w.line("</tr></thead>")
	for _, row := range rows {
		w.line("<tr>")
		w.lines("<td>%s</td>", row)
		w.line("</tr>")
	}
	w.line("</table></div>")
}
