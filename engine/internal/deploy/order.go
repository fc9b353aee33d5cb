package deploy

import (
	"errors"
	"slices"
	"strings"

	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/parser"
)

// madeNames returns the names, without schemas, of what a declaration is known to make. An index
// counts as its relation, so that it is there for the views of that.
func madeNames(d *declaration) (names []string) {
	switch s := d.Statement.(type) {
	case *parser.CreateIndex:
		return []string{s.On.Name}
	case *parser.ImportSchema:
		for _, table := range s.Only {
			names = append(names, table.Name)
		}
		return names
	default:
		name, _ := createdName(d.Statement)
		return []string{name.Name}
	}
}

// sortByMention puts each declaration after those whose names are among its words. That is only a good guess, since
// a column may be named like a relation. runInAnyOrder makes up for it.
func sortByMention(declarations []*declaration) (sorted []*declaration) {
	makers := map[string][]*declaration{}
	for _, d := range declarations {
		for _, name := range madeNames(d) {
			makers[name] = append(makers[name], d)
		}
	}
	visited := map[*declaration]bool{}
	var visit func(*declaration)
	visit = func(d *declaration) {
		if visited[d] {
			return
		}
		visited[d] = true
		for _, word := range mentions(d) {
			for _, maker := range makers[word] {
				if _, isIndex := maker.Statement.(*parser.CreateIndex); !isIndex {
					visit(maker)
				}
			}
		}
		sorted = append(sorted, d)
		for _, name := range madeNames(d) {
			for _, maker := range makers[name] {
				if _, isIndex := maker.Statement.(*parser.CreateIndex); isIndex {
					visit(maker)
				}
			}
		}
	}
	// A default names its sequence in a string, and any column may name a type.
	for _, d := range declarations {
		switch d.Statement.(type) {
		case *parser.CreateSequence, *parser.CreateType:
			visit(d)
		}
	}
	// An expression that is bound before one of its functions is made may take another of the name.
	for _, d := range declarations {
		if _, isFunction := d.Statement.(*parser.CreateFunction); isFunction {
			visit(d)
		}
	}
	// Tables come before views: they read none, and an IMPORT does not say which names it makes.
	for _, d := range declarations {
		if queryOf(d.Statement) == nil {
			visit(d)
		}
	}
	for _, d := range declarations {
		visit(d)
	}
	return sorted
}

// mentions returns the words of a declaration that may name another object.
func mentions(d *declaration) (words []string) {
	switch s := d.Statement.(type) {
	case *parser.CreateIndex:
		words, _ = parser.Words(s.Text()) // It has been parsed.
		return append(words, s.On.Name)
	case *parser.ImportSchema:
		return []string{s.Source.Name}
	case *parser.CreateConnection:
		return referencedNames(s.Options)
	case *parser.CreateTable:
		if s.From != nil {
			return []string{s.From.Source.Name}
		}
		return referencedNames(slices.Concat(s.Options, s.Format.Options))
	case *parser.CreateType:
		words, _ = parser.Words(s.Text()) // It has been parsed.
	case *parser.CreateFunction:
		return functionWords(s)
	case *parser.CreateView, *parser.CreateSink:
		words, _ = parser.Words(queryOf(s).Text()) // It has been parsed.
	}
	return words
}

func referencedNames(options []parser.Option) (names []string) {
	for _, o := range options {
		for _, name := range []*parser.Name{o.Secret, o.Connection} {
			if name != nil {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

func queryOf(statement parser.Statement) *parser.Query {
	switch s := statement.(type) {
	case *parser.CreateView:
		return s.Query
	case *parser.CreateSink:
		return s.Query
	default:
		return nil
	}
}

// runInAnyOrder runs each declaration once it can be: one that names something missing is
// tried again after the others. One that is premature waits for as long as any other can run.
func runInAnyOrder(declarations []*declaration, premature func(*declaration) bool, run func(*declaration) error) error {
	patient := true
	for waiting := declarations; len(waiting) > 0; {
		var left []*declaration
		missing := map[*declaration]*sql.Error{}
		for _, d := range waiting {
			if patient && premature(d) {
				left = append(left, d)
				continue
			}
			err := run(d)
			failure, _ := errors.AsType[*sql.Error](err)
			switch {
			case err == nil:
				patient = true
			case failure != nil && slices.Contains([]sql.Code{sql.UndefinedTable, sql.UndefinedObject, sql.UndefinedFunction}, failure.Code):
				left, missing[d] = append(left, d), failure
			default:
				return d.locate(err)
			}
		}
		if len(missing) == len(waiting) {
			return firstCause(left, missing)
		}
		patient, waiting = len(left) < len(waiting), left
	}
	return nil
}

// firstCause follows declarations that wait for each other, to one that names what nothing makes, or round a cycle.
func firstCause(failed []*declaration, missing map[*declaration]*sql.Error) error {
	var chain []*declaration
	for d := failed[0]; ; {
		if start := slices.Index(chain, d); start >= 0 {
			return cycleError(chain[start:])
		}
		chain = append(chain, d)
		awaited := slices.IndexFunc(failed, func(other *declaration) bool { return isAbout(missing[d], other) })
		if awaited < 0 {
			return d.locate(missing[d])
		}
		d = failed[awaited]
	}
}

// isAbout reports whether an error says that what a declaration makes does not exist.
func isAbout(missing *sql.Error, d *declaration) bool {
	name, creates := createdName(d.Statement)
	if !creates {
		return false
	}
	if _, isFunction := d.Statement.(*parser.CreateFunction); isFunction {
		return strings.HasPrefix(missing.Message, "function "+name.Name+"(") || strings.HasPrefix(missing.Message, "function "+d.schema+"."+name.Name)
	}
	return strings.Contains(missing.Message, `"`+name.Name+`" does not exist`) ||
		strings.Contains(missing.Message, `"`+d.schema+"."+name.Name+`" does not exist`)
}

func cycleError(cycle []*declaration) error {
	var links []string
	for _, d := range cycle {
		links = append(links, madeNames(d)[0]+" ("+d.place()+")")
	}
	first := cycle[0]
	return first.locate(sql.Errorf(sql.InvalidObjectDefinition, "definitions form a cycle: %s reads %s",
		strings.Join(links, " reads "), madeNames(first)[0]))
}
