package flink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/weirdb/weir/planner"
	"github.com/weirdb/weir/sql"
)

const (
	// maxReply bounds the bytes of an answer.
	maxReply = 16 << 20
	dialTime = 5 * time.Second
)

// A Gateway is a client of Flink's SQL Gateway. Its methods may be called concurrently.
type Gateway struct {
	url    *url.URL
	client *http.Client
}

// NewGateway returns the gateway at a URL. It makes no connection yet.
func NewGateway(address string) (*Gateway, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--flink-gateway must be a URL such as http://127.0.0.1:8083")
	}
	transport := &http.Transport{DialContext: (&net.Dialer{Timeout: dialTime}).DialContext, IdleConnTimeout: time.Minute}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Gateway{u, &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// Close ends the connections.
func (g *Gateway) Close() { g.client.CloseIdleConnections() }

func (g *Gateway) misunderstood() *sql.Error {
	return sql.Errorf(sql.ConnectionFailure, "the server at %s does not answer as Flink's SQL Gateway does", g.url.Host).WithHint("Check --flink-gateway.")
}

// notFound is the error for the status 404, which is how the job manager answers about a job that it does not know.
type notFound struct{ cause *sql.Error }

func (e notFound) Error() string { return e.cause.Error() }
func (e notFound) Unwrap() error { return e.cause }

// call makes one request, and decodes its answer into reply.
func (g *Gateway) call(ctx context.Context, method string, to *url.URL, body, reply any) error {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body) // It holds only strings.
	}
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := g.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		data, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	}
	var failure struct{ Errors []string }
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = e.Err
		}
		return sql.Errorf(sql.ConnectionFailure, "cannot reach Flink at %s: %v", to.Host, err)
	case response.StatusCode == http.StatusOK && json.Unmarshal(data, reply) == nil:
		return nil
	case response.StatusCode == http.StatusNotFound:
		return notFound{g.misunderstood().WithDetail("It answered %s.", response.Status)}
	case response.StatusCode < http.StatusInternalServerError || json.Unmarshal(data, &failure) != nil || len(failure.Errors) == 0:
		return g.misunderstood().WithDetail("It answered %s.", response.Status)
	}
	trace := failure.Errors[len(failure.Errors)-1]
	if strings.Contains(trace, "java.net.ConnectException") {
		return sql.Errorf(sql.ConnectionFailure, "Flink's SQL Gateway cannot reach its job manager: %s", rootCause(trace))
	}
	return sql.Errorf(sql.ExternalRoutineException, "Flink: %s", rootCause(trace))
}

var (
	stackFrame = regexp.MustCompile(`\n\s+(at |\.\.\. \d+ )`)
	ownFailure = regexp.MustCompile(`(?s)'` + planner.FlinkFailurePrefix + `(.*)' as BOOLEAN`)
)

// rootCause returns the last message in one of Java's stack traces.
func rootCause(trace string) string {
	const marker = "\nCaused by: "
	if at := strings.LastIndex(trace, marker); at >= 0 {
		trace = trace[at+len(marker):]
	}
	trace = stackFrame.Split(trace, 2)[0]
	if own := ownFailure.FindStringSubmatch(trace); own != nil {
		trace = own[1]
	}
	// A factory's error goes on to list every option of its table.
	trace, _, _ = strings.Cut(trace, "\n\nTable options are:")
	return strings.ReplaceAll(strings.TrimSpace(trace), "\x00", `\0`)
}

// inSession runs f in a session of its own, given the session's address.
func (g *Gateway) inSession(ctx context.Context, limit time.Duration, properties map[string]string, f func(context.Context, *url.URL) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, sql.Errorf(sql.ConnectionFailure, "Flink at %s did not answer within %s", g.url.Host, limit))
	defer cancel()
	var opened struct{ SessionHandle string }
	sessions := g.url.JoinPath("v1", "sessions")
	if err := g.call(ctx, http.MethodPost, sessions, map[string]any{"properties": properties}, &opened); err != nil {
		return err
	}
	if opened.SessionHandle == "" {
		return g.misunderstood()
	}
	session := sessions.JoinPath(url.PathEscape(opened.SessionHandle))
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), dialTime)
		defer cancel()
		_ = g.call(ctx, http.MethodDelete, session, nil, new(struct{})) // The gateway also ends idle sessions itself.
	}()
	return f(ctx, session)
}

// run runs statements in order, and returns the last one's rows.
func (g *Gateway) run(ctx context.Context, limit time.Duration, properties map[string]string, statements ...string) (rows [][]string, err error) {
	err = g.inSession(ctx, limit, properties, func(ctx context.Context, session *url.URL) (err error) {
		for i := 0; i < len(statements) && err == nil; i++ {
			rows, err = g.execute(ctx, session, statements[i])
		}
		return err
	})
	return rows, err
}

func (g *Gateway) execute(ctx context.Context, session *url.URL, statement string) (rows [][]string, err error) {
	var started struct{ OperationHandle string }
	if err := g.call(ctx, http.MethodPost, session.JoinPath("statements"), map[string]string{"statement": statement}, &started); err != nil {
		return nil, err
	}
	results := session.JoinPath("operations", url.PathEscape(started.OperationHandle), "result")
	for page, pause := 0, time.Millisecond; ; {
		var reply struct {
			ResultType string
			Results    struct{ Data []struct{ Fields []any } }
		}
		if err := g.call(ctx, http.MethodGet, results.JoinPath(fmt.Sprint(page)), nil, &reply); err != nil {
			return nil, err
		}
		for _, row := range reply.Results.Data {
			fields := make([]string, len(row.Fields))
			for i, f := range row.Fields {
				fields[i], _ = f.(string)
			}
			rows = append(rows, fields)
		}
		switch reply.ResultType {
		case "EOS":
			return rows, nil
		case "PAYLOAD":
			page++
		case "NOT_READY":
			pause = min(2*pause, 250*time.Millisecond)
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
		default:
			return nil, g.misunderstood()
		}
	}
}
