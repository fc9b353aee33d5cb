package ddl

import (
	"slices"

	"github.com/weirdb/weir/connector"
	"github.com/weirdb/weir/engine/internal/ddl/edit"
	"github.com/weirdb/weir/engine/internal/ddl/reference"
	"github.com/weirdb/weir/sql"
)

// followInput refuses a change of the options that cannot be altered. A source that is given another topic or path starts afresh in that.
func followInput(a *alteration) error {
	if a.old.Connector == a.new.Connector {
		return nil
	}
	committed := a.Committed(a.old)
	// Positions are in what the committed source reads, whatever it has been given since.
	was, next := a.old, a.new.Connector
	if committed != nil {
		was = committed
		next.Start, next.StartLog, next.FormerInputs = was.Connector.Start, was.Connector.StartLog, was.Connector.FormerInputs
	}
	input, former := connector.EndOf(a.new), connector.EndOf(was)
	changed := reference.FixedOptionsChanged(was, a.new)
	namesEnd := func(option string) bool { return connector.NamesEnd(was, option) }
	moves := input != former && slices.ContainsFunc(changed, namesEnd)
	for _, name := range changed {
		if !connector.NamesInput(was, name) || !connector.NamesInput(a.new, connector.OptionDriver) {
			return sql.Unsupported("changing the option %q", name)
		}
		if committed != nil && !moves && !namesEnd(name) {
			return sql.Unsupported("changing the option %q without the topic or path", name)
		}
	}
	if committed == nil && len(changed) > 0 {
		next.Start, next.StartLog = nil, nil
	}
	if committed == nil || !moves {
		return nil
	}
	for _, reader := range a.Catalog.Downstream(a.old) {
		if reader.Job != "" {
			return errNeeded(a.old, reader, "It is computed by Flink, whose job cannot follow.")
		}
	}
	next.Start, next.StartLog, next.FormerInputs = nil, nil, append(slices.Clip(next.FormerInputs), former)
	if slices.ContainsFunc(next.FormerInputs, func(read string) bool { return connector.EndsOverlap(a.new, read) }) {
		return sql.Errorf(sql.ObjectNotInPrerequisiteState, "%s would read again what it has read before", edit.Describe(was)).
			WithHint("Make another source, and move the dependants to it with SWAP WITH. They are then built again.")
	}
	return nil
}
