package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/weirdb/weir/sql/function"
)

// errChanges ends a plan that would change something. It is an exit status, and no failure to report.
var errChanges = errors.New("the server differs from the files")

// deployFlags holds the flags of plan and apply.
type deployFlags struct {
	url       string
	variables variableFlags
	drop      bool
	// planOnly says that nothing is to be changed.
	planOnly bool
}

func newPlan() *cobra.Command {
	f := &deployFlags{planOnly: true}
	return f.command(&cobra.Command{
		Use:   "plan DIR",
		Short: "Show what it would take to make a server agree with a folder of SQL",
		Long: "Compares the definitions in the .sql files beneath DIR with the server's, and changes nothing.\n" +
			"It exits with 0 if they agree, with 2 if apply would change something, and with 1 on an error or a refusal.",
		Example: `  weir plan pipeline --url postgres://root@localhost:4566/dev
  weir plan pipeline --url postgres://root@localhost:4566/dev -v brokers=kafka:9092`,
	})
}

func newApply() *cobra.Command {
	f := &deployFlags{}
	return f.command(&cobra.Command{
		Use:   "apply DIR",
		Short: "Make a server agree with a folder of SQL, in one transaction",
		Long: "Makes, changes and drops objects until the server has the definitions in the .sql files beneath DIR.\n" +
			"The old views serve until the new ones are full. A second run does nothing.",
		Example: `  weir apply pipeline --url postgres://root@localhost:4566/dev
  weir apply pipeline --url postgres://root@localhost:4566/dev --drop    # also if stored data is lost`,
	})
}

func (f *deployFlags) command(cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = oneArgument, completeFolder
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) }
	registerURL(cmd.Flags(), &f.url)
	f.variables.register(cmd.Flags())
	cmd.Flags().BoolVar(&f.drop, "drop", false, "allow changes that lose stored data, such as dropping a table or a column")
	return cmd
}

func (f *deployFlags) run(cmd *cobra.Command, dir string) error {
	statement, err := f.statement(dir)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	conn, err := connect(ctx, f.url, func(n *pgconn.Notice) {
		cmd.PrintErrf("%s: %s\n", n.Severity, describe(remoteError((*pgconn.PgError)(n))))
	})
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }() // The statement's outcome is known by then.
	report := planReport{out: cmd.OutOrStdout(), counts: map[string]int{}}
	if err := runCancellable(ctx, conn, statement, report.add); err != nil {
		return err
	}
	return report.finish(f.planOnly)
}

// runCancellable runs a statement, and passes each row on as it comes. When ctx ends, it asks
// the server to stop, and waits to hear whether the statement took effect all the same.
func runCancellable(ctx context.Context, conn *pgconn.PgConn, statement string, row func([][]byte) error) error {
	patient := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() { _ = conn.CancelRequest(patient) })() // If that fails, the statement runs to its end.
	results := conn.Exec(patient, statement)
	var printing error
	for results.NextResult() {
		for rows := results.ResultReader(); rows.NextRow(); {
			printing = cmp.Or(printing, row(rows.Values()))
		}
	}
	return cmp.Or(remoteError(results.Close()), printing)
}

// statement returns the APPLY that carries the folder's files.
func (f *deployFlags) statement(dir string) (string, error) {
	values, err := f.variables.values()
	if err != nil {
		return "", err
	}
	paths, err := sqlFiles(dir)
	if err != nil {
		return "", err
	}
	if len(paths) == 0 {
		return "", fmt.Errorf("there is no .sql file beneath %s", dir)
	}
	files := make([]string, len(paths))
	for i, path := range paths {
		s, err := readScript(path, nil, values)
		if err != nil {
			return "", err
		}
		files[i] = "FILE " + function.QuoteLiteral(strings.ToValidUTF8(path, "?")) + " AS " + function.QuoteLiteral(s.text)
	}
	verb := "APPLY "
	if f.planOnly {
		verb = "EXPLAIN APPLY "
	}
	if f.drop {
		verb += "WITH (drop) "
	}
	return verb + strings.Join(files, ", "), nil
}

// sqlFiles lists the .sql files beneath a folder, or the one that path names. It follows links, since a file
// that was passed over would have its objects dropped. Hidden names are left to editors and version control.
func sqlFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		if isSQL(path) {
			return []string{path}, nil
		}
		return nil, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		beneath, err := sqlFiles(filepath.Join(path, entry.Name()))
		if err != nil {
			return nil, err
		}
		paths = append(paths, beneath...)
	}
	return paths, nil
}

func isSQL(name string) bool { return strings.EqualFold(filepath.Ext(name), ".sql") }
