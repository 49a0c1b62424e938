package expr

import (
	"slices"
	"strings"
)

// A syntax is a parsed expression whose names and types are not yet known.
type syntax struct {
	place
	form  form
	text  string   // a literal, an operator, or the name of a function or type
	names []string // a column and its fields
	args  []*syntax
}

type form uint8

const (
	nameForm form = iota
	numberForm
	stringForm
	keywordForm // NULL, TRUE, FALSE
	castForm
	callForm
	arithmeticForm
	negateForm
	compareForm
	inForm
	betweenForm
	likeForm
	isForm
	notForm
	logicForm
)

// mostDepth bounds the nesting of an expression, and so the recursion over it.
const mostDepth = 500

// A parser has a method for each level of precedence, from the loosest to the tightest.
type parser struct {
	next  token
	end   int // of the last token taken
	depth int
}

func parseFrom(text string, offset int) *syntax {
	p := &parser{next: scanToken(text, offset)}
	s := p.or()
	if p.next.kind != endToken {
		p.expected("an operator or the end")
	}
	return s
}

func (p *parser) take() token {
	t := p.next
	p.end, p.next = t.to, scanToken(t.whole, t.to)
	return t
}

func (p *parser) start() int { return p.next.from }

func (p *parser) sees(texts ...string) bool { return slices.ContainsFunc(texts, p.next.is) }

func (p *parser) accept(text string) bool {
	found := p.next.is(text)
	if found {
		p.take()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(text)
	}
}

func (p *parser) expected(what string) {
	if p.next.kind == endToken {
		p.next.reject("expected %s, but the expression ends", what)
	}
	p.next.reject("expected %s", what)
}

// node makes a syntax that reaches from an offset to the last token taken.
func (p *parser) node(from int, form form, text string, args ...*syntax) *syntax {
	return &syntax{place: place{p.next.whole, from, p.end}, form: form, text: strings.ToLower(text), args: args}
}

func (p *parser) deepen() {
	if p.depth++; p.depth > mostDepth {
		p.next.reject("the expression is nested more than %d deep", mostDepth)
	}
}

func (p *parser) restore(depth int) { p.depth = depth }

func (p *parser) or() *syntax  { return p.joined("OR", p.and) }
func (p *parser) and() *syntax { return p.joined("AND", p.not) }

func (p *parser) joined(keyword string, operand func() *syntax) *syntax {
	from, args := p.start(), []*syntax{operand()}
	for p.accept(keyword) {
		args = append(args, operand())
	}
	if len(args) == 1 {
		return args[0]
	}
	return p.node(from, logicForm, keyword, args...)
}

func (p *parser) not() *syntax {
	defer p.restore(p.depth)
	p.deepen()
	from := p.start()
	if p.accept("NOT") {
		return p.node(from, notForm, "", p.not())
	}
	s := p.comparison()
	for ; p.accept("IS"); p.deepen() {
		negated := p.accept("NOT")
		if !p.sees("NULL", "TRUE", "FALSE") {
			p.expected("NULL, TRUE or FALSE")
		}
		s = p.negatedIf(negated, p.node(from, isForm, p.take().text, s))
	}
	return s
}

func (p *parser) negatedIf(negated bool, s *syntax) *syntax {
	if negated {
		return p.node(s.from, notForm, "", s)
	}
	return s
}

func (p *parser) comparison() *syntax {
	from, s := p.start(), p.membership()
	if p.next.kind == symbolToken && orderings[p.next.text] != 0 {
		return p.node(from, compareForm, p.take().text, s, p.membership())
	}
	return s
}

func (p *parser) membership() *syntax {
	from, s := p.start(), p.sum()
	negated := p.accept("NOT")
	switch {
	case p.accept("IN"):
		p.expect("(")
		s = p.node(from, inForm, "", append([]*syntax{s}, p.list()...)...)
	case p.accept("BETWEEN"):
		low := p.sum()
		p.expect("AND")
		s = p.node(from, betweenForm, "", s, low, p.sum())
	case p.sees("LIKE", "ILIKE"):
		keyword, args := p.take().text, []*syntax{s, p.sum()}
		if p.accept("ESCAPE") {
			args = append(args, p.sum())
		}
		s = p.node(from, likeForm, keyword, args...)
	case negated:
		p.expected("IN, BETWEEN or LIKE")
	}
	return p.negatedIf(negated, s)
}

// list parses expressions between commas, and the parenthesis that closes them.
func (p *parser) list() []*syntax {
	items := []*syntax{p.or()}
	for p.accept(",") && !p.sees(")") {
		items = append(items, p.or())
	}
	p.expect(")")
	return items
}

func (p *parser) sum() *syntax     { return p.chain(p.product, "+", "-") }
func (p *parser) product() *syntax { return p.chain(p.signed, "*", "/", "//", "%") }

func (p *parser) chain(operand func() *syntax, operators ...string) *syntax {
	defer p.restore(p.depth)
	from, s := p.start(), operand()
	for ; p.sees(operators...); p.deepen() {
		s = p.node(from, arithmeticForm, p.take().text, s, operand())
	}
	return s
}

func (p *parser) signed() *syntax {
	defer p.restore(p.depth)
	from := p.start()
	if p.sees("-", "+") {
		p.deepen()
		sign, s := p.take().text, p.signed()
		if s.form == numberForm && s.text[0] != '-' { // so that the least integer can be written
			return p.node(from, numberForm, strings.TrimPrefix(sign, "+")+s.text)
		}
		return p.node(from, negateForm, sign, s)
	}
	s := p.primary()
	for ; p.accept("::"); p.deepen() {
		s = p.node(from, castForm, p.typeName(), s)
	}
	return s
}

func (p *parser) primary() *syntax {
	from := p.start()
	switch {
	case p.next.kind == numberToken:
		return p.node(from, numberForm, p.take().text)
	case p.next.kind == stringToken:
		t := p.take()
		return &syntax{place: t.place, form: stringForm, text: t.text}
	case p.accept("("):
		s := p.or()
		p.expect(")")
		return s
	case p.sees("NULL", "TRUE", "FALSE"):
		return p.node(from, keywordForm, p.take().text)
	case p.next.kind != wordToken && p.next.kind != quotedToken, p.sees("AND", "OR", "NOT", "IN", "IS", "LIKE", "BETWEEN"):
		p.expected("a column or a value")
	}
	name := p.take()
	switch {
	case name.is("CAST") && p.accept("("):
		s := p.or()
		p.expect("AS")
		to := p.typeName()
		p.expect(")")
		return p.node(from, castForm, to, s)
	case name.kind == wordToken && p.accept("("):
		var args []*syntax
		if !p.accept(")") {
			args = p.list()
		}
		s := p.node(from, callForm, name.text, args...)
		checkArity(s, name.place)
		return s
	case p.next.kind == stringToken && slices.ContainsFunc([]string{"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ"}, name.is):
		return p.node(from, castForm, name.text, p.primary())
	}
	return p.column(name)
}

func (p *parser) column(first token) *syntax {
	names := []string{first.text}
	for p.accept(".") {
		if p.next.kind != wordToken && p.next.kind != quotedToken {
			p.expected("the name of a field")
		}
		names = append(names, p.take().text)
	}
	s := p.node(first.from, nameForm, "")
	s.names = names
	return s
}

// typeName parses a type such as int, decimal(9,2) or timestamp with time zone.
func (p *parser) typeName() string {
	if p.next.kind != wordToken {
		p.expected("a type")
	}
	first := p.take()
	switch {
	case first.is("DOUBLE") && p.accept("PRECISION"):
		return "double"
	case first.is("TIMESTAMP") && p.accept("WITH"):
		p.expect("TIME")
		p.expect("ZONE")
		return "timestamptz"
	case p.accept("("):
		for p.next.kind != endToken && !p.sees(")") {
			p.take()
		}
		p.expect(")")
	}
	return first.whole[first.from:p.end]
}
