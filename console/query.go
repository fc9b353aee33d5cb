package console

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/weirdb/weir/changelog"
	"github.com/weirdb/weir/engine"
	"github.com/weirdb/weir/engine/sockets"
	"github.com/weirdb/weir/sql"
	"github.com/weirdb/weir/sql/codec"
)

const maxQueryBytes = 4 << 20

// An event is one line of the reply to a query. One field is set.
type event struct {
	// Columns starts a result. A result may have none.
	Columns []column `json:"columns,omitzero"`
	// Rows holds values in their text form.
	Rows [][]*string `json:"rows,omitempty"`
	// Idle says that a subscription has sent whole epochs, and waits for more.
	Idle bool `json:"idle,omitempty"`
	// Complete ends a statement with its tag.
	Complete string  `json:"complete,omitempty"`
	Notice   *report `json:"notice,omitempty"`
	// The last event is an Error, or Done.
	Error *report `json:"error,omitempty"`
	Done  bool    `json:"done,omitempty"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// query runs statements in a session of their own, which ends with the request.
func (s *Server) query(w http.ResponseWriter, r request) error {
	out := &stream{request: r, control: http.NewResponseController(w), encoder: json.NewEncoder(w)}
	session, err := s.connect(r, func(severity string, e *sql.Error) { _ = out.send(event{Notice: reportOf(severity, e)}) })
	if err != nil {
		return err
	}
	defer session.Close()
	defer sockets.Keep(r.Context().Value(socketKey{}).(net.Conn))()
	var asked struct {
		SQL string
		// Limit, unless zero, is the most rows to send of each result. The statement still runs to its end.
		Limit uint
	}
	if err := readJSON(w, r, maxQueryBytes, &asked); err != nil {
		return err
	}
	if strings.ContainsRune(asked.SQL, 0) {
		return sql.Errorf(sql.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x00`)
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold a subscription's rows back
	out.session, out.limit = session, asked.Limit
	out.allowed = func() error { _, err := s.identify(r); return err }
	if _, _, basic := r.BasicAuth(); basic {
		out.allowed = func() error { return nil } // like a connection, it is checked once
	}
	last := event{Done: true}
	switch err := session.Query(r.Context(), asked.SQL, out); {
	case err != nil:
		last = event{Error: reportOf("ERROR", err)}
	case session.Status() != engine.Idle:
		last = event{Error: reportOf("ERROR", sql.Errorf(sql.ActiveTransaction, "the transaction was left open, and has been rolled back").
			WithHint("Each run is a session of its own. Put BEGIN and COMMIT in the same one."))}
	}
	_ = out.send(last)
	return nil
}

// A stream sends results as events. It implements engine.Output.
type stream struct {
	engine.Discard
	request request
	control *http.ResponseController
	encoder *json.Encoder
	session *engine.Session
	// allowed returns an error once the login has ended.
	allowed func() error

	columns     []engine.Column
	limit, sent uint
	// idle says that the last event was Idle.
	idle bool
}

// send writes an event. If the client has gone or does not read, that ends the statement.
func (s *stream) send(e event) error {
	wait := patience
	if s.idle = e.Idle; s.request.Context().Err() != nil {
		wait = farewell
	}
	_ = s.control.SetWriteDeadline(time.Now().Add(wait)) // fails only as the write will
	defer func() { _ = s.control.SetWriteDeadline(time.Time{}) }()
	err := s.encoder.Encode(e)
	if err == nil {
		err = s.control.Flush()
	}
	if err != nil {
		s.request.end(err)
	}
	return err
}

func (s *stream) Start(columns []engine.Column) {
	s.columns, s.sent = columns, 0
	described := make([]column, len(columns))
	for i, c := range columns {
		described[i] = column{c.Name, c.Type.Name()}
	}
	_ = s.send(event{Columns: described})
}

func (s *stream) Rows(b *changelog.Batch) error {
	if s.idle {
		if err := s.allowed(); err != nil {
			return err
		}
	}
	var rows [][]*string
	for row := 0; row < b.Len() && (s.limit == 0 || s.sent < s.limit); row++ {
		values, err := textRow(s.session, s.columns, b, row)
		if err != nil {
			return err
		}
		rows = append(rows, values)
		s.sent++
	}
	if rows == nil {
		return nil
	}
	return s.send(event{Rows: rows})
}

func (s *stream) Complete(tag string) {
	if tag != "" {
		_ = s.send(event{Complete: tag})
	}
}

func (s *stream) Idle() error {
	if s.idle {
		return nil
	}
	return s.send(event{Idle: true})
}

// textRow returns a row's values as text, with nil for NULL.
func textRow(session *engine.Session, columns []engine.Column, b *changelog.Batch, row int) ([]*string, error) {
	values := make([]*string, len(columns))
	for i, c := range columns {
		if v := b.Columns[i].Value(row); !v.Null {
			text := session.AppendText(nil, c.Type, v)
			if err := codec.CheckTextSize(c.Type, text); err != nil {
				return nil, err
			}
			values[i] = new(string(text))
		}
	}
	return values, nil
}

// A record is a row's values as text, by column. NULLs are left out.
type record map[string]string

// selectRows runs a query whose result is small.
func selectRows(ctx context.Context, session *engine.Session, text string) ([]record, error) {
	out := &gatherer{session: session}
	err := session.Query(ctx, text, out)
	return out.records, err
}

type gatherer struct {
	engine.Discard
	session *engine.Session
	columns []engine.Column
	records []record
}

func (g *gatherer) Start(columns []engine.Column) { g.columns = columns }

func (g *gatherer) Rows(b *changelog.Batch) error {
	for row := range b.Len() {
		values, err := textRow(g.session, g.columns, b, row)
		if err != nil {
			return err
		}
		r := record{}
		for i, v := range values {
			if v != nil {
				r[g.columns[i].Name] = *v
			}
		}
		g.records = append(g.records, r)
	}
	return nil
}
