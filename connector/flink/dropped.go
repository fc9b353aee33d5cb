package flink

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/weirdb/weir/catalog"
)

// DroppedRows returns how many rows a job's windows have dropped as late since it last restarted.
//
// The script takes late rows out before a window sees them. It cannot just after a restart, while the
// windows remember a watermark that the rest of the job has yet to reach again.
func (m *Manager) DroppedRows(ctx context.Context, job *catalog.Job) (rows int64, err error) {
	var details struct{ Vertices []struct{ ID, Name string } }
	if err := m.get(ctx, job, "", nil, &details); err != nil && !errors.As(err, new(notFound)) {
		return 0, err
	}
	for _, vertex := range details.Vertices {
		if !strings.Contains(vertex.Name, "Window") {
			continue
		}
		var metrics []struct {
			ID  string
			Sum float64
		}
		path := "vertices/" + url.PathEscape(vertex.ID) + "/subtasks/metrics"
		if err := m.get(ctx, job, path, nil, &metrics); err != nil {
			return 0, err
		}
		var names []string
		for _, metric := range metrics {
			if strings.HasSuffix(metric.ID, ".numLateRecordsDropped") {
				names = append(names, metric.ID)
			}
		}
		if len(names) == 0 {
			continue
		}
		if err := m.get(ctx, job, path, url.Values{"get": {strings.Join(names, ",")}, "agg": {"sum"}}, &metrics); err != nil {
			return 0, err
		}
		for _, metric := range metrics {
			rows += int64(metric.Sum)
		}
	}
	return rows, nil
}
