package engine

import "github.com/weirdb/weir/sql"

// The severities of a notice.
const (
	severityNotice  = "NOTICE"
	severityWarning = "WARNING"
)

// A notifier sends a client the notices and warnings that it wants to see.
type notifier struct {
	// send is nil if the client takes none.
	send     func(severity string, notice *sql.Error)
	settings *sessionSettings
}

func (n *notifier) notify(severity string, notice *sql.Error) {
	if n.send != nil && n.settings.current.Shows(severity) {
		plain := *notice
		plain.Position = 0
		n.send(severity, &plain)
	}
}

func (n *notifier) notice(e *sql.Error) { n.notify(severityNotice, e) }

func (n *notifier) warn(e *sql.Error) { n.notify(severityWarning, e) }
