package parser

// Apply is [EXPLAIN] APPLY [WITH (Options)] FILE 'name' AS 'text' [, ...]. Its text may hold secrets anywhere.
type Apply struct {
	written
	// Explain says that the plan is only to be shown.
	Explain bool
	Options []Option
	Files   []File
}

// A File is one file of an Apply. Its Text has not been parsed.
type File struct{ Name, Text string }

// apply parses what follows APPLY.
func (p *parser) apply(explain bool) Statement {
	a := &Apply{Explain: explain, Options: p.withOptions()}
	for more := true; more; more = p.accept(",") {
		p.expect("file")
		file := File{Name: p.stringConstant()}
		p.expect("as")
		file.Text = p.stringConstant()
		a.Files = append(a.Files, file)
	}
	return a
}
