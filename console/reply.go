package console

import (
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/weirdb/weir/sql"
)

// readJSON decodes a request's body. A form on another site cannot send this type.
func readJSON(w http.ResponseWriter, r request, limit int64, into any) error {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return sql.Errorf(sql.ProtocolViolation, "the request's Content-Type must be application/json")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return sql.Errorf(sql.ProgramLimitExceeded, "the request is longer than %d bytes", limit)
	}
	if err == nil && !utf8.Valid(body) {
		return sql.Errorf(sql.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
	}
	if err == nil {
		err = json.Unmarshal(body, into)
	}
	if err != nil {
		return sql.Errorf(sql.ProtocolViolation, "cannot read the request: %v", err)
	}
	return nil
}

// A report is an error or a notice, as the page is sent it.
type report struct {
	Severity string   `json:"severity"`
	Code     sql.Code `json:"code"`
	Message  string   `json:"message"`
	Detail   string   `json:"detail,omitempty"`
	Hint     string   `json:"hint,omitempty"`
	Position int      `json:"position,omitempty"`
}

func reportOf(severity string, err error) *report {
	e, ok := errors.AsType[*sql.Error](err)
	if !ok {
		e = sql.Errorf(sql.InternalError, "%v", err)
	}
	return &report{severity, e.Code, e.Message, e.Detail, e.Hint, e.Position}
}

func (r *report) status() int {
	switch r.Code {
	case sql.InvalidAuthorization, sql.InvalidPassword:
		return http.StatusUnauthorized
	case sql.InsufficientPrivilege:
		return http.StatusForbidden
	case sql.ProtocolViolation, sql.CharacterNotInRepertoire:
		return http.StatusBadRequest
	case sql.ProgramLimitExceeded:
		return http.StatusRequestEntityTooLarge
	case sql.CannotConnectNow, sql.AdminShutdown, sql.TooManyConnections:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

func failInJSON(w http.ResponseWriter, err error) {
	r := reportOf("ERROR", err)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status())
	_ = json.NewEncoder(w).Encode(event{Error: r}) // fails only if the client has gone
}

// failInText is for the routes that tools use. It asks for a password, which for the page would bring up the browser's own dialog.
func failInText(w http.ResponseWriter, err error) {
	r := reportOf("ERROR", err)
	if r.status() == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="Weir", charset="UTF-8"`)
	}
	http.Error(w, strings.TrimSpace(r.Message+"\n"+r.Hint), r.status())
}
