package bench

import (
	"slices"
	"strings"

	"github.com/strata/strata/internal/draw"
	"github.com/strata/strata/internal/render"
	"github.com/strata/strata/internal/words"
)

// Draw returns the report's lines for a terminal.
func (r *Report) Draw(style draw.Style) []string { return r.page().draw(style) }

// Draw returns the report's lines for a terminal.
func (r *PartitionReport) Draw(style draw.Style) []string { return r.page().draw(style) }

// draw puts the advice last, where it is still on the screen.
func (p page) draw(style draw.Style) []string {
	lines := each(wrap(style, "", p.Title), style.Bold)
	for _, fact := range p.Facts {
		lines = append(lines, each(wrap(style, "", fact), style.Dim)...)
	}
	for _, s := range p.Sections {
		lines = append(lines, s.draw(style)...)
	}
	if p.Advice != nil {
		lines = append(lines, p.Advice.draw(style)...)
	}
	return lines
}

func (s section) draw(style draw.Style) []string {
	const roomForTwo = 80
	lines, abreast := []string{"", style.Bold(s.Title)}, 1
	if style.Cells() >= roomForTwo {
		abreast = 2
	}
	add := func(paragraph []string) {
		if len(lines) > 2 && len(paragraph) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, paragraph...)
	}
	if s.Lead != "" {
		add(each(wrap(style, "", s.Lead+"."), style.Good))
	}
	for charts := range slices.Chunk(s.Charts, abreast) {
		add(drawCharts(style, s.Names, charts))
	}
	if len(s.Table) > 0 {
		table := draw.Columns(strings.Repeat("l", len(s.Table[0])), s.Table)
		table[0] = style.Dim(table[0])
		add(table)
	}
	var points []string
	for _, point := range s.Points {
		points = append(points, wrap(style, "- ", point)...)
	}
	add(points)
	for _, command := range s.Commands { // whole, to be copied
		add([]string{"  " + style.Bold(command)})
	}
	return lines
}

func drawCharts(style draw.Style, names []string, charts []chart) []string {
	const gap = "  "
	lines := slices.Concat([]string{""}, names)
	pad(lines, 0)
	room := (style.Cells()-draw.Width(lines[0]))/len(charts) - len(gap)
	var captions []string
	for _, c := range charts {
		for i, line := range c.draw(style, room) {
			lines[i] += gap + line
		}
		if c.Caption != "" {
			captions = append(captions, each(wrap(style, "", c.Title+": "+c.Caption), style.Dim)...)
		}
	}
	return append(each(lines, func(line string) string { return strings.TrimRight(line, " ") }), captions...)
}

// draw returns a heading and a line for each bar, all as wide as there is room.
func (c chart) draw(style draw.Style, room int) []string {
	const leastBar, mostBar = 3, 30
	column := func(heading string, cell func(bar) string) []string {
		cells := slices.Concat([]string{heading}, each(c.Bars, cell))
		width := widest(cells)
		if width > 0 {
			width++
		}
		return each(cells, func(cell string) string { return strings.Repeat(" ", width-draw.Width(cell)) + cell })
	}
	values := column("", func(b bar) string { return b.Value })
	spreads := column("", func(b bar) string { return b.Spread })
	asides := column(c.AsideTitle, func(b bar) string { return b.Aside })
	cells := min(max(room-draw.Width(values[0]+spreads[0]+asides[0])-1, leastBar), mostBar)

	lines := make([]string, 1+len(c.Bars))
	for i, b := range c.Bars {
		value, drawn := values[i+1][1:]+" ", style.Series(0, draw.Bar(b.Length, cells))
		if b.Best {
			value, drawn = style.Good(values[i+1][1:]+"*"), style.Good(draw.Bar(b.Length, cells))
		}
		lines[i+1] = drawn + strings.Repeat(" ", cells+1-draw.Width(drawn)) + value + style.Dim(spreads[i+1]) + asides[i+1]
	}
	space := draw.Width(lines[1]) - draw.Width(c.Title+c.AsideTitle)
	lines[0] = c.Title + strings.Repeat(" ", max(space, 1)) + style.Dim(c.AsideTitle)
	pad(lines, room)
	return lines
}

func widest(lines []string) int { return slices.Max(each(lines, draw.Width)) }

// pad makes lines equally wide, and no narrower than width.
func pad(lines []string, width int) {
	width = max(width, widest(lines))
	for i, line := range lines {
		lines[i] += strings.Repeat(" ", width-draw.Width(line))
	}
}

// wrap makes text safe, and breaks it into lines that hang from a mark.
func wrap(style draw.Style, mark, text string) []string {
	lines := words.Wrap(render.Safe(text), max(style.Cells()-len(mark), 1))
	for i := range lines {
		lines[i], mark = mark+lines[i], strings.Repeat(" ", len(mark))
	}
	return lines
}
