// Package duckdb answers some Nexmark queries once, in batch, from the files.
// It keeps no state and makes nothing durable, so its time is a floor for a
// streaming engine's. It needs micromamba.
package duckdb

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/weirdb/weir/tests/benchmarks/nexmark/workload"
	"github.com/weirdb/weir/tests/rig/conda"
)

// Version is the release of DuckDB.
const Version = "1.5.1"

//go:embed *.sql
var texts embed.FS

// Has reports whether there is a DuckDB form of a query.
func Has(q workload.Query) bool {
	_, err := fs.Stat(texts, q.Name+".sql")
	return err == nil
}

// Time runs a process that computes the digest of a query's result.
func Time(ctx context.Context, data *workload.Data, q workload.Query) (t workload.Timing, err error) {
	prefix, err := conda.Install(ctx, "duckdb-"+Version, "duckdb-cli="+Version)
	if err != nil {
		return t, err
	}
	schema, err := texts.ReadFile("schema.sql")
	if err != nil {
		return t, err
	}
	query, err := texts.ReadFile(q.Name + ".sql")
	if err != nil {
		return t, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(prefix, "bin", "duckdb"), "-bail", "-csv", "-noheader")
	cmd.Dir = data.Dir
	cmd.Stdin = strings.NewReader("SET autoinstall_known_extensions = false;\n" + string(schema) +
		q.DigestQuery("(\n"+strings.TrimRight(string(query), ";\n")+")") + ";\n")
	began := time.Now()
	out, err := cmd.CombinedOutput()
	t.Seconds = time.Since(began).Seconds()
	var got workload.Digest
	if err == nil {
		_, err = fmt.Sscanf(string(out), "%d,%d", &got.Rows, &got.Sum)
	}
	if err != nil {
		return t, fmt.Errorf("duckdb: %w\n%s", err, out)
	}
	return t, got.Check(data.Final[q.Name])
}
